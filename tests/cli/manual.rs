//! Man pages and completions know every command.

use crate::support::Scratch;

#[test]
fn every_command_has_a_page_and_is_completed() {
    let scratch = Scratch::new();
    scratch.ok("man pages/man1");
    let scripts = ["bash", "zsh", "fish"].map(|shell| scratch.ok(&format!("completions {shell}")));
    let page = |name: &str| std::fs::read_to_string(scratch.path(&format!("pages/man1/{name}.1")));
    for (command, flag) in [("compress", "pwrel"), ("plot", "axis"), ("sweep", "covered")] {
        assert!(page("amric").unwrap().contains(command));
        assert!(page(&format!("amric-{command}")).unwrap().contains(flag));
        assert!(scripts.iter().all(|script| script.contains(command) && script.contains(flag)));
    }
    assert!(page("amric-bench-codec").unwrap().contains("preset"));
    scratch.fails("man pages/man1", 1, "--force");
}

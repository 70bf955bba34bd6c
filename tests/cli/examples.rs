//! The commands that the manual shows work as written.

use crate::support::{Scratch, data};

#[test]
fn the_examples_run() {
    for page in ["README.md", "docs/cli.md"] {
        let text = std::fs::read_to_string(data("../..").join(page)).unwrap();
        let scratch = Scratch::new();
        for name in ["plt00100", "plt00200"] {
            scratch.program("cp").arg("-r").arg(data("nyx32")).arg(name).status().unwrap();
        }
        let blocks = text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
        let examples: Vec<_> =
            blocks.flat_map(str::lines).filter(|line| line.starts_with("amric ")).collect();
        assert!(examples.len() > 4, "{page}");
        for example in examples {
            let script = example.replacen("amric", "\"$0\"", 1);
            let output = scratch
                .program("sh")
                .args(["-c", &script, env!("CARGO_BIN_EXE_amric")])
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{example}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}

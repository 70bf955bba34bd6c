//! No name leads outside the given folders, no count is believed, and names stay plain text.

use crate::support::Scratch;
use std::fs;
use std::os::unix::fs::symlink;

const COMPRESS: &str = "compress plt -o a.h5 --lossless";

#[test]
fn names_do_not_lead_outside_the_plotfile() {
    let changed = |file: &str, old: &str, new: &str| {
        let scratch = Scratch::with("formats/header-v1");
        fs::rename(scratch.path("plt/Level_1"), scratch.path("outside")).unwrap();
        fs::create_dir(scratch.path("plt/Level_1")).unwrap();
        fs::copy(scratch.path("outside/Cell_H"), scratch.path("plt/Level_1/Cell_H")).unwrap();
        scratch.replace(file, old, &new.replace('$', scratch.path("outside").to_str().unwrap()));
        scratch
    };
    for (file, old, new) in [
        ("plt/Header", "Level_1/Cell", "../outside/Cell"),
        ("plt/Header", "Level_1/Cell", "$/Cell"),
        ("plt/Level_1/Cell_H", "Cell_D", "../../outside/Cell_D"),
        ("plt/Level_1/Cell_H", "Cell_D", "$/Cell_D"),
    ] {
        changed(file, old, new).fails(COMPRESS, 1, "outside it");
    }
    let scratch = changed("plt/Header", "Level_1/Cell", "link/Cell");
    symlink("../outside", scratch.path("plt/link")).unwrap();
    scratch.fails(COMPRESS, 1, "symbolic link");
}

#[test]
fn absurd_counts_are_refused() {
    for (file, old, new, cause) in [
        ("plt/Header", "V1.1\n3\n", "V1.1\n4000000000\n", "limit"),
        ("plt/Header", "001\n1\n-1", "001\n18446744073709551615\n-1", "limit"),
        ("plt/Header", "\n0 8 ", "\n0 999999999999 ", "limit"),
        ("plt/Level_0/Cell_H", "(8 0", "(999999999999 0", "limit"),
        ("plt/Level_0/Cell_H", "\n3\n0\n", "\n3\n2000000000\n", "out of range"),
        ("plt/Level_0/Cell_H", "(7,7,7)", "(2000000000,2000000000,7)", "limit"),
        ("plt/Level_0/Cell_H", "(7,7,7)", "(2000,2000,2000)", "other cells"),
        ("plt/Level_0/Cell_H", "00000 0\n", "00000 18446744073709551615\n", "ends at byte"),
    ] {
        let scratch = Scratch::with("formats/header-v1");
        scratch.replace(file, old, new);
        scratch.fails(COMPRESS, 1, cause);
    }
}

#[test]
fn a_pipe_in_a_plotfile_is_not_waited_for() {
    let scratch = Scratch::with("formats/header-v1");
    assert!(scratch.program("mkfifo").arg("plt/pipe").status().unwrap().success());
    scratch.fails(COMPRESS, 1, "plt/pipe");
    scratch.fails("info plt/pipe", 1, "plt/pipe");
}

#[test]
fn names_cannot_steer_a_terminal() {
    let (scratch, name) = (Scratch::with("formats/header-v1"), "\u{1b}[2J\u{9b}\u{202e}\"x");
    scratch.replace("plt/Header", "xmom", name);
    for arguments in [COMPRESS, "info plt", "info a.h5", "verify plt a.h5", "info a.h5 --json"] {
        let printed = scratch.ok(arguments);
        assert!(printed.is_ascii() && !printed.contains('\u{1b}'), "{arguments}");
    }
    assert_eq!(scratch.json("info a.h5")["fields"][1], name);
}

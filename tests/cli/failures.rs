//! Bad input and a failing machine give one clear line, and leave everything as it was.

use crate::support::{Scratch, expect_failure};
use amric_core::IndexBox;
use std::fs;
use std::process::{Child, Stdio};

const COMPRESS: &str = "compress plt -o a.h5 --rel 1e-3";

#[test]
fn wrong_usage_is_status_2() {
    let scratch = Scratch::with("formats/header-v1");
    for (flags, cause) in [
        ("--force", "--rel"),
        ("--rel 1e-3 --abs 1", "cannot be used with"),
        ("--rel -1e-3", "not negative"),
        ("--abs nan", "finite"),
        ("--pwrel inf", "finite"),
        ("--rel much", "not a number"),
        ("--rel 1e-3 --field nope=abs:1", r#"["density", "xmom", "tracer"]"#),
        ("--rel 1e-3 --field density=tight", "rel:X"),
        ("--rel 1e-3 --preset best", "balanced"),
        ("--rel 1e-3 --threads 0", "--threads"),
    ] {
        scratch.fails(&format!("compress plt -o a.h5 {flags}"), 2, cause);
    }
}

#[test]
fn foreign_input_is_named_for_what_it_is() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o done.h5 --lossless");
    fs::write(scratch.path("notes.txt"), "hello").unwrap();
    scratch.fails("compress gone -o a.h5 --lossless", 1, "gone: No such file");
    scratch.fails("compress plt/Level_0 -o a.h5 --lossless", 1, "not a plotfile");
    scratch.fails("compress notes.txt -o a.h5 --lossless", 1, "neither a plotfile");
    scratch.fails("sweep done.h5", 1, "is an amric archive");
    scratch.fails("decompress notes.txt -o out", 1, "not an amric archive");
    scratch.fails("verify plt", 1, "not an amric archive");
    scratch.fails("compress plt -o no/a.h5 --lossless", 1, "no: No such file");
    scratch.replace("plt/Header", "HyperCLaw-V1.1", "CheckPointVersion_1.0");
    scratch.fails(COMPRESS, 1, "checkpoint");
}

#[test]
fn a_file_that_is_short_or_missing_is_named() {
    for sample in ["formats/header-v1", "formats/header-v2"] {
        for file in ["plt/Header", "plt/Level_0/Cell_H", "plt/Level_1/Cell_D_00000"] {
            let scratch = Scratch::with(sample);
            let length = fs::read(scratch.path(file)).unwrap().len();
            for kept in [length - 30, length / 2, 10, 0] {
                scratch.edit(file, |bytes| bytes.truncate(kept));
                scratch.fails(COMPRESS, 1, file);
            }
            fs::remove_file(scratch.path(file)).unwrap();
            scratch.fails(COMPRESS, 1, file.rsplit('/').next().unwrap());
        }
    }
}

#[test]
fn nothing_is_replaced_without_force_and_the_input_never_is() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok(COMPRESS);
    scratch.fails(COMPRESS, 1, "--force");
    scratch.fails("decompress a.h5 -o plt", 1, "--force");
    scratch.fails("decompress a.h5 -o a.h5 --force", 2, "overlaps the input");
    scratch.fails("compress plt -o plt/Header --lossless --force", 2, "overlaps the input");
    scratch.fails("compress plt -o plt --lossless --force", 2, "never changed");
    scratch.fails("compress plt -o plt/new/ --lossless", 2, "never changed");
    fs::create_dir_all(scratch.path("thesis/chapter")).unwrap();
    scratch.fails("decompress a.h5 -o thesis --force", 1, "not replaced");
    assert!(scratch.same("plt", crate::support::data("formats/header-v1").to_str().unwrap()));
}

/// A limit on the size of files fails a write as a full disk does, and needs no privilege.
#[test]
fn a_write_that_fails_at_any_point_leaves_nothing() {
    let scratch = Scratch::with("formats/warpx-particles");
    scratch.ok(COMPRESS);
    let (size, before) = (fs::read(scratch.path("a.h5")).unwrap().len(), scratch.names());
    let limited = |bytes: usize, arguments: &str| {
        let mut command = scratch.program("prlimit");
        command.arg(format!("--fsize={bytes}")).arg(env!("CARGO_BIN_EXE_amric"));
        expect_failure(&command.args(arguments.split(' ')).output().unwrap(), 1, "File too large");
        assert_eq!(scratch.names(), before);
    };
    for bytes in (0..size).step_by(size / 12).chain([size - 1]) {
        limited(bytes, "compress plt -o b.h5 --rel 1e-3");
    }
    for bytes in [0, 20_000] {
        limited(bytes, "decompress a.h5 -o out");
        limited(bytes, "decompress a.h5 -o out --to hdf5");
    }
}

/// Starts compressing a plotfile that takes a while, and waits until it has begun to write.
fn start_long_run(scratch: &Scratch) -> Child {
    let domain = IndexBox::with_shape([0; 3], [16; 3]);
    let hierarchy = amric_benches::hierarchy(3, domain, &["a"], vec![vec![domain]]);
    amric_benches::write(&scratch.path("plt"), &hierarchy, |_, _, cell| cell[0] as f64);
    fs::File::create(scratch.path("plt/sparse")).unwrap().set_len(1 << 40).unwrap();
    let mut child = scratch.command(COMPRESS).stderr(Stdio::piped()).spawn().unwrap();
    while scratch.names() == ["plt"] {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child
}

#[test]
fn an_interrupt_cleans_up() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let scratch = Scratch::new();
        let child = start_long_run(&scratch);
        // SAFETY: the process is our own child, and has not been waited for.
        assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
        expect_failure(&child.wait_with_output().unwrap(), 1, "interrupted");
        assert_eq!(scratch.names(), ["plt"]);
    }
}

#[test]
fn a_kill_leaves_nothing_that_looks_finished() {
    let scratch = Scratch::new();
    let mut child = start_long_run(&scratch);
    child.kill().and_then(|()| child.wait()).unwrap();
    let [leftover, _] = &scratch.names()[..] else { panic!("{:?}", scratch.names()) };
    assert!(leftover.starts_with(".amric-partial-"));
    assert!(!scratch.run(&format!("verify {leftover}/draft")).status.success());
    fs::remove_file(scratch.path("plt/sparse")).unwrap();
    scratch.ok(COMPRESS);
}

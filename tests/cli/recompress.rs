//! An archive as the input of `compress`, and what an archive says of how it was made.

use crate::support::Scratch;
use std::fs;

fn size(scratch: &Scratch, name: &str) -> u64 {
    fs::metadata(scratch.path(name)).unwrap().len()
}

#[test]
fn the_new_bound_holds_against_the_original() {
    for (sample, steps) in [
        ("nyx32", &["--rel 1e-4", "--rel 3e-4", "--rel 1e-2"][..]),
        ("formats/three-levels", &["--pwrel 1e-6 --covered drop", "--pwrel 0.1 --covered drop"]),
        ("formats/header-v1", &["--rel 1e-5 --pwrel 1e-4", "--rel 1e-3 --pwrel 0.1", "--rel 1e-2"]),
        ("formats/header-v2", &["--pwrel 1e-4 --floor 1e-7", "--pwrel 1e-2 --floor 1e-5"]),
        ("formats/special-values", &["--lossless", "--abs 1e-3"]),
        ("hdf5/amrex-multi.h5", &["--abs 1e-7", "--rel 1e-2"]),
        ("formats/warpx-raw-fields", &["--lossless", "--rel 1e-3 --extra raw_fields/*=rel:1e-2"]),
        (
            "formats/warpx-particles",
            &[
                "--rel 1e-4",
                "--rel 1e-4 --positions cells:1e-4",
                "--rel 1e-2 --positions cells:0.1",
            ],
        ),
    ] {
        let scratch = Scratch::with(sample);
        let mut input = "plt".to_owned();
        for (step, flags) in steps.iter().enumerate() {
            let output = format!("{step}.h5");
            scratch.ok(&format!("compress {input} -o {output} {flags} --verify"));
            scratch.ok(&format!("verify plt {output}"));
            assert!(step == 0 || size(&scratch, &output) < size(&scratch, &input), "{sample}");
            input = output;
        }
    }
}

#[test]
fn a_bound_that_the_old_one_does_not_leave_is_refused() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o a.h5 --rel 1e-3 --covered drop");
    for (flags, cause) in [
        ("--rel 1e-4 --covered drop", "is tighter"),
        ("--lossless --covered drop", "is tighter"),
        ("--pwrel 0.1 --covered drop", "same kind"),
        ("--rel 1e-2", "--covered drop again"),
    ] {
        scratch.fails(&format!("compress a.h5 -o b.h5 {flags}"), 2, cause);
    }
    scratch.fails("compress a.h5 -o a.h5 --rel 1e-2 --covered drop --force", 2, "overlaps");
    scratch.ok("compress a.h5 -o b.h5 --rel 1e-3 --covered drop");
    scratch.ok("decompress a.h5 -o first");
    scratch.ok("decompress b.h5 -o second");
    assert!(scratch.same("first", "second"));
}

#[test]
fn the_extremes_of_a_once_exact_archive_describe_the_restored_values() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o exact.h5 --lossless");
    for (input, output) in [("exact.h5", "twice"), ("plt", "once")] {
        scratch.ok(&format!("compress {input} -o {output}.h5 --abs 1e-2"));
        scratch.ok(&format!("decompress {output}.h5 -o {output}"));
    }
    assert!(scratch.same("once", "twice"));
}

#[test]
fn info_shows_what_wrote_an_archive_from_what_and_how() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress ./plt/ -o a.h5 --rel 1e-3 --field xmom=abs:2 --verify");
    let made = scratch.json("info a.h5")["archive"]["provenance"].clone();
    assert_eq!(made["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(made["source"], "plt");
    assert_eq!(made["options"], "--rel 1e-3 --field xmom=abs:2e0");
    assert!(scratch.ok("info a.h5").contains("from plt with --rel 1e-3"));
}

//! No command destroys data, even with `--force`, and none advises what would.

use crate::support::{Scratch, data, expect_failure};
use std::fs;

fn copy(scratch: &Scratch, sample: &str, name: &str) {
    assert!(
        scratch.program("cp").arg("-r").arg(data(sample)).arg(name).status().unwrap().success()
    );
}

fn is_unharmed(scratch: &Scratch, sample: &str, name: &str) -> bool {
    scratch.same(name, data(sample).to_str().unwrap())
}

#[test]
fn an_input_with_the_name_of_an_archive_is_kept_and_gets_its_own() {
    let scratch = Scratch::with("formats/header-v1");
    copy(&scratch, "hdf5/amrex-multi.h5", "plt.h5");
    let output = scratch.run("compress plt plt.h5 -o . --rel 1e-3 --force");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 compressed, 0 skipped, 1 failed"));
    assert!(is_unharmed(&scratch, "hdf5/amrex-multi.h5", "plt.h5"));
    scratch.ok("verify plt.h5 plt.h5.amric.h5");

    fs::write(scratch.path("plt.h5"), "not even HDF5").unwrap();
    assert_eq!(scratch.run("compress plt plt.h5 -o . --rel 1e-3 --force").status.code(), Some(1));
    assert_eq!(fs::read(scratch.path("plt.h5")).unwrap(), b"not even HDF5");
}

#[test]
fn an_input_that_is_an_earlier_archive_is_named_and_passed_over() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o . --rel 1e-3");
    let report = scratch.json("compress plt plt.h5 -o . --rel 1e-2 --force");
    assert_eq!(report["totals"]["compressed"], 1);
    assert!(report["warnings"][0].as_str().unwrap().starts_with("plt.h5 is the archive of"));
}

#[test]
fn force_replaces_only_data_of_the_outputs_own_kind() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o a.h5 --rel 1e-3");
    let kept = [
        ("nyx16-checkpoint", "chk"),
        ("nyx32/DM", "DM"),
        ("formats/header-v2", "other"),
        ("hdf5/amrex-single.h5", "plain.h5"),
    ];
    kept.iter().for_each(|(sample, name)| copy(&scratch, sample, name));
    fs::copy(scratch.path("a.h5"), scratch.path("b.h5")).unwrap();
    fs::copy(scratch.path("plain.h5"), scratch.path("cut.h5")).unwrap();
    scratch.edit("cut.h5", |bytes| bytes.truncate(5000));
    fs::create_dir(scratch.path("notes")).unwrap();
    fs::copy(scratch.path("plt/Header"), scratch.path("notes/Header")).unwrap();
    for (command, targets) in [
        ("compress plt --rel 1e-3", &["plain.h5", "cut.h5"][..]),
        ("decompress a.h5", &["chk", "DM", "notes", "b.h5"]),
        ("view a.h5", &["chk", "other", "plain.h5", "b.h5"]),
        ("extract a.h5 --field density", &["other", "plain.h5", "b.h5"]),
        ("plot a.h5", &["other", "b.h5"]),
    ] {
        for target in targets {
            scratch.fails(&format!("{command} -o {target} --force"), 1, "not replaced");
        }
    }
    assert!(kept.iter().all(|(sample, name)| is_unharmed(&scratch, sample, name)));
    assert!(scratch.same("a.h5", "b.h5"));

    fs::create_dir(scratch.path("empty")).unwrap();
    scratch.edit("b.h5", |bytes| bytes.truncate(5000));
    scratch.ok("compress plt --rel 1e-3 -o b.h5 --force");
    for target in ["other", "empty", "plain.h5"] {
        scratch.ok(&format!("decompress a.h5 -o {target} --force"));
        assert!(scratch.same("plt/Header", &format!("{target}/Header")));
    }
}

#[test]
fn no_output_goes_into_a_plotfile_or_a_checkpoint() {
    let scratch = Scratch::with("formats/header-v1");
    copy(&scratch, "formats/header-v2", "plt2");
    copy(&scratch, "nyx16-checkpoint", "chk");
    scratch.ok("compress plt -o a.h5 --rel 1e-3");
    for command in [
        "compress --rel 1e-3 --verify -o plt2 plt",
        "compress --rel 1e-3 -o plt2 plt plt2",
        "compress plt --rel 1e-3 -o chk/new/",
        "compress plt --rel 1e-3 -o chk/Level_0/a.h5",
        "decompress a.h5 -o plt2/Level_0 --force",
        "view a.h5 -o plt2/Header --force",
        "man chk/man",
    ] {
        scratch.fails(command, 2, "never changed");
    }
    assert!(is_unharmed(&scratch, "formats/header-v2", "plt2"));
    assert!(is_unharmed(&scratch, "nyx16-checkpoint", "chk"));
}

#[test]
fn an_archive_that_holds_what_its_input_has_lost_is_kept() {
    let scratch = Scratch::with("formats/warpx-particles");
    scratch.ok("compress plt -o all/ --rel 1e-3");
    fs::copy(scratch.path("all/plt.h5"), scratch.path("before.h5")).unwrap();
    fs::remove_dir_all(scratch.path("plt/electrons")).unwrap();
    scratch.ok("decompress before.h5 -o part --fields Ex");
    for (arguments, lost) in [
        ("plt -o all/", "holds electrons, which plt lacks"),
        ("plt -o all/ --force", "holds electrons"),
        ("plt -o all/plt.h5", "holds electrons"),
        ("plt -o all/plt.h5 --force", "holds electrons"),
        ("part -o all/plt.h5 --force", "holds the field"),
    ] {
        let output = scratch.run(&format!("compress {arguments} --rel 1e-3"));
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1));
        assert!(complaint.contains(lost) && !complaint.contains("--force"), "{complaint}");
    }
    assert!(scratch.same("before.h5", "all/plt.h5"));
    // The archive of other data is the user's to replace.
    copy(&scratch, "formats/header-v1", "other");
    scratch.ok("compress other -o all/plt.h5 --rel 1e-3 --force");
}

#[test]
fn an_hdf5_plotfile_that_its_writer_has_locked_is_left_alone() {
    let scratch = Scratch::with("hdf5/amrex-multi.h5");
    scratch.ok("compress plt -o a.h5 --lossless");
    let writer = fs::File::open(scratch.path("plt")).unwrap();
    writer.lock().unwrap();
    scratch.fails("compress plt -o b.h5 --lossless --verify", 1, "still being written");
    scratch.fails("decompress a.h5 -o plt --force", 1, "still being written");
    writer.lock_shared().unwrap();
    scratch.ok("compress plt -o b.h5 --lossless --verify");
}

#[test]
fn a_dash_is_not_taken_for_a_name() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o ./- --rel 1e-3");
    fs::rename(scratch.path("-"), scratch.path("a.h5")).unwrap();
    for command in [
        "compress plt --lossless",
        "compress plt a.h5 --lossless",
        "decompress a.h5",
        "extract a.h5 --field density",
        "view a.h5",
        "plot plt",
        "repair a.h5",
    ] {
        scratch.fails(&format!("{command} -o -"), 2, "standard output");
    }
}

#[test]
fn the_next_command_names_what_a_kill_left() {
    let scratch = Scratch::with("formats/header-v1");
    fs::create_dir(scratch.path(".amric-partial-old")).unwrap();
    for command in [
        "compress plt -o a.h5 --rel 1e-3",
        "compress plt -o . --rel 1e-3",
        "compress plt -o . --rel 1e-3",
        "decompress a.h5 -o out",
        "view a.h5 -o view.h5",
    ] {
        expect_failure(&scratch.run(command), 0, ".amric-partial-old is an unfinished output");
    }
}

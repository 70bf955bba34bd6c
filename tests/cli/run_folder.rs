//! The whole folder of a run, into archives and back.

use crate::support::{Scratch, data};
use serde_json::Value;
use std::fs;

/// A run with plotfiles of both formats, a checkpoint, and files of its own.
pub fn run_folder() -> Scratch {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("run/diags/deep")).unwrap();
    fs::create_dir(scratch.path("run/empty")).unwrap();
    add(&scratch, "formats/header-v1", "plt0");
    add(&scratch, "formats/warpx-particles", "diags/deep/plt0");
    add(&scratch, "hdf5/amrex-multi.h5", "diags/plt1.h5");
    add(&scratch, "nyx16-checkpoint", "chk0");
    fs::write(scratch.path("run/inputs"), "max_step = 1\n").unwrap();
    fs::write(scratch.path("run/diags/log"), "step 0\n").unwrap();
    std::os::unix::fs::symlink("plt0", scratch.path("run/latest")).unwrap();
    scratch
}

fn add(scratch: &Scratch, sample: &str, name: &str) {
    let copy =
        scratch.program("cp").arg("-r").arg(data(sample)).arg(format!("run/{name}")).status();
    assert!(copy.unwrap().success());
}

/// Each archive's name and what was done for it.
fn outcomes(report: &Value) -> Vec<String> {
    let line = |file: &Value| {
        format!("{} {}", file["output"].as_str().unwrap(), file["status"].as_str().unwrap())
    };
    report["files"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_lossless_run_comes_back_byte_for_byte() {
    let scratch = run_folder();
    let report = scratch.json("compress run/ -o all --lossless --verify");
    let names = ["chk0", "diags/deep/plt0", "diags/plt1.h5.amric", "plt0", "rest-of-run"];
    assert_eq!(outcomes(&report), names.map(|name| format!("all/{name}.h5 compressed")));
    assert_eq!(scratch.json("compress run -o all --lossless")["totals"]["skipped"], 5);
    scratch.ok("decompress all/ -o back");
    assert!(scratch.same("run", "back"));
    scratch.fails("decompress all -o run --force", 1, "not replaced");
    scratch.fails("decompress all -o part --max-level 0", 2, "restored whole");
}

#[test]
fn only_plotfiles_get_the_bound_and_no_archive_may_be_missing() {
    let scratch = run_folder();
    scratch.ok("compress run/ -o all/ --rel 1e-3");
    scratch.ok("decompress all -o back");
    assert!(scratch.same("run/chk0", "back/chk0") && scratch.same("run/inputs", "back/inputs"));
    assert!(!scratch.same("run/plt0", "back/plt0"));
    scratch.ok("verify run/plt0 all/plt0.h5");
    for archive in ["diags/deep/plt0.h5", "rest-of-run.h5"] {
        fs::remove_file(scratch.path(&format!("all/{archive}"))).unwrap();
        scratch.fails("decompress all -o again", 1, archive);
    }
}

#[test]
fn a_run_that_goes_on_is_archived_as_it_goes() {
    let scratch = run_folder();
    let compress = "compress run -o run/all --lossless";
    scratch.ok(compress);
    add(&scratch, "formats/warpx-2d", "plt2");
    scratch.edit("run/diags/log", |bytes| bytes.extend(b"step 1\n"));
    scratch.program("cp").args(["-a", "run", "whole"]).status().unwrap();
    fs::remove_dir_all(scratch.path("whole/all")).unwrap();
    fs::remove_dir_all(scratch.path("run/diags/deep")).unwrap();
    let done = outcomes(&scratch.json(compress));
    assert_eq!(done[3..], ["run/all/plt2.h5 compressed", "run/all/rest-of-run.h5 compressed"]);
    scratch.ok("decompress run/all -o back");
    assert!(scratch.same("whole", "back"));

    let complaint = |flags: &str| {
        let output = scratch.run(&format!("{compress}{flags}"));
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    scratch.replace("run/inputs", "1", "2");
    assert!(complaint("").contains("holds another run/inputs"));
    fs::remove_file(scratch.path("run/inputs")).unwrap();
    assert!(complaint(" --force").contains("holds inputs, which run lacks"));
}

#[test]
fn the_folder_of_the_archives_hides_nothing_of_the_run() {
    let scratch = run_folder();
    scratch.fails("compress run -o run --lossless", 2, "a new folder");
    scratch.fails("compress run -o run/diags --lossless", 2, "a new folder");
}

#[test]
fn an_unfinished_plotfile_fails_unless_it_is_allowed() {
    let scratch = run_folder();
    fs::remove_file(scratch.path("run/plt0/Header")).unwrap();
    assert_eq!(scratch.run("compress run -o all --lossless").status.code(), Some(1));
    scratch.fails("decompress all -o back", 1, "plt0.h5");
    scratch.ok("compress run -o all --lossless --allow-incomplete");
    scratch.ok("decompress all -o back");
    assert!(scratch.same("run", "back"));
}

//! Many plotfiles into one folder.

use crate::support::{Scratch, data};
use serde_json::Value;

fn three_plotfiles() -> Scratch {
    let scratch = Scratch::new();
    for (sample, name) in [("header-v1", "plt0"), ("warpx-2d", "plt1"), ("warpx-particles", "plt2")]
    {
        scratch
            .program("cp")
            .arg("-r")
            .arg(data("formats").join(sample))
            .arg(name)
            .status()
            .unwrap();
    }
    scratch
}

/// The exit status, the status of each file, and the totals.
fn run(scratch: &Scratch, arguments: &str) -> (Option<i32>, Vec<String>, Value) {
    let output = scratch.run(&format!("compress {arguments} -o plt.out --json"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let files = report["files"].as_array().unwrap().iter();
    (
        output.status.code(),
        files.map(|file| file["status"].as_str().unwrap().into()).collect(),
        report["totals"].clone(),
    )
}

#[test]
fn a_failure_does_not_stop_the_run_and_a_second_run_carries_on() {
    let scratch = three_plotfiles();
    std::fs::rename(scratch.path("plt1/Header"), scratch.path("Header")).unwrap();
    let (status, files, _) = run(&scratch, "plt0 plt1 plt2/ --rel 1e-3");
    assert!(status == Some(1) && files == ["compressed", "failed", "compressed"]);
    std::fs::rename(scratch.path("Header"), scratch.path("plt1/Header")).unwrap();
    let (status, files, totals) = run(&scratch, "plt.out plt0 plt1 plt2 --rel 1e-3 --verify");
    assert!(status == Some(0) && files == ["skipped", "compressed", "skipped"]);
    let sum = |names: [&str; 3], key| {
        names.map(|n| scratch.json(&format!("info {n}"))[key].as_u64().unwrap()).iter().sum::<u64>()
    };
    assert_eq!(totals["input_bytes"], sum(["plt0", "plt1", "plt2"], "bytes"));
    assert_eq!(totals["side_bytes"], sum(["plt0", "plt1", "plt2"], "side_bytes"));
    assert_eq!(
        totals["archive_bytes"],
        sum(["plt.out/plt0.h5", "plt.out/plt1.h5", "plt.out/plt2.h5"], "bytes")
    );
}

#[test]
fn an_archive_of_something_else_does_not_count_as_done() {
    let scratch = three_plotfiles();
    run(&scratch, "plt0 plt1 plt2 --rel 1e-3");
    assert_eq!(run(&scratch, "plt0 --rel 1e-4").1, ["failed"]);
    std::fs::remove_dir_all(scratch.path("plt0")).unwrap();
    scratch
        .program("cp")
        .arg("-r")
        .arg(data("formats/covered-not-average"))
        .arg("plt0")
        .status()
        .unwrap();
    scratch.edit("plt.out/plt1.h5", |bytes| bytes.truncate(5000));
    scratch.edit("plt2/warpx_job_info", |bytes| bytes.push(b'\n'));
    assert_eq!(run(&scratch, "plt0 plt1 plt2 --rel 1e-3 --verify").1, ["failed"; 3]);
    assert_eq!(run(&scratch, "plt0 plt1 plt2 --rel 1e-3 --force").1, ["compressed"; 3]);
}

#[test]
fn two_inputs_of_one_name_are_refused() {
    let scratch = three_plotfiles();
    std::fs::create_dir(scratch.path("other")).unwrap();
    std::fs::rename(scratch.path("plt1"), scratch.path("other/plt0")).unwrap();
    scratch.fails("compress plt0 other/plt0 -o out --lossless", 2, "both become");
}

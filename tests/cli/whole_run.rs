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

/// Changes the last value of a data file, and leaves its size as it is.
fn change_a_value(scratch: &Scratch, file: &str) {
    scratch.edit(file, |bytes| {
        let last = bytes.len() - 8;
        bytes[last..].copy_from_slice(&1e9f64.to_le_bytes());
    });
}

#[test]
fn the_quick_check_looks_at_every_level_all_text_and_small_files() {
    type Fault = fn(&Scratch);
    let faults: [(&str, Fault); 5] = [
        ("on level 0", |scratch| change_a_value(scratch, "plt/Level_0/Cell_D_00000")),
        ("on level 1", |scratch| change_a_value(scratch, "plt/Level_1/Cell_D_00000")),
        ("plt/Header", |scratch| scratch.replace("plt/Header", "V1.1", "V1.2")),
        ("plt/job_info", |scratch| scratch.replace("plt/job_info", "1", "2")),
        ("plt/new", |scratch| std::fs::write(scratch.path("plt/new"), "").unwrap()),
    ];
    for (named, change) in faults {
        let scratch = Scratch::with("formats/header-v1");
        std::fs::write(scratch.path("plt/job_info"), "seed = 1").unwrap();
        scratch.ok("compress plt -o all/ --rel 1e-3");
        assert!(scratch.ok("compress plt -o all/ --rel 1e-3").contains("only a quick check"));
        change(&scratch);
        let output = scratch.run("compress plt -o all/ --rel 1e-3");
        let [report, complaint] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert!(output.status.code() == Some(1) && complaint.contains(named), "{complaint}");
        assert!(!report.contains("times smaller"), "{report}");
    }
}

#[test]
fn a_file_that_is_added_during_a_resumed_verification_is_noticed() {
    let scratch = Scratch::with("formats/header-v1");
    std::fs::File::create(scratch.path("plt/sparse")).unwrap().set_len(1 << 26).unwrap();
    scratch.ok("compress plt -o all/ --rel 1e-3");
    let (mut engine, ranks) = (amric::Engine::cpu(1).unwrap(), amric::Ranks::alone());
    let mut options = amric::CompressOptions::new(amric::Bound::Rel(1e-3));
    options.verify = true;
    let batch = amric::Batch::new(&ranks, &[scratch.path("plt")], scratch.path("all"), &options);
    let (mut batch, progress) = (batch.unwrap(), engine.progress());
    let status = std::thread::scope(|scope| {
        scope.spawn(|| {
            // The plotfile has been listed once there is any progress.
            while progress.bytes().1 == 0 {
                std::thread::sleep(std::time::Duration::from_micros(100));
            }
            std::fs::write(scratch.path("plt/late"), "").unwrap();
        });
        engine.compress_next(&ranks, &mut batch).unwrap().unwrap().status.clone()
    });
    let amric::BatchStatus::Failed { error } = status else { panic!("{status:?}") };
    assert!(error.contains("still being written"), "{error}");
}

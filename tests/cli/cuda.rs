//! `--device cuda` gives the CPU's results, here on the stand-in driver in `tests/cuda`.

use crate::support::{Scratch, expect_failure};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cuda/build.sh");
    assert!(Command::new("sh").arg(script).arg(&folder).status().unwrap().success());
    folder
});

fn run(scratch: &Scratch, arguments: &str, settings: &[(&str, &str)]) -> Output {
    let mut command = scratch.command(&format!("{arguments} --device cuda"));
    command.env("LD_LIBRARY_PATH", &*STAND_IN).env("XDG_CACHE_HOME", STAND_IN.join("cache"));
    command.envs(settings.iter().copied()).output().unwrap()
}

#[track_caller]
fn ok(scratch: &Scratch, arguments: &str) -> String {
    let output = run(scratch, arguments, &[]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn json(scratch: &Scratch, arguments: &str) -> serde_json::Value {
    serde_json::from_str(&ok(scratch, &format!("{arguments} --json"))).unwrap()
}

#[test]
fn an_archive_from_either_device_restores_alike_on_both() {
    let scratch = Scratch::with("nyx32");
    let report = json(&scratch, "compress plt -o gpu.h5 --rel 1e-3 --field Temp=lossless");
    assert_eq!(report["preset"], "fast");
    assert_eq!(report["device"]["chunks"], 12);
    assert_eq!(report["device"]["cpu_chunks"], 2);
    scratch.ok("compress plt -o cpu.h5 --rel 1e-3 --field Temp=lossless --preset fast");
    assert!(scratch.same("gpu.h5", "cpu.h5"));

    scratch.ok("decompress gpu.h5 -o by-cpu");
    let report = json(&scratch, "decompress cpu.h5 -o by-gpu");
    assert_eq!(report["device"]["cpu_chunks"], 2);
    assert!(scratch.same("by-cpu", "by-gpu"));
}

#[test]
fn a_rate_runs_on_the_device_with_the_cpus_results() {
    let scratch = Scratch::with("nyx32");
    let report = json(&scratch, "compress plt -o gpu.h5 --rate 4");
    assert_eq!(report["device"]["cpu_chunks"], 0);
    scratch.ok("compress plt -o cpu.h5 --rate 4");
    assert!(scratch.same("gpu.h5", "cpu.h5"));

    scratch.ok("decompress gpu.h5 -o by-cpu");
    assert_eq!(json(&scratch, "decompress cpu.h5 -o by-gpu")["device"]["cpu_chunks"], 0);
    assert!(scratch.same("by-cpu", "by-gpu"));
}

#[test]
fn the_benchmark_reports_the_device() {
    let scratch = Scratch::with("formats/three-levels");
    let report = json(&scratch, "bench codec plt --rel 1e-2");
    assert_eq!(report["preset"], "fast");
    for direction in ["compress", "decompress"] {
        let figure = |name: &str| report["device"][direction][name].as_f64().unwrap();
        // The kernels run within the call.
        assert!(figure("kernel_mb_per_s") >= figure("resident_mb_per_s"));
        assert!(figure("host_mb_per_s") > 0.0 && figure("link_mb_per_s") > 0.0);
        assert!((0.0..=1.0).contains(&figure("overlap_ratio")));
    }
    assert!(ok(&scratch, "bench codec plt --rel 1e-2").contains("stand-in"));
}

#[test]
fn what_the_device_cannot_do_is_an_error_and_leaves_nothing() {
    let scratch = Scratch::with("nyx32");
    let fails = |extra: &str, settings: &[(&str, &str)], status, cause| {
        let output = run(&scratch, &format!("compress plt -o out.h5 --rel 1e-3{extra}"), settings);
        expect_failure(&output, status, cause);
        assert_eq!(scratch.names(), ["plt"]);
    };
    fails(" --preset balanced", &[], 2, "only the preset `fast`");
    fails("", &[("STAND_IN_DEVICES", "0")], 1, "there is no CUDA device");
    fails("", &[("STAND_IN_MEMORY", "100000")], 1, "of device memory");
    if !Path::new("/proc/driver/nvidia").exists() {
        fails("", &[("LD_LIBRARY_PATH", "")], 1, "no NVIDIA driver");
    }
}

//! The checks pass on the stand-in, and what is missing from a machine is a clear error.

use crate::support::{ORDERS, STAND_IN, run};
use std::process::Command;

fn passes(checks: &[&str], settings: &[(&str, &str)]) {
    let outcome = run(checks, settings);
    assert_eq!(outcome.status, Some(0), "{settings:?}: {}", outcome.output);
    assert!(outcome.output.contains("stand-in"), "{}", outcome.output);
    assert_eq!(outcome.output.matches("ok: ").count(), checks.len());
}

fn fails(settings: &[(&str, &str)], reason: &str) {
    let outcome = run(&["fast-chunk"], settings);
    assert_eq!(outcome.status, Some(1), "{}", outcome.output);
    assert!(outcome.output.contains(reason), "{}", outcome.output);
}

#[test]
fn chunks_and_values_equal_the_cpus_in_both_orders() {
    for order in ORDERS {
        passes(&["shapes", "values", "settings", "plotfile"], &[order]);
    }
}

#[test]
fn mgard_equals_the_cpus_in_both_orders() {
    let [forwards, backwards] = ORDERS;
    passes(&["mgard-chunk", "mgard", "mgard-damage"], &[forwards]);
    passes(&["mgard-chunk"], &[backwards]);
}

#[test]
fn zfp_equals_the_cpus_in_both_orders() {
    let [forwards, backwards] = ORDERS;
    passes(&["zfp-chunk", "zfp", "zfp-damage"], &[forwards]);
    passes(&["zfp-chunk"], &[backwards]);
}

#[test]
fn batches_change_nothing_and_buffers_are_reused_in_both_orders() {
    for order in ORDERS {
        passes(&["batches"], &[order]);
    }
}

#[test]
fn tiny_chunks_and_huge_boxes_fit_the_buffers() {
    passes(&["many-chunks", "huge-box"], &[]);
}

#[test]
fn a_device_newer_than_the_compiler_works() {
    passes(&["fast-chunk"], &[("STAND_IN_CAPABILITY", "120")]);
}

#[test]
fn damage_and_misuse_are_errors() {
    passes(&["damage", "misuse"], &[("STAND_IN_DEVICES", "2")]);
}

#[test]
fn input_larger_than_device_memory_streams_through() {
    passes(&["streaming"], &[("STAND_IN_MEMORY", "1000000")]);
}

#[test]
fn a_missing_device_or_too_little_memory_is_a_clear_error() {
    fails(&[("STAND_IN_DEVICES", "0")], "there is no CUDA device 0: the driver shows 0");
    fails(&[("STAND_IN_CAPABILITY", "35")], "NVRTC has no compute capability 3.5");
    fails(&[("STAND_IN_MEMORY", "200000")], "of device memory are needed");
}

#[test]
fn a_library_without_the_functions_is_a_clear_error() {
    let cases = [
        ("libcuda.so", "libnvrtc.so", "NVRTC 12 or 13, was not found"),
        ("libnvrtc.so", "libcuda.so", "no NVIDIA driver"),
    ];
    for (present, missing, reason) in cases {
        let folder = tempfile::tempdir().unwrap();
        std::fs::copy(STAND_IN.join(present), folder.path().join(present)).unwrap();
        let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
        compiler.args(["-shared", "-xc++", "/dev/null", "-o"]).arg(folder.path().join(missing));
        assert!(compiler.status().unwrap().success());
        fails(&[("LD_LIBRARY_PATH", folder.path().to_str().unwrap())], reason);
    }
}

#[test]
fn a_machine_without_cuda_gets_a_clear_error() {
    let outcome = run(&["fast-chunk"], &[("LD_LIBRARY_PATH", "")]);
    // A machine that has a driver gets further, but must not panic either.
    let has_driver = std::path::Path::new("/proc/driver/nvidia").exists();
    let is_refused = outcome.status == Some(1) && outcome.output.contains("no NVIDIA driver");
    assert!(
        is_refused || has_driver && matches!(outcome.status, Some(0 | 1)),
        "{}",
        outcome.output
    );
}

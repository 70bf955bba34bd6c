//! The kernels under NVIDIA's compiler, and the checks on the stand-in driver in `tests/cuda`.

mod nvrtc;
mod sabotage;
mod stand_in;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The folder with the stand-in `libcuda.so` and `libnvrtc.so`.
static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cuda/build.sh");
    let status = Command::new("sh").arg(script).arg(&folder).status().unwrap();
    assert!(status.success(), "the stand-in driver needs a C++17 compiler");
    folder
});

struct Outcome {
    /// Nothing if a signal ended the program.
    status: Option<i32>,
    output: String,
}

/// Runs checks on the stand-in, with these settings in the environment.
fn run(checks: &[&str], settings: &[(&str, &str)]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpucheck"));
    command
        .arg("test")
        .args(checks)
        .env("LD_LIBRARY_PATH", &*STAND_IN)
        .env("RAYON_NUM_THREADS", "2");
    let done = command.envs(settings.iter().copied()).output().unwrap();
    let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    Outcome { status: done.status.code(), output }
}

/// Threads, blocks and streams run in one order, or in the opposite one.
const ORDERS: [(&str, &str); 2] = [("STAND_IN_REVERSED", "0"), ("STAND_IN_REVERSED", "1")];

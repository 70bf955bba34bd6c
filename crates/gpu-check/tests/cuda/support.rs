//! Running `gpucheck` on the stand-in driver.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The folder with the stand-in `libcuda.so` and `libnvrtc.so`.
pub static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cuda/build.sh");
    let status = Command::new("sh").arg(script).arg(&folder).status().unwrap();
    assert!(status.success(), "the stand-in driver needs a C++17 compiler");
    folder
});

pub struct Outcome {
    /// Nothing if a signal ended the program.
    pub status: Option<i32>,
    pub output: String,
}

/// Runs checks on the stand-in, with these settings in the environment.
pub fn run(checks: &[&str], settings: &[(&str, &str)]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpucheck"));
    command
        .arg("test")
        .args(checks)
        .env("LD_LIBRARY_PATH", &*STAND_IN)
        .env("XDG_CACHE_HOME", STAND_IN.join("cache"))
        .env("RAYON_NUM_THREADS", "2");
    let done = command.envs(settings.iter().copied()).output().unwrap();
    let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    Outcome { status: done.status.code(), output }
}

/// Threads, blocks and streams run in one order, or in the opposite one.
pub const ORDERS: [(&str, &str); 2] = [("STAND_IN_REVERSED", "0"), ("STAND_IN_REVERSED", "1")];

/// What a check that passes has asked of the driver and the compiler.
pub struct Journal(String);

impl Journal {
    pub fn of(check: &str, settings: &[(&str, &str)]) -> Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        let journal = [("STAND_IN_JOURNAL", file.path().to_str().unwrap())];
        let outcome = run(&[check], &[settings, &journal].concat());
        assert_eq!(outcome.status, Some(0), "{}", outcome.output);
        Self(std::fs::read_to_string(file.path()).unwrap())
    }

    pub fn count(&self, call: &str) -> usize {
        self.0.lines().filter(|line| *line == call).count()
    }
}

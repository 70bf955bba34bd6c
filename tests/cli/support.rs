//! Runs the command in a scratch folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// A file or folder under `tests/data`.
pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data").join(name)
}

/// A folder that is removed at the end of a test.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A scratch folder with a copy of some test data in it, named `plt`.
    pub fn with(name: &str) -> Self {
        let scratch = Self::new();
        assert!(
            scratch.program("cp").arg("-r").arg(data(name)).arg("plt").status().unwrap().success()
        );
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The names in the folder, hidden ones too, sorted.
    pub fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<std::fs::DirEntry>| {
            entry.unwrap().file_name().into_string().unwrap()
        };
        let mut names: Vec<_> = self.0.path().read_dir().unwrap().map(name).collect();
        names.sort();
        names
    }

    /// Any program, to be run in the folder.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    /// `amric` with arguments that are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_amric"));
        command.args(arguments.split(' ')).env_remove("RUST_BACKTRACE");
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Runs a command that must succeed, and returns what it printed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json"))).unwrap()
    }

    /// Runs a command that must end with `status`, complain of `cause`, and leave nothing new.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, cause: &str) {
        let before = self.names();
        expect_failure(&self.run(arguments), status, cause);
        assert_eq!(self.names(), before, "{arguments}");
    }

    /// Whether two files or folders hold the same bytes.
    pub fn same(&self, a: &str, b: &str) -> bool {
        self.program("diff")
            .args(["-rq", "--no-dereference", a, b])
            .output()
            .unwrap()
            .status
            .success()
    }

    /// Changes the bytes of a file.
    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = std::fs::read(self.path(name)).unwrap();
        change(&mut bytes);
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// Replaces every `old`, of which there must be one, in a text file.
    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        let text = std::fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(old), "{name} lacks {old:?}");
        std::fs::write(self.path(name), text.replace(old, new)).unwrap();
    }
}

/// A failure other than wrong usage is one line.
#[track_caller]
pub fn expect_failure(output: &Output, status: i32, cause: &str) {
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{complaint}");
    assert!(complaint.contains(cause), "{cause:?} is not in {complaint:?}");
    assert!(status == 2 || complaint.lines().count() == 1, "{complaint}");
}

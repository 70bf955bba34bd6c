//! The hidden folders that hold outputs under way, and those that a killed process left behind.

use super::place::parent;
use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// How the name of such a folder starts.
const PREFIX: &str = ".amric-partial-";

/// A hidden folder that is in use. Dropping it removes all that it holds.
pub struct Partial {
    folder: tempfile::TempDir,
    /// The lock ends with the process, and so tells others that this is no leftover.
    _lock: File,
}

impl Partial {
    pub fn create(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        let lock = File::open(folder.path())?;
        // Without locks the work goes on, and others cannot tell that it does.
        let _ = lock.try_lock_shared();
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Whether `path` has the name of such a folder.
pub fn is_partial(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with(PREFIX.as_bytes()))
}

/// A warning for each unfinished output that lies beside `output` and that nobody is writing.
pub fn leftovers(output: &Path) -> Vec<String> {
    leftovers_in(parent(output))
}

/// The same for all of a folder.
pub fn leftovers_in(folder: &Path) -> Vec<String> {
    let in_use = |path: &Path| {
        File::open(path).is_ok_and(|open| matches!(open.try_lock(), Err(TryLockError::WouldBlock)))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut found: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| is_partial(path) && path.is_dir() && !in_use(path))
        .collect();
    found.sort();
    let advice = "is an unfinished output; remove it, unless amric is writing it on another node";
    found.iter().map(|path| format!("{} {advice}", path.display())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_that_nobody_holds_is_a_leftover() {
        let folder = tempfile::tempdir().unwrap();
        let _in_use = Partial::create(folder.path()).unwrap();
        std::fs::create_dir(folder.path().join(".amric-partial-dead")).unwrap();
        let [warning] = &leftovers_in(folder.path())[..] else { panic!("not exactly one") };
        assert!(warning.contains(".amric-partial-dead"));
    }
}

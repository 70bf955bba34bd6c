//! A short name for a file with a long path. Open MPI 4.1 copies the path and a suffix into 256
//! bytes, and aborts if they do not fit.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

/// Leaves room for Open MPI's suffix, `.locktest.` and a rank.
const MAX_BYTES: usize = 232;

/// A path that Open MPI can take, valid for as long as this value lives.
pub(super) struct ShortPath {
    pub path: PathBuf,
    _folder: Option<File>,
}

impl ShortPath {
    pub fn new(path: &Path) -> io::Result<Self> {
        let fits = |path: &Path| path.as_os_str().len() <= MAX_BYTES;
        if fits(path) {
            return Ok(Self { path: path.to_owned(), _folder: None });
        }
        let folder = File::open(Path::new(".").join(path.parent().unwrap_or(path)))?;
        let alias = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
        let path = alias.join(path.file_name().unwrap_or_default());
        if !fits(&path) || !path.exists() {
            return Err(io::Error::other("the name is too long for MPI-IO; use a shorter one"));
        }
        Ok(Self { path, _folder: Some(folder) })
    }
}

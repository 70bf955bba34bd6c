//! A name for a file that every MPI-IO takes. Open MPI 4.1 copies the path and a suffix into 256
//! bytes, and aborts if they do not fit. MPICH before 4.1 takes all that precedes a colon for the
//! name of a file system. Either is avoided by naming the folder through an open descriptor.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Leaves room for Open MPI's suffix, `.locktest.` and a rank.
const MAX_BYTES: usize = 232;

/// A path that MPI-IO can take, valid for as long as this value lives.
pub(super) struct PlainPath {
    pub path: PathBuf,
    _folder: Option<File>,
}

impl PlainPath {
    pub fn new(path: &Path) -> io::Result<Self> {
        let fits = |path: &Path| {
            let bytes = path.as_os_str().as_bytes();
            bytes.len() <= MAX_BYTES && !bytes.contains(&b':')
        };
        if fits(path) {
            return Ok(Self { path: path.to_owned(), _folder: None });
        }
        let folder = File::open(Path::new(".").join(path.parent().unwrap_or(path)))?;
        let alias = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
        let path = alias.join(path.file_name().unwrap_or_default());
        if !fits(&path) || !path.exists() {
            return Err(io::Error::other("MPI-IO needs a shorter name, with no colon"));
        }
        Ok(Self { path, _folder: Some(folder) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colon_in_a_folder_does_not_reach_mpi() {
        let folder = tempfile::Builder::new().prefix("run-12:30").tempdir().unwrap();
        let path = folder.path().join("draft");
        std::fs::write(&path, "bytes").unwrap();
        let plain = PlainPath::new(&path).unwrap();
        assert!(!plain.path.to_str().unwrap().contains(':'));
        assert_eq!(std::fs::read(&plain.path).unwrap(), b"bytes");
    }
}

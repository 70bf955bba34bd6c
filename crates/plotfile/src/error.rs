//! What can be wrong with a folder.

use std::io;
use std::path::{Path, PathBuf};

/// Why a plotfile cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The operating system refused.
    #[error("{path}: {cause}")]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A file does not hold what it should.
    #[error("{path} {problem}")]
    Content {
        /// The file or folder.
        path: PathBuf,
        /// The rest of a sentence that starts with the path.
        problem: String,
    },
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// The advice for a file that is short or missing.
pub(crate) const UNFINISHED: &str = "is it still being written?";

impl Error {
    pub(crate) fn content(path: &Path, problem: impl Into<String>) -> Self {
        Self::Content { path: path.into(), problem: problem.into() }
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}

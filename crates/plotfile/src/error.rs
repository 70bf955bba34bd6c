//! What can be wrong with a folder.

use std::io;
use std::path::{Path, PathBuf};

/// Why a folder cannot be read or written.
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
        /// Whether something is cut short or missing, rather than of a form that amric does not know.
        incomplete: bool,
    },
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The advice for a file that is short or missing.
pub(crate) const UNFINISHED: &str = "is it still being written?";

impl Error {
    pub(crate) fn content(path: &Path, problem: impl Into<String>) -> Self {
        Self::Content { path: path.into(), problem: problem.into(), incomplete: false }
    }

    pub(crate) fn incomplete(path: &Path, problem: impl Into<String>) -> Self {
        Self::Content { path: path.into(), problem: problem.into(), incomplete: true }
    }

    /// The file or folder that is at fault.
    pub fn path(&self) -> &Path {
        let (Self::Io { path, .. } | Self::Content { path, .. }) = self;
        path
    }

    pub(crate) fn is_incomplete(&self) -> bool {
        matches!(self, Self::Content { incomplete: true, .. })
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}

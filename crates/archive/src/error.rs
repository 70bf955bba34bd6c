//! What can go wrong with an archive or another HDF5 file.

use std::fmt::Display;
use std::path::Path;

/// The result of anything that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, in one line that names the file.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// What was asked for does not fit the data.
    Usage,
    /// The operating system refused to read or write.
    Io,
    /// The file is foreign, or beyond the limits.
    Input,
    /// An archive's bytes are not those that were written.
    Damaged,
    /// A later release wrote the archive.
    Unsupported,
}

impl Error {
    pub(crate) fn usage(message: String) -> Self {
        Self { kind: ErrorKind::Usage, message }
    }

    /// `problem` is the rest of a sentence that starts with the path.
    pub(crate) fn about(kind: ErrorKind, path: &Path, problem: impl Display) -> Self {
        Self { kind, message: format!("{} {problem}", path.display()) }
    }

    pub(crate) fn damaged(path: &Path, problem: impl Display) -> Self {
        Self::about(ErrorKind::Damaged, path, format_args!("is damaged: {problem}"))
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self { kind: ErrorKind::Io, message: format!("{}: {cause}", path.display()) }
    }
}

//! The one error type of the library.

use std::fmt::Display;
use std::path::Path;

/// The result of anything that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, in one line that says where and what to do.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The arguments make no sense, or do not fit the data.
    Usage,
    /// The operating system refused to read or write.
    Io,
    /// The input is not what it should be: foreign, incomplete or beyond the limits.
    Input,
    /// The output exists already.
    Exists,
    /// An archive's bytes are not those that were written.
    Damaged,
    /// A later release wrote the archive.
    Unsupported,
    /// The archive does not hold the original within its bounds.
    Mismatch,
    /// The GPU cannot be used.
    Device,
    /// The work was [cancelled](crate::Progress::cancel).
    Interrupted,
    /// A fault in amric itself.
    Internal,
}

impl Error {
    /// An error with this message. One about damage says which command helps.
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let mut message = message.into();
        if kind == ErrorKind::Damaged && !message.contains("`amric ") {
            message += "; for an archive, try `amric repair` or `amric decompress --salvage`";
        }
        Self { kind, message }
    }

    /// Which kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// `problem` is the rest of a sentence that starts with the path.
    pub(crate) fn about(kind: ErrorKind, path: &Path, problem: impl Display) -> Self {
        Self::new(kind, format!("{} {problem}", path.display()))
    }

    pub(crate) fn damaged(path: &Path, problem: impl Display) -> Self {
        Self::about(ErrorKind::Damaged, path, format_args!("is damaged: {problem}"))
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::new(ErrorKind::Io, format!("{}: {cause}", path.display()))
    }
}

/// Sets damage apart, as a finding, from the errors that end a check.
pub(crate) fn finding<T>(result: Result<T>) -> Result<std::result::Result<T, String>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Damaged => Ok(Err(error.to_string())),
        other => other.map(Ok),
    }
}

impl From<amric_plotfile::Error> for Error {
    fn from(error: amric_plotfile::Error) -> Self {
        let kind = match error {
            amric_plotfile::Error::Io { .. } => ErrorKind::Io,
            amric_plotfile::Error::Content { .. } => ErrorKind::Input,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<amric_archive::Error> for Error {
    fn from(error: amric_archive::Error) -> Self {
        let kind = match error.kind {
            amric_archive::ErrorKind::Usage => ErrorKind::Usage,
            amric_archive::ErrorKind::Io => ErrorKind::Io,
            amric_archive::ErrorKind::Input => ErrorKind::Input,
            amric_archive::ErrorKind::Damaged => ErrorKind::Damaged,
            amric_archive::ErrorKind::Unsupported => ErrorKind::Unsupported,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<amric_backend::Error> for Error {
    fn from(error: amric_backend::Error) -> Self {
        let kind = match error {
            amric_backend::Error::Device(_) => ErrorKind::Device,
            amric_backend::Error::Threads(_) => ErrorKind::Io,
            _ => ErrorKind::Usage,
        };
        Self::new(kind, error.to_string())
    }
}

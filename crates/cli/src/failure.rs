//! How a command ends when it does not succeed.

use amric::ErrorKind;

pub type Outcome<T = ()> = Result<T, Failure>;

/// One line for the user, and the exit status.
#[derive(Clone, Debug)]
pub struct Failure {
    pub message: String,
    wrong_usage: bool,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), wrong_usage: false }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self { message: message.into(), wrong_usage: true }
    }

    pub fn status(&self) -> u8 {
        if self.wrong_usage { 2 } else { 1 }
    }
}

impl From<amric::Error> for Failure {
    fn from(error: amric::Error) -> Self {
        Self { message: error.to_string(), wrong_usage: error.kind() == ErrorKind::Usage }
    }
}

impl From<Failure> for amric::Error {
    fn from(Failure { message, wrong_usage }: Failure) -> Self {
        amric::internal::error(if wrong_usage { ErrorKind::Usage } else { ErrorKind::Io }, message)
    }
}

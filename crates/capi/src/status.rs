//! How errors and panics become codes with a message.

use amric::internal::{error, guarded};
use amric::{Error, ErrorKind, Result};
use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};

/// AMRIC_OK or an error code. Later releases may add codes.
pub type amric_status = c_int;

/// Success.
pub const AMRIC_OK: amric_status = 0;
/// The arguments make no sense, or do not fit the data.
pub const AMRIC_ERROR_USAGE: amric_status = 1;
/// The operating system refused to read or write.
pub const AMRIC_ERROR_IO: amric_status = 2;
/// The input is foreign, incomplete or beyond the limits.
pub const AMRIC_ERROR_INPUT: amric_status = 3;
/// The output exists already.
pub const AMRIC_ERROR_EXISTS: amric_status = 4;
/// Compressed bytes are not those that were written.
pub const AMRIC_ERROR_DAMAGED: amric_status = 5;
/// A later release wrote the data, or this library was built without MPI.
pub const AMRIC_ERROR_UNSUPPORTED: amric_status = 6;
/// The GPU cannot be used.
pub const AMRIC_ERROR_DEVICE: amric_status = 7;
/// A fault in amric itself.
pub const AMRIC_ERROR_INTERNAL: amric_status = 8;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// One line on this thread's last failure, or "". It lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn amric_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn amric_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

pub fn usage(message: impl Into<String>) -> Error {
    error(ErrorKind::Usage, message)
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Does the work of a C function. No panic leaves it.
pub fn status(work: impl FnOnce() -> Result<()>) -> amric_status {
    guarded(work).map_or_else(|failure| record(&failure), |()| AMRIC_OK)
}

fn record(failure: &Error) -> amric_status {
    // A thread that is ending has no place for the message, but still gets the code.
    let _ = LAST_ERROR.try_with(|message| message.replace(c_string(&failure.to_string())));
    match failure.kind() {
        ErrorKind::Usage => AMRIC_ERROR_USAGE,
        ErrorKind::Io => AMRIC_ERROR_IO,
        ErrorKind::Input => AMRIC_ERROR_INPUT,
        ErrorKind::Exists => AMRIC_ERROR_EXISTS,
        ErrorKind::Damaged => AMRIC_ERROR_DAMAGED,
        ErrorKind::Unsupported => AMRIC_ERROR_UNSUPPORTED,
        ErrorKind::Device => AMRIC_ERROR_DEVICE,
        _ => AMRIC_ERROR_INTERNAL,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_code_with_a_message() {
        assert_eq!(status(|| panic!("a\0b")), AMRIC_ERROR_INTERNAL);
        let message = LAST_ERROR.with_borrow(|message| message.to_str().unwrap().to_owned());
        assert!(message.contains("a\\0b"), "{message}");
    }
}

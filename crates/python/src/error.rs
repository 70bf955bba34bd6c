//! The library's errors as the exceptions of `amric._errors`.

use amric::ErrorKind;
use pyo3::{PyErr, import_exception};

import_exception!(amric._errors, DamagedError);
import_exception!(amric._errors, DeviceError);
import_exception!(amric._errors, Error);
import_exception!(amric._errors, ExistsError);
import_exception!(amric._errors, InputError);
import_exception!(amric._errors, MismatchError);
import_exception!(amric._errors, StorageError);
import_exception!(amric._errors, UnsupportedError);
import_exception!(amric._errors, UsageError);

pub fn exception(error: amric::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Usage => UsageError::new_err(message),
        ErrorKind::Io => StorageError::new_err(message),
        ErrorKind::Input => InputError::new_err(message),
        ErrorKind::Exists => ExistsError::new_err(message),
        ErrorKind::Damaged => DamagedError::new_err(message),
        ErrorKind::Unsupported => UnsupportedError::new_err(message),
        ErrorKind::Mismatch => MismatchError::new_err(message),
        ErrorKind::Device => DeviceError::new_err(message),
        _ => Error::new_err(message),
    }
}

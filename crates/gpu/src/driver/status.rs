//! The driver's status codes as results.

use crate::error::{Failure, Result};
use cudarc::driver::sys::{self, CUresult};
use std::ffi::CStr;

/// Calls a function of the driver and turns its status into a `Result`.
macro_rules! cu {
    ($name:ident($($argument:expr),*)) => {
        $crate::driver::status::check(stringify!($name), cudarc::driver::sys::$name($($argument),*))
    };
}

pub(super) use cu;

pub(super) fn check(call: &'static str, status: CUresult) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = std::ptr::null();
    // SAFETY: the driver either leaves `text` null or points it at a static C string.
    let text = unsafe {
        let _ = sys::cuGetErrorString(status, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    let message = format!("{} ({})", text.to_string_lossy(), status as u32);
    Err(Failure::Driver { call, message }.into())
}

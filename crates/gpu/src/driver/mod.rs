//! The CUDA driver and NVRTC behind owning types. All calls into them are in this folder.
//!
//! These types sit on cudarc's raw bindings, since its own change the thread's current context and
//! synchronize streams by themselves, and this library is a guest in a simulation's process.

/// Calls a function of the driver and turns its status into a `Result`.
macro_rules! cu {
    ($name:ident($($argument:expr),*)) => {
        $crate::driver::check(stringify!($name), cudarc::driver::sys::$name($($argument),*))
    };
}

mod compiler;
mod context;
mod memory;
mod module;
mod pointers;
mod stream;

pub use compiler::Compiled;
pub use memory::DeviceMemory;

pub(crate) use compiler::compile;
pub(crate) use context::{Context, device_count};
pub(crate) use memory::PinnedMemory;
pub(crate) use module::Module;
pub(crate) use pointers::Pointers;
pub(crate) use stream::{Event, Stream};

use crate::error::{Failure, Result};
use cudarc::driver::sys::{self, CUresult};
use std::ffi::CStr;

fn check(call: &'static str, status: CUresult) -> Result<()> {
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

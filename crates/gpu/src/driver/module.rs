//! Compiled kernels, loaded on a device.

use super::context::Context;
use super::status::cu;
use crate::error::Result;
use cudarc::driver::sys;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Arc;

pub(crate) struct Module {
    context: Arc<Context>,
    handle: sys::CUmodule,
}

// SAFETY: the driver lets any thread use a module.
unsafe impl Send for Module {}
// SAFETY: the driver's functions are thread-safe.
unsafe impl Sync for Module {}

impl Module {
    pub(crate) fn load(context: &Arc<Context>, image: &[u8]) -> Result<Self> {
        let (mut handle, image) = (null_mut(), image.as_ptr().cast());
        // SAFETY: the image is NVRTC's output, unchanged, as a checksum shows if it was cached.
        context.enter(|| unsafe { cu!(cuModuleLoadData(&mut handle, image)) })?;
        Ok(Self { context: context.clone(), handle })
    }

    /// Needs the context to be current.
    pub(super) fn function(&self, name: &CStr) -> Result<sys::CUfunction> {
        let mut function = null_mut();
        // SAFETY: the module is loaded, and the name is a C string.
        unsafe { cu!(cuModuleGetFunction(&mut function, self.handle, name.as_ptr())) }?;
        Ok(function)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is not used again.
        let _ = self.context.enter(|| unsafe { cu!(cuModuleUnload(self.handle)) });
    }
}

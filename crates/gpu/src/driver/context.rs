//! Finding devices, and holding one's primary context.

use super::status::{check, cu};
use crate::error::{Failure, Result};
use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Arc;

/// The number of devices that this process may use.
pub(crate) fn device_count() -> Result<usize> {
    // cudarc panics on a missing library or function, so look for the newest one that is used.
    // SAFETY: loading the driver has no preconditions, and the symbol is not called.
    let present = unsafe {
        sys::is_culib_present()
            && sys::culib().get::<extern "C" fn()>(c"cuDevicePrimaryCtxRelease_v2").is_ok()
    };
    if !present {
        return Err(Failure::NoDriver.into());
    }
    // SAFETY: the driver is loaded.
    match unsafe { sys::cuInit(0) } {
        CUresult::CUDA_ERROR_NO_DEVICE => return Ok(0),
        CUresult::CUDA_ERROR_STUB_LIBRARY => return Err(Failure::NoDriver.into()),
        status => check("cuInit", status)?,
    }
    let mut count = 0;
    // SAFETY: the driver is initialized, and the pointer is to a local.
    unsafe { cu!(cuDeviceGetCount(&mut count)) }?;
    Ok(count as usize)
}

/// A device's primary context: the one that the CUDA runtime, and so a simulation, uses.
pub(crate) struct Context {
    pub(super) index: usize,
    device: sys::CUdevice,
    handle: sys::CUcontext,
}

// SAFETY: the driver lets any thread use a context.
unsafe impl Send for Context {}
// SAFETY: the driver's functions are thread-safe.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn open(index: usize) -> Result<Arc<Self>> {
        let count = device_count()?;
        if index >= count {
            return Err(Failure::NoDevice { index, count }.into());
        }
        let (mut device, mut handle) = (0, null_mut());
        // SAFETY: the driver is initialized, and the pointers are to locals.
        unsafe {
            cu!(cuDeviceGet(&mut device, index as i32))?;
            cu!(cuDevicePrimaryCtxRetain(&mut handle, device))?;
        }
        Ok(Arc::new(Self { index, device, handle }))
    }

    /// Runs `calls` with this context current, and then restores the thread's own.
    pub(super) fn enter<R>(&self, calls: impl FnOnce() -> Result<R>) -> Result<R> {
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { cu!(cuCtxPushCurrent_v2(self.handle)) }?;
        let result = calls();
        // SAFETY: this undoes the push above.
        let popped = unsafe { cu!(cuCtxPopCurrent_v2(&mut null_mut())) };
        result.and_then(|value| popped.map(|()| value))
    }

    pub(crate) fn name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the driver writes no more than the length that it is given.
        unsafe { cu!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, self.device)) }?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }

    /// The compute capability, such as 90 for 9.0.
    pub(crate) fn capability(&self) -> Result<u32> {
        use CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR;
        use CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe {
            cu!(cuDeviceGetAttribute(&mut major, MAJOR, self.device))?;
            cu!(cuDeviceGetAttribute(&mut minor, MINOR, self.device))?;
        }
        Ok((major * 10 + minor) as u32)
    }

    pub(crate) fn free_memory(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to locals.
        self.enter(|| unsafe { cu!(cuMemGetInfo_v2(&mut free, &mut total)) })?;
        Ok(free)
    }

    /// Waits for all work on the device, the caller's own included.
    pub(crate) fn synchronize(&self) -> Result<()> {
        // SAFETY: a context is current.
        self.enter(|| unsafe { cu!(cuCtxSynchronize()) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this matches the retain in `open`, and everything made in the context holds it.
        let _ = unsafe { cu!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}

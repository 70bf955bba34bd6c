//! Streams, the work that they queue, and the events that order and time it.

use super::context::Context;
use super::module::Module;
use super::status::{check, cu};
use crate::error::{Failure, Result};
use bytemuck::Pod;
use cudarc::driver::sys::{self, CUevent, CUevent_flags, CUresult};
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock};

/// The size of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) blocks: u32,
    /// In each block.
    pub(crate) threads: u32,
}

/// A queue of device work that never waits for the caller's default stream.
pub(crate) struct Stream {
    context: Arc<Context>,
    handle: sys::CUstream,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Stream {}
// SAFETY: the driver's functions are thread-safe.
unsafe impl Sync for Stream {}

impl Stream {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        let (mut handle, flags) = (null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: the pointer is to a local.
        context.enter(|| unsafe { cu!(cuStreamCreate(&mut handle, flags)) })?;
        Ok(Self { context: context.clone(), handle })
    }

    /// # Safety
    /// Both ranges must stay allocated, and be written by nothing else, until the copy has run.
    pub(crate) unsafe fn upload(&self, to: u64, from: *const u8, len: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context
            .enter(|| unsafe { cu!(cuMemcpyHtoDAsync_v2(to, from.cast(), len, self.handle)) })
    }

    /// # Safety
    /// Both ranges must stay allocated, and `to` be used by nothing else, until the copy has run.
    pub(crate) unsafe fn download(&self, to: *mut u8, from: u64, len: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context
            .enter(|| unsafe { cu!(cuMemcpyDtoHAsync_v2(to.cast(), from, len, self.handle)) })
    }

    /// # Safety
    /// The range must stay allocated until the work has run.
    pub(crate) unsafe fn zero(&self, at: u64, len: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context.enter(|| unsafe { cu!(cuMemsetD8Async(at, 0, len, self.handle)) })
    }

    /// Queues the kernel `name`.
    ///
    /// # Safety
    /// The kernel must take one `A`, and the memory that it reaches must outlive its run.
    pub(crate) unsafe fn launch<A: Pod>(
        &self,
        module: &Module,
        name: &CStr,
        Grid { blocks, threads }: Grid,
        mut argument: A,
    ) -> Result<()> {
        let mut arguments = [(&raw mut argument).cast()];
        let (list, stream) = (arguments.as_mut_ptr(), self.handle);
        self.context.enter(|| {
            let kernel = module.function(name)?;
            // SAFETY: the caller's promise. The driver copies the argument before it returns.
            unsafe {
                cu!(cuLaunchKernel(
                    kernel,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    0,
                    stream,
                    list,
                    null_mut()
                ))
            }
        })
    }

    /// Makes `event` stand for the work queued so far.
    pub(crate) fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive.
        self.context.enter(|| unsafe { cu!(cuEventRecord(event.handle, self.handle)) })
    }

    /// Makes later work wait for `event`.
    pub(crate) fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive.
        self.context.enter(|| unsafe { cu!(cuStreamWaitEvent(self.handle, event.handle, 0)) })
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        self.context.enter(|| unsafe { cu!(cuStreamSynchronize(self.handle)) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is not used again.
        let _ = self.context.enter(|| unsafe { cu!(cuStreamDestroy_v2(self.handle)) });
    }
}

/// A point in a stream.
pub(crate) struct Event {
    context: Arc<Context>,
    handle: CUevent,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}
// SAFETY: the driver's functions are thread-safe.
unsafe impl Sync for Event {}

type ElapsedTime = unsafe extern "C" fn(*mut f32, CUevent, CUevent) -> CUresult;

/// cudarc binds only the second version of this function, which drivers before 12.8 lack.
static ELAPSED_TIME: LazyLock<Option<ElapsedTime>> =
    // SAFETY: an event exists, so the driver is loaded; the type is that of its header.
    LazyLock::new(|| unsafe {
        sys::culib().get(c"cuEventElapsedTime").ok().map(|found| *found)
    });

impl Event {
    /// An event that can only be waited for, which is cheaper than one that reads the clock.
    pub(crate) fn for_order(context: &Arc<Context>) -> Result<Self> {
        Self::new(context, CUevent_flags::CU_EVENT_DISABLE_TIMING)
    }

    /// An event that also notes when it is reached.
    pub(crate) fn for_timing(context: &Arc<Context>) -> Result<Self> {
        Self::new(context, CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn new(context: &Arc<Context>, flags: CUevent_flags) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a local.
        context.enter(|| unsafe { cu!(cuEventCreate(&mut handle, flags as u32)) })?;
        Ok(Self { context: context.clone(), handle })
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        self.context.enter(|| unsafe { cu!(cuEventSynchronize(self.handle)) })
    }

    /// The seconds from `earlier` to this event. Both are for timing, and have been reached.
    pub(crate) fn since(&self, earlier: &Self) -> Result<f64> {
        let elapsed_time = ELAPSED_TIME.ok_or(Failure::NoDriver)?;
        let mut milliseconds = 0.0;
        self.context.enter(|| {
            // SAFETY: both handles are alive, and the pointer is to a local.
            let status = unsafe { elapsed_time(&mut milliseconds, earlier.handle, self.handle) };
            check("cuEventElapsedTime", status)
        })?;
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is not used again.
        let _ = self.context.enter(|| unsafe { cu!(cuEventDestroy_v2(self.handle)) });
    }
}

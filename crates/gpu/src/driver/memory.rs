//! Device memory and pinned host memory.

use super::context::Context;
use super::status::{check, cu};
use crate::error::{Failure, Result};
use cudarc::driver::sys::{self, CUresult};
use std::ptr::null_mut;
use std::sync::Arc;

fn allocated(status: CUresult, kind: &'static str, bytes: usize) -> Result<()> {
    match status {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Failure::OutOfMemory { kind, bytes }.into()),
        _ => check("an allocation", status),
    }
}

/// An allocation on the device.
pub struct DeviceMemory {
    context: Arc<Context>,
    address: u64,
    len: usize,
}

impl DeviceMemory {
    pub(crate) fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        let status = context.enter(|| Ok(unsafe { sys::cuMemAlloc_v2(&mut address, len.max(1)) }));
        allocated(status?, "device", len)?;
        Ok(Self { context: context.clone(), address, len })
    }

    /// The address of the first byte.
    pub fn address(&self) -> u64 {
        self.address
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Copies `bytes` to this memory from `offset` on.
    ///
    /// # Panics
    /// If they do not fit.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        assert!(offset <= self.len && bytes.len() <= self.len - offset);
        // SAFETY: the range lies inside this allocation, which is borrowed mutably.
        unsafe { self.context.write(self.address + offset as u64, bytes) }
    }

    /// A copy of all of this memory.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.len];
        // SAFETY: the range is this allocation.
        unsafe { self.context.read(self.address, &mut bytes) }?;
        Ok(bytes)
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // SAFETY: the memory is not used again, and the driver waits for work that uses it.
        let _ = self.context.enter(|| unsafe { cu!(cuMemFree_v2(self.address)) });
    }
}

impl Context {
    /// # Safety
    /// The device range must be allocated, and nothing else may use it.
    pub(crate) unsafe fn write(&self, to: u64, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        // SAFETY: the caller vouches for one side, and the other is a slice.
        self.enter(|| unsafe { cu!(cuMemcpyHtoD_v2(to, bytes.as_ptr().cast(), bytes.len())) })?;
        // From pageable memory the copy may return before the bytes have arrived.
        self.synchronize()
    }

    /// # Safety
    /// The device range must be allocated.
    unsafe fn read(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        let (to, len) = (bytes.as_mut_ptr().cast(), bytes.len());
        // SAFETY: the caller vouches for one side, and the other is a slice.
        self.enter(|| unsafe { cu!(cuMemcpyDtoH_v2(to, from, len)) })
    }
}

/// Page-locked host memory, which the device copies at full speed and kernels can read.
pub(crate) struct PinnedMemory {
    context: Arc<Context>,
    start: *mut u8,
    len: usize,
}

// SAFETY: the memory is owned, and tied to no thread.
unsafe impl Send for PinnedMemory {}
// SAFETY: a shared reference gives out only a raw pointer.
unsafe impl Sync for PinnedMemory {}

impl PinnedMemory {
    pub(crate) fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        let mut start = null_mut();
        // SAFETY: the pointer is to a local.
        let status =
            context.enter(|| Ok(unsafe { sys::cuMemHostAlloc(&mut start, len.max(1), 0) }));
        allocated(status?, "pinned host", len)?;
        // SAFETY: these bytes were just allocated. Zeroed, they may be read as a slice.
        unsafe { start.cast::<u8>().write_bytes(0, len) };
        Ok(Self { context: context.clone(), start: start.cast(), len })
    }

    /// The whole words of this memory, which the device must not be using.
    pub(crate) fn words_mut(&mut self) -> &mut [u64] {
        // SAFETY: the memory is initialized, aligned to a page, and borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.start.cast(), self.len / size_of::<u64>()) }
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: the memory is not used again, and the driver waits for work that uses it.
        let _ = self.context.enter(|| unsafe { cu!(cuMemFreeHost(self.start.cast())) });
    }
}

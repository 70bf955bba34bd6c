//! Device memory, pinned host memory, and checks of a caller's device pointers.

use super::{Context, check};
use crate::Error;
use cudarc::driver::sys::{self, CUpointer_attribute, CUresult};
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

fn allocated(status: CUresult, kind: &'static str, bytes: usize) -> Result<(), Error> {
    match status {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { kind, bytes }),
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
    pub(crate) fn new(context: &Arc<Context>, len: usize) -> Result<Self, Error> {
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
    pub fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        assert!(offset <= self.len && bytes.len() <= self.len - offset);
        // SAFETY: the range lies inside this allocation, which is borrowed mutably.
        unsafe { self.context.write(self.address + offset as u64, bytes) }
    }

    /// A copy of all of this memory.
    pub fn read(&self) -> Result<Vec<u8>, Error> {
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
    pub(crate) unsafe fn write(&self, to: u64, bytes: &[u8]) -> Result<(), Error> {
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
    unsafe fn read(&self, from: u64, bytes: &mut [u8]) -> Result<(), Error> {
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
    pub(crate) fn new(context: &Arc<Context>, len: usize) -> Result<Self, Error> {
        let mut start = null_mut();
        // SAFETY: the pointer is to a local.
        let status =
            context.enter(|| Ok(unsafe { sys::cuMemHostAlloc(&mut start, len.max(1), 0) }));
        allocated(status?, "pinned host", len)?;
        // SAFETY: these bytes were just allocated. Zeroed, they may be read as a slice.
        unsafe { start.cast::<u8>().write_bytes(0, len) };
        Ok(Self { context: context.clone(), start: start.cast(), len })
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

/// Checks a caller's pointers, since a kernel that faults ends the whole process's use of CUDA.
pub(crate) struct Pointers<'a> {
    context: &'a Context,
    /// The last allocation seen. A simulation takes most of its boxes from one arena.
    known: Range<u64>,
}

impl<'a> Pointers<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context, known: 0..0 }
    }

    /// Checks that values of `size` bytes from `first` to `last` lie in one allocation.
    pub(crate) fn check(
        &mut self,
        first: u64,
        last: Option<u64>,
        size: usize,
    ) -> Result<(), Error> {
        let refuse = |problem| Err(Error::Pointer { address: first, problem });
        if !self.known.contains(&first) {
            match self.allocation(first)? {
                Ok(allocation) => self.known = allocation,
                Err(problem) => return refuse(problem),
            }
        }
        if !first.is_multiple_of(size as u64) {
            return refuse("is not aligned to the size of a value");
        }
        match last.and_then(|last| last.checked_add(size as u64)) {
            Some(end) if end <= self.known.end => Ok(()),
            _ => refuse("starts a box that runs past the end of its allocation"),
        }
    }

    fn allocation(&self, address: u64) -> Result<Result<Range<u64>, &'static str>, Error> {
        use CUpointer_attribute::*;
        let mut names = [
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            CU_POINTER_ATTRIBUTE_IS_MANAGED,
            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
            CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
            CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        ];
        let (mut kind, mut managed, mut device, mut start, mut len) =
            (0u32, 0u32, 0u32, 0u64, 0u64);
        let mut values = [
            (&raw mut kind).cast(),
            (&raw mut managed).cast(),
            (&raw mut device).cast(),
            (&raw mut start).cast(),
            (&raw mut len).cast(),
        ];
        let (count, names, values) = (names.len() as u32, names.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: each attribute has a local of its size.
        let ask = || unsafe { cu!(cuPointerGetAttributes(count, names, values, address)) };
        self.context.enter(ask)?;
        let on_device = kind == sys::CUmemorytype::CU_MEMORYTYPE_DEVICE as u32 && managed == 0;
        Ok(if kind == 0 {
            Err("is not memory that CUDA has allocated")
        } else if on_device && device as usize != self.context.index {
            Err("belongs to another device")
        } else {
            Ok(start..start.saturating_add(len))
        })
    }
}

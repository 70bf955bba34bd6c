//! What the driver knows about a caller's pointers.

use super::context::Context;
use super::status::cu;
use crate::error::{Failure, Result};
use cudarc::driver::sys::{CUmemorytype, CUpointer_attribute};
use std::ops::Range;

/// An allocation, as the driver describes it. All is zero for memory that it does not know.
#[derive(Default)]
struct Allocation {
    kind: u32,
    managed: u32,
    device: u32,
    start: u64,
    len: u64,
}

impl Allocation {
    fn addresses(&self) -> Range<u64> {
        self.start..self.start.saturating_add(self.len)
    }
}

/// Looks pointers up, and remembers the last allocation: a simulation takes most of its boxes from
/// one arena.
pub(crate) struct Pointers<'a> {
    context: &'a Context,
    last: Allocation,
}

impl<'a> Pointers<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context, last: Allocation::default() }
    }

    /// Checks that kernels can reach values of `size` bytes from `first` to `last`. A kernel that
    /// faults would end the whole process's use of CUDA.
    pub(crate) fn check(&mut self, first: u64, last: Option<u64>, size: usize) -> Result<()> {
        let index = self.context.index;
        let found = self.find(first)?;
        let on_device =
            found.kind == CUmemorytype::CU_MEMORYTYPE_DEVICE as u32 && found.managed == 0;
        let end = last.and_then(|last| last.checked_add(size as u64));
        let problem = if found.kind == 0 {
            "is not memory that CUDA has allocated"
        } else if on_device && found.device as usize != index {
            "belongs to another device"
        } else if !first.is_multiple_of(size as u64) {
            "is not aligned to the size of a value"
        } else if end.is_none_or(|end| end > found.addresses().end) {
            "starts a box that runs past the end of its allocation"
        } else {
            return Ok(());
        };
        Err(Failure::Pointer { address: first, problem }.into())
    }

    /// Whether `len` bytes from `start` lie in one allocation of pinned host memory.
    pub(crate) fn is_pinned(&mut self, start: *const u8, len: usize) -> bool {
        self.find(start as u64).is_ok_and(|found| {
            found.kind == CUmemorytype::CU_MEMORYTYPE_HOST as u32
                && found.addresses().contains(&(start as u64))
                && start as u64 + len as u64 <= found.addresses().end
        })
    }

    fn find(&mut self, address: u64) -> Result<&Allocation> {
        use CUpointer_attribute::*;
        if !self.last.addresses().contains(&address) {
            let mut found = Allocation::default();
            let mut names = [
                CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                CU_POINTER_ATTRIBUTE_IS_MANAGED,
                CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                CU_POINTER_ATTRIBUTE_RANGE_SIZE,
            ];
            let mut values = [
                (&raw mut found.kind).cast(),
                (&raw mut found.managed).cast(),
                (&raw mut found.device).cast(),
                (&raw mut found.start).cast(),
                (&raw mut found.len).cast(),
            ];
            let (count, names) = (names.len() as u32, names.as_mut_ptr());
            // SAFETY: each attribute has a field of its size.
            let ask = || unsafe {
                cu!(cuPointerGetAttributes(count, names, values.as_mut_ptr(), address))
            };
            self.context.enter(ask)?;
            self.last = found;
        }
        Ok(&self.last)
    }
}

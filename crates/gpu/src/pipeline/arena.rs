//! A slot's buffers, and how one batch divides them.
//!
//! ```text
//! pinned memory:  mirrored arrays ->      <- tables |
//! device memory:  mirrored arrays ->      <- tables | scratch arrays ->
//! ```
//!
//! The tables grow from the other end so that they lie together, and one kernel fetches them all.

use super::schedule::Room;
use crate::driver::context::Context;
use crate::driver::memory::{DeviceMemory, PinnedMemory};
use crate::error::Result;
use crate::kernels::declare::Ptr;
use std::marker::PhantomData;
use std::sync::Arc;

/// Every array starts at a multiple of this, so that kernels may use the widest loads.
const ALIGNMENT: usize = 16;
/// Room for a batch's own padding, over what its jobs ask for.
const SLACK: usize = 4096;

/// The memory that an array of `len` items takes.
pub(crate) const fn room<T>(len: usize) -> usize {
    (len * size_of::<T>()).next_multiple_of(ALIGNMENT)
}

/// An array that lies at the same offset in device memory and in pinned memory.
#[derive(Debug)]
pub(crate) struct Span<T> {
    offset: usize,
    pub(super) len: usize,
    item: PhantomData<fn() -> T>,
}

impl<T> Span<T> {
    fn new(offset: usize, len: usize) -> Self {
        Self { offset, len, item: PhantomData }
    }
}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<T> {}

pub(super) struct Buffers {
    device: DeviceMemory,
    pinned: PinnedMemory,
}

impl Buffers {
    /// The calls to the driver that [`Self::new`] makes.
    pub(super) const ALLOCATIONS: u64 = 2;

    pub(super) fn new(context: &Arc<Context>, need: Room) -> Result<Self> {
        let mirrored = room::<u8>(need.mirrored) + SLACK;
        let device = DeviceMemory::new(context, mirrored + need.scratch + SLACK)?;
        Ok(Self { device, pinned: PinnedMemory::new(context, mirrored)? })
    }

    pub(super) fn room(&self) -> Room {
        let (device, pinned) = (self.device.len(), self.pinned.len());
        Room { mirrored: pinned - SLACK, scratch: device - pinned - SLACK }
    }
}

/// Hands out arrays from the buffers. All are given back together, when the batch ends.
pub(super) struct Arena<'a> {
    buffers: &'a Buffers,
    mirrored_end: usize,
    tables_start: usize,
    /// The tables from here on are already on the device.
    fetched_start: usize,
    scratch_end: usize,
}

impl<'a> Arena<'a> {
    pub(super) fn new(buffers: &'a Buffers) -> Self {
        let top = buffers.pinned.len();
        Self { buffers, mirrored_end: 0, tables_start: top, fetched_start: top, scratch_end: top }
    }

    fn claim<T>(&self, len: usize) -> usize {
        let bytes = room::<T>(len);
        assert!(bytes <= self.tables_start - self.mirrored_end, "a job's cost is too low");
        bytes
    }

    pub(super) fn mirrored<T>(&mut self, len: usize) -> Span<T> {
        let offset = self.mirrored_end;
        self.mirrored_end += self.claim::<T>(len);
        Span::new(offset, len)
    }

    /// The bytes of all mirrored arrays from `first` on.
    pub(super) fn mirrored_since(&self, first: Span<u8>) -> Span<u8> {
        Span::new(first.offset, self.mirrored_end - first.offset)
    }

    pub(super) fn table<T>(&mut self, len: usize) -> Span<T> {
        self.tables_start -= self.claim::<T>(len);
        Span::new(self.tables_start, len)
    }

    /// The bytes of the tables that were taken since this was last called.
    pub(super) fn new_tables(&mut self) -> Span<u8> {
        let end = std::mem::replace(&mut self.fetched_start, self.tables_start);
        Span::new(self.tables_start, end - self.tables_start)
    }

    pub(super) fn scratch<T>(&mut self, len: usize) -> Ptr<T> {
        let offset = self.scratch_end;
        self.scratch_end += room::<T>(len);
        assert!(self.scratch_end <= self.buffers.device.len(), "a job's cost is too low");
        self.device(Span::new(offset, len))
    }

    pub(super) fn device<T>(&self, span: Span<T>) -> Ptr<T> {
        Ptr::new(self.buffers.device.address() + span.offset as u64)
    }

    pub(super) fn pinned<T>(&self, span: Span<T>) -> *mut T {
        self.buffers.pinned.start().wrapping_add(span.offset).cast()
    }
}

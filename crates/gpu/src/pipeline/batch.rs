//! One batch's use of a set of buffers: its memory, its copies and its events.

use super::timeline::Interval;
use super::{Cost, Shared};
use crate::driver::{Context, DeviceMemory, Event, PinnedMemory, Stream};
use crate::error::Result;
use crate::kernels::Ptr;
use amric_backend::{Cpu, Statistics};
use bytemuck::Pod;
use std::ffi::CStr;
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
    pub(super) offset: usize,
    pub(super) len: usize,
    item: PhantomData<fn() -> T>,
}

impl<T> Span<T> {
    /// The array's bytes, with its padding.
    pub(super) fn bytes(self) -> Span<u8> {
        Span { offset: self.offset, len: room::<T>(self.len), item: PhantomData }
    }
}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<T> {}

struct Buffers {
    device: DeviceMemory,
    pinned: PinnedMemory,
}

/// A stream with its set of buffers, which outlive a call and only ever grow.
pub(super) struct Lane {
    pub(super) stream: Stream,
    buffers: Option<Buffers>,
    events: Vec<Event>,
}

impl Lane {
    pub(super) fn new(context: &Arc<Context>) -> Result<Self> {
        Ok(Self { stream: Stream::new(context)?, buffers: None, events: Vec::new() })
    }

    /// The room in the buffers.
    pub(super) fn held(&self) -> Cost {
        let (device, pinned) = match &self.buffers {
            Some(Buffers { device, pinned }) => (device.len(), pinned.len()),
            None => return Cost::default(),
        };
        Cost { mirrored: pinned - SLACK, scratch: device - pinned - SLACK, ..Cost::default() }
    }

    pub(super) fn holds(&self, need: Cost) -> bool {
        let held = self.held();
        self.buffers.is_some() && need.mirrored <= held.mirrored && need.scratch <= held.scratch
    }

    /// Makes room for `need`, and returns the number of allocations that this took.
    pub(super) fn reserve(&mut self, context: &Arc<Context>, need: Cost) -> Result<u64> {
        if self.holds(need) {
            return Ok(0);
        }
        let held = self.held();
        let mirrored = room::<u8>(need.mirrored.max(held.mirrored)) + SLACK;
        let scratch = need.scratch.max(held.scratch) + SLACK;
        self.buffers = None;
        let device = DeviceMemory::new(context, mirrored + scratch)?;
        self.buffers = Some(Buffers { device, pinned: PinnedMemory::new(context, mirrored)? });
        Ok(2)
    }
}

/// Queues a batch's work on its lane. Mirrored arrays fill the buffers from the bottom, and scratch
/// arrays the device memory above them.
pub(crate) struct Batch<'a> {
    pub(super) shared: &'a Shared,
    pub(super) stream: &'a Stream,
    pub(super) events: &'a mut Vec<Event>,
    buffers: &'a Buffers,
    mirrored: usize,
    scratch: usize,
    events_used: usize,
    /// For each timed piece of work: its kernel, and its events before and after.
    pub(super) timed: Vec<(Option<&'static CStr>, [usize; 2])>,
    /// Tables that the next kernel needs.
    pub(super) tables: Vec<Span<u8>>,
    /// Whether the device may be writing to the pinned memory.
    downloading: bool,
    pub(super) counts: Statistics,
}

impl<'a> Batch<'a> {
    pub(super) fn new(shared: &'a Shared, lane: &'a mut Lane) -> Self {
        let buffers = lane.buffers.as_ref().expect("a lane has buffers before it gets work");
        Self {
            shared,
            stream: &lane.stream,
            events: &mut lane.events,
            buffers,
            mirrored: 0,
            scratch: buffers.pinned.len(),
            events_used: 0,
            timed: Vec::new(),
            tables: Vec::new(),
            downloading: false,
            counts: Statistics { batches: 1, ..Statistics::default() },
        }
    }

    /// The host threads.
    pub(crate) fn cpu(&self) -> &'a Cpu {
        &self.shared.cpu
    }

    /// Takes an array from the room that the jobs' costs asked for as `mirrored`.
    pub(crate) fn mirrored<T>(&mut self, len: usize) -> Span<T> {
        let offset = self.mirrored;
        self.mirrored += room::<T>(len);
        assert!(self.mirrored <= self.buffers.pinned.len(), "a job's cost is too low");
        Span { offset, len, item: PhantomData }
    }

    /// Takes mirrored arrays that lie together, and returns what `take` gives and their bytes.
    pub(crate) fn together<R>(&mut self, take: impl FnOnce(&mut Self) -> R) -> (R, Span<u8>) {
        let offset = self.mirrored;
        (take(self), Span { offset, len: self.mirrored - offset, item: PhantomData })
    }

    /// Takes an array from the room that the jobs' costs asked for as `scratch`.
    pub(crate) fn scratch<T>(&mut self, len: usize) -> Ptr<T> {
        let offset = self.scratch;
        self.scratch += room::<T>(len);
        assert!(self.scratch <= self.buffers.device.len(), "a job's cost is too low");
        Ptr::new(self.buffers.device.address() + offset as u64)
    }

    /// The device's copy of an array.
    pub(crate) fn device<T>(&self, span: Span<T>) -> Ptr<T> {
        Ptr::new(self.buffers.device.address() + span.offset as u64)
    }

    pub(super) fn pinned<T>(&self, span: Span<T>) -> *mut T {
        self.buffers.pinned.start().wrapping_add(span.offset).cast()
    }

    /// The host's copy of an array.
    pub(crate) fn host<T: Pod>(&self, span: Span<T>) -> &[T] {
        assert!(!self.downloading);
        // SAFETY: the span is aligned and initialized, and the device is not writing to it.
        unsafe { std::slice::from_raw_parts(self.pinned(span), span.len) }
    }

    /// The host's copy of an array, to fill before it is uploaded.
    pub(crate) fn host_mut<T: Pod>(&mut self, span: Span<T>) -> &mut [T] {
        assert!(!self.downloading);
        // SAFETY: as in `host`, and `self` is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.pinned(span), span.len) }
    }

    /// Queues the clearing of an array on the device.
    pub(crate) fn zero<T>(&mut self, span: Span<T>) -> Result<()> {
        let len = span.len;
        if len > 0 {
            // SAFETY: the span lies in the buffers, which are not freed while work is queued.
            unsafe { self.stream.zero(self.device(span).address(), room::<T>(len)) }?;
        }
        Ok(())
    }

    /// Queues the copy of an array to the device.
    pub(crate) fn upload<T>(&mut self, span: Span<T>) -> Result<()> {
        let (to, len) = (self.device(span).address(), span.len * size_of::<T>());
        self.counts.uploaded_bytes += len as u64;
        if len == 0 {
            return Ok(());
        }
        // SAFETY: the span lies in the buffers, which are not freed while work is queued.
        unsafe { self.stream.upload(to, self.pinned(span).cast(), len) }
    }

    /// Queues the copy of an array to the host, which may read it after [`Self::wait`].
    pub(crate) fn download<T>(&mut self, span: Span<T>) -> Result<()> {
        let (from, len) = (self.device(span).address(), span.len * size_of::<T>());
        self.counts.downloaded_bytes += len as u64;
        self.downloading = true;
        if len == 0 {
            return Ok(());
        }
        // SAFETY: as in `upload`, and `downloading` keeps the host away.
        unsafe { self.stream.download(self.pinned(span).cast(), from, len) }
    }

    /// Waits for all the work queued so far.
    pub(crate) fn wait(&mut self) -> Result<()> {
        self.stream.synchronize()?;
        self.downloading = false;
        Ok(())
    }

    /// Records an event in `stream`, and returns its number.
    pub(super) fn mark(&mut self, stream: &Stream) -> Result<usize> {
        if self.events_used == self.events.len() {
            self.events.push(Event::new(&self.shared.context)?);
        }
        stream.record(&self.events[self.events_used])?;
        self.events_used += 1;
        Ok(self.events_used - 1)
    }

    /// Waits for the batch, and returns when its work ran.
    pub(super) fn finish(mut self) -> Result<(Vec<Interval>, Statistics)> {
        self.wait()?;
        let interval = |&(kernel, [before, after]): &(_, [usize; 2])| {
            self.events[after].synchronize()?;
            let time = |event: usize| self.events[event].since(&self.shared.origin);
            Ok(Interval { kernel, start: time(before)?, end: time(after)? })
        };
        Ok((self.timed.iter().map(interval).collect::<Result<_>>()?, self.counts))
    }
}

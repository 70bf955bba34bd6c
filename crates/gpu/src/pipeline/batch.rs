//! One batch's use of a slot: its memory, and the work that it queues.

use super::arena::{Arena, Span, room};
use super::device::Device;
use super::slot::Slot;
use super::timeline::{Activity, Interval, Stopwatch};
use crate::driver::stream::{Event, Grid, Stream};
use crate::error::Result;
use crate::kernels::declare::Ptr;
use crate::kernels::general::FETCH;
use crate::kernels::program::{Kernel, Program};
use crate::kernels::records::{Fetch, Launch, THREADS};
use amric_backend::{Cpu, Statistics};
use bytemuck::Pod;
use std::ffi::CStr;

/// The mirrored memory that one job's tasks and their first blocks may take, over all launches.
pub(crate) const TASK_ROOM: usize = 2048;

/// Tasks for kernels, on the host and on the device. A task is a chunk, or a part of one.
pub(crate) struct Tasks<T> {
    items: Vec<T>,
    device: Ptr<T>,
    /// The first block of each task in the last launch. The next one often has the same.
    first_blocks: Vec<u32>,
    first_blocks_on_device: Ptr<u32>,
}

impl<T> Tasks<T> {
    pub(crate) fn items(&self) -> &[T] {
        &self.items
    }
}

/// A kernel with its argument, ready to be queued.
struct Call<A> {
    program: &'static Program,
    name: &'static CStr,
    blocks: usize,
    argument: A,
}

/// Queues a batch's work on its slot. The work runs in the order of the calls.
pub(crate) struct Batch<'a> {
    pub(super) device: &'a Device,
    pub(super) stream: &'a Stream,
    pub(super) arena: Arena<'a>,
    pub(super) events: &'a mut Vec<Event>,
    events_used: usize,
    /// Launches are held back until other work follows, so that one fetch brings all their tables.
    held_back: Vec<Call<Launch>>,
    /// Whether work may still be running.
    is_busy: bool,
    /// Whether the device may be writing to the pinned memory.
    is_downloading: bool,
    pub(super) stopwatch: Stopwatch<'a>,
    pub(super) counts: Statistics,
}

impl<'a> Batch<'a> {
    pub(super) fn new(device: &'a Device, slot: &'a mut Slot) -> Self {
        let buffers = slot.buffers.as_ref().expect("a slot has buffers before it gets work");
        Self {
            device,
            stream: &slot.stream,
            arena: Arena::new(buffers),
            events: &mut slot.events,
            events_used: 0,
            held_back: Vec::new(),
            is_busy: true,
            is_downloading: false,
            stopwatch: Stopwatch::new(&device.context, device.origin.as_ref()),
            counts: Statistics { batches: 1, ..Statistics::default() },
        }
    }

    /// The host threads.
    pub(crate) fn cpu(&self) -> &'a Cpu {
        &self.device.cpu
    }

    /// Takes an array from the room that the jobs' costs asked for as `mirrored`.
    pub(crate) fn mirrored<T>(&mut self, len: usize) -> Span<T> {
        self.arena.mirrored(len)
    }

    /// Takes mirrored arrays that lie together, and returns what `take` gives and their bytes.
    pub(crate) fn together<R>(&mut self, take: impl FnOnce(&mut Self) -> R) -> (R, Span<u8>) {
        let start = self.arena.mirrored(0);
        (take(self), self.arena.mirrored_since(start))
    }

    /// Takes an array from the room that the jobs' costs asked for as `scratch`.
    pub(crate) fn scratch<T>(&mut self, len: usize) -> Ptr<T> {
        self.arena.scratch(len)
    }

    /// Puts a small table on the device before the next kernel runs. It counts as `mirrored`.
    pub(crate) fn table<T: Pod>(&mut self, items: &[T]) -> Ptr<T> {
        let span = self.arena.table(items.len());
        self.host_mut(span).copy_from_slice(items);
        self.device(span)
    }

    pub(crate) fn tasks<T: Pod>(&mut self, items: Vec<T>) -> Tasks<T> {
        let device = self.table(&items);
        Tasks { items, device, first_blocks: Vec::new(), first_blocks_on_device: Ptr::new(0) }
    }

    /// The device's copy of an array.
    pub(crate) fn device<T>(&self, span: Span<T>) -> Ptr<T> {
        self.arena.device(span)
    }

    /// The host's copy of an array.
    pub(crate) fn host<T: Pod>(&self, span: Span<T>) -> &[T] {
        assert!(!self.is_downloading);
        // SAFETY: the span is aligned and initialized, and the device is not writing to it.
        unsafe { std::slice::from_raw_parts(self.arena.pinned(span), span.len) }
    }

    /// The host's copy of an array, to fill before it is uploaded.
    pub(crate) fn host_mut<T: Pod>(&mut self, span: Span<T>) -> &mut [T] {
        assert!(!self.is_downloading);
        // SAFETY: as in `host`, and `self` is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.arena.pinned(span), span.len) }
    }

    /// Queues `kernel`, with as many thread blocks for each task as `blocks` says, which may be 0.
    pub(crate) fn launch<T>(
        &mut self,
        kernel: Kernel<T>,
        tasks: &mut Tasks<T>,
        blocks: impl Fn(&T) -> usize,
    ) {
        let mut total = 0;
        let first = |task| {
            let first = total as u32;
            total += blocks(task);
            first
        };
        let first_blocks: Vec<u32> = tasks.items.iter().map(first).collect();
        if total == 0 {
            return;
        }
        if first_blocks != tasks.first_blocks {
            tasks.first_blocks_on_device = self.table(&first_blocks);
            tasks.first_blocks = first_blocks;
        }
        let argument = Launch {
            tasks: tasks.device.cast(),
            first_blocks: tasks.first_blocks_on_device,
            count: tasks.items.len() as u64,
        };
        let Kernel { program, name, .. } = kernel;
        self.held_back.push(Call { program, name, blocks: total, argument });
    }

    /// Queues the launches that were held back, and returns the stream for work that follows them.
    pub(super) fn queue(&mut self) -> Result<&'a Stream> {
        self.is_busy = true;
        if self.held_back.is_empty() {
            return Ok(self.stream);
        }
        // A kernel fetches the tables: the copy engine would first finish the other slot's values.
        let tables = self.arena.new_tables();
        let vectors = tables.len / room::<u8>(1);
        if vectors > 0 {
            let from = Ptr::new(self.arena.pinned(tables) as u64);
            let argument = Fetch { from, to: self.device(tables), vectors: vectors as u64 };
            let Kernel { program, name, .. } = FETCH;
            self.call(Call { program, name, blocks: vectors.div_ceil(THREADS), argument })?;
            self.counts.uploaded_bytes += tables.len as u64;
        }
        std::mem::take(&mut self.held_back).into_iter().try_for_each(|call| self.call(call))?;
        Ok(self.stream)
    }

    fn call<A: Pod>(&mut self, call: Call<A>) -> Result<()> {
        let module = self.device.module(call.program)?;
        let grid = Grid { blocks: call.blocks as u32, threads: THREADS as u32 };
        let stream = self.stream;
        self.stopwatch.start(stream)?;
        // SAFETY: the argument's C declaration is generated from `A`. Its pointers lead into the
        // buffers or the caller's checked memory, and the pipeline waits before either can go.
        unsafe { stream.launch(&module, call.name, grid, call.argument) }?;
        self.stopwatch.stop(stream, Activity::Kernel(call.name))
    }

    /// Queues the clearing of an array on the device.
    pub(crate) fn zero<T>(&mut self, span: Span<T>) -> Result<()> {
        let (at, len) = (self.device(span).address(), room::<T>(span.len));
        if len == 0 {
            return Ok(());
        }
        // SAFETY: the span lies in the buffers, which are not freed while work is queued.
        unsafe { self.queue()?.zero(at, len) }
    }

    /// Queues the copy of an array to the device.
    pub(crate) fn upload<T>(&mut self, span: Span<T>) -> Result<()> {
        let (to, len) = (self.device(span).address(), span.len * size_of::<T>());
        if len == 0 {
            return Ok(());
        }
        self.counts.uploaded_bytes += len as u64;
        // SAFETY: the span lies in the buffers, which are not freed while work is queued.
        unsafe { self.queue()?.upload(to, self.arena.pinned(span).cast(), len) }
    }

    /// Queues the copy of an array to the host, which may read it after [`Self::wait`].
    pub(crate) fn download<T>(&mut self, span: Span<T>) -> Result<()> {
        let (from, len) = (self.device(span).address(), span.len * size_of::<T>());
        if len == 0 {
            return Ok(());
        }
        self.counts.downloaded_bytes += len as u64;
        self.is_downloading = true;
        // SAFETY: as in `upload`, and `is_downloading` keeps the host away.
        unsafe { self.queue()?.download(self.arena.pinned(span).cast(), from, len) }
    }

    /// Waits for all the work queued so far, if there is any.
    pub(crate) fn wait(&mut self) -> Result<()> {
        if self.is_busy || !self.held_back.is_empty() {
            self.queue()?.synchronize()?;
            self.note_idle();
        }
        Ok(())
    }

    /// Notes that all the work queued so far is known to have run.
    pub(super) fn note_idle(&mut self) {
        self.is_busy = false;
        self.is_downloading = false;
    }

    /// Records an event in `stream`, and returns its number.
    pub(super) fn mark(&mut self, stream: &Stream) -> Result<usize> {
        if self.events_used == self.events.len() {
            self.events.push(Event::for_order(&self.device.context)?);
        }
        stream.record(&self.events[self.events_used])?;
        self.events_used += 1;
        Ok(self.events_used - 1)
    }

    /// Waits for the batch. Returns when its work ran, if that was timed, and what it moved.
    pub(super) fn finish(mut self) -> Result<(Vec<Interval>, Statistics)> {
        self.wait()?;
        Ok((self.stopwatch.intervals()?, self.counts))
    }
}

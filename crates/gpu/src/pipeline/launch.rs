//! Launching one kernel over the tasks of a whole batch.

use super::{Batch, room};
use crate::error::Result;
use crate::kernels::{FETCH, Fetch, Kernel, Launch, Ptr, THREADS};
use bytemuck::Pod;
use std::ffi::CStr;

/// The mirrored memory that one job's tasks and their first blocks may take, over all launches.
pub(crate) const TASK_ROOM: usize = 2048;

/// Tasks, on the host and on the device.
pub(crate) struct Tasks<T> {
    items: Vec<T>,
    device: Ptr<T>,
    /// The first block of each task in the last launch. The next one often has the same.
    first_blocks: (Vec<u32>, Ptr<u32>),
}

impl<T> Tasks<T> {
    pub(crate) fn items(&self) -> &[T] {
        &self.items
    }
}

impl Batch<'_> {
    /// Puts a small table on the device before the next kernel runs.
    pub(crate) fn table<T: Pod>(&mut self, items: &[T]) -> Ptr<T> {
        let span = self.mirrored(items.len());
        self.host_mut(span).copy_from_slice(items);
        match self.tables.last_mut() {
            Some(last) if last.offset + last.len == span.offset => last.len += room::<T>(span.len),
            _ => self.tables.push(span.bytes()),
        }
        self.device(span)
    }

    pub(crate) fn tasks<T: Pod>(&mut self, items: Vec<T>) -> Tasks<T> {
        Tasks { device: self.table(&items), items, first_blocks: (Vec::new(), Ptr::new(0)) }
    }

    /// Queues `kernel`, with as many thread blocks for each task as `blocks` says, which may be 0.
    pub(crate) fn launch<T>(
        &mut self,
        kernel: Kernel<T>,
        tasks: &mut Tasks<T>,
        blocks: impl Fn(&T) -> usize,
    ) -> Result<()> {
        let mut total = 0;
        let first = |task| {
            let first = total as u32;
            total += blocks(task);
            first
        };
        let firsts: Vec<u32> = tasks.items.iter().map(first).collect();
        if total == 0 {
            return Ok(());
        }
        if firsts != tasks.first_blocks.0 {
            let device = self.table(&firsts);
            tasks.first_blocks = (firsts, device);
        }
        self.fetch_tables()?;
        let (first_blocks, count) = (tasks.first_blocks.1, tasks.items.len() as u64);
        let before = self.mark(self.stream)?;
        self.queue(kernel.0, total, Launch { tasks: tasks.device.cast(), first_blocks, count })?;
        let after = self.mark(self.stream)?;
        self.timed.push((Some(kernel.0), [before, after]));
        Ok(())
    }

    /// A kernel fetches the tables: the copy engine would first finish the other lane's values.
    fn fetch_tables(&mut self) -> Result<()> {
        for span in std::mem::take(&mut self.tables).into_iter().filter(|span| span.len > 0) {
            let (from, vectors) = (Ptr::new(self.pinned(span) as u64), span.len / room::<u8>(1));
            let copy = Fetch { from, to: self.device(span), vectors: vectors as u64 };
            self.queue(FETCH, vectors.div_ceil(THREADS), copy)?;
            self.counts.uploaded_bytes += span.len as u64;
        }
        Ok(())
    }

    fn queue<A: Pod>(&self, name: &CStr, blocks: usize, argument: A) -> Result<()> {
        let shape = [blocks as u32, THREADS as u32];
        // SAFETY: the argument's C declaration is generated from `A`. Its pointers lead into the
        // buffers or the caller's checked memory, and the pipeline waits before either can go.
        unsafe { self.stream.launch(&self.shared.module, name, shape, argument) }
    }
}

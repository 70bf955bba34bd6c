//! Moving raw values between a caller's host memory and the device, on the third stream.
//!
//! The link is faster than one thread can copy, so several threads move slices between the caller's
//! memory and pinned memory while the copy engine moves others. If the caller's memory is itself
//! pinned, the copy engine reaches it directly.

use super::{Batch, Pipeline, Span};
use crate::driver::{DeviceMemory, Event, PinnedMemory, Pointers};
use crate::error::Result;
use crate::lock::lock;
use amric_core::{Real, View};

/// Large enough to hide the cost of queuing a copy, small enough to start the first one soon.
const SLICE_BYTES: usize = 2 << 20;
/// Below this mean size, direct copies cost more to queue than they save.
const DIRECT_BYTES: usize = 256 << 10;

/// A box's bytes on the host, and where they go in a mirrored array.
pub(crate) struct Source<'a> {
    offset: usize,
    len: usize,
    bytes: &'a [u8],
    /// The bytes in each stretch without gaps, and the stretches in a plane.
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> Source<'a> {
    pub(crate) fn new<T: Real>(view: &View<'a, T>, offset: usize) -> Self {
        let ([nx, ny, _], size) = (view.region.shape(), size_of::<T>());
        let len = view.region.cells() * size;
        let shape = if view.as_dense().is_some() { [len, 1] } else { [nx * size, ny] };
        let strides = [view.row_stride * size, view.plane_stride * size];
        Self { offset, len, bytes: bytemuck::cast_slice(view.values), shape, strides }
    }

    /// Copies what belongs in `slice`, which starts at `start` in the mirrored array.
    fn copy_to(&self, slice: &mut [u8], start: usize) {
        let [width, rows] = self.shape;
        let mut at = start.max(self.offset);
        let end = (start + slice.len()).min(self.offset + self.len);
        while at < end {
            let (row, x) = ((at - self.offset) / width, (at - self.offset) % width);
            let from = row % rows * self.strides[0] + row / rows * self.strides[1] + x;
            let len = (width - x).min(end - at);
            slice[at - start..][..len].copy_from_slice(&self.bytes[from..][..len]);
            at += len;
        }
    }
}

/// Consecutive bytes of a caller's memory, and their offset in a mirrored array.
struct Stretch {
    offset: usize,
    start: *mut u8,
    len: usize,
}

/// A stretch of a mirrored array, and the host memory that it is split over.
#[derive(Default)]
struct Delivery<'a> {
    start: usize,
    end: usize,
    parts: Vec<(usize, &'a mut [u8])>,
}

fn deliveries(targets: Vec<(usize, &mut [u8])>) -> Vec<Delivery<'_>> {
    let mut all: Vec<Delivery<'_>> = Vec::new();
    for (offset, target) in targets {
        for (at, part) in (offset..).step_by(SLICE_BYTES).zip(target.chunks_mut(SLICE_BYTES)) {
            let end = at + part.len();
            match all.last_mut().filter(|last| end - last.start <= SLICE_BYTES) {
                Some(last) => {
                    last.end = end;
                    last.parts.push((at, part));
                }
                None => all.push(Delivery { start: at, end, parts: vec![(at, part)] }),
            }
        }
    }
    all
}

impl Pipeline {
    /// The best speeds of a plain copy to the device and from it, in bytes per second.
    pub(crate) fn link_speeds(&self, bytes: usize, runs: usize) -> Result<[f64; 2]> {
        let (context, link, len) =
            (self.context(), &self.shared.link, bytes.min(self.largest_batch));
        let (device, pinned) = (DeviceMemory::new(context, len)?, PinnedMemory::new(context, len)?);
        let events = [Event::new(context)?, Event::new(context)?, Event::new(context)?];
        let mut best = [0.0f64; 2];
        for _ in 0..=runs {
            link.record(&events[0])?;
            // SAFETY: both buffers have this size, and freeing them waits for the copies.
            unsafe {
                link.upload(device.address(), pinned.start(), len)?;
                link.record(&events[1])?;
                link.download(pinned.start(), device.address(), len)?;
            }
            link.record(&events[2])?;
            link.synchronize()?;
            for (way, best) in best.iter_mut().enumerate() {
                *best = best.max(len as f64 / events[way + 1].since(&events[way])?);
            }
        }
        Ok(best)
    }
}

impl Batch<'_> {
    /// Joins adjacent stretches. Gives nothing unless they are all pinned, and long enough.
    fn direct(&self, stretches: impl Iterator<Item = Option<Stretch>>) -> Option<Vec<Stretch>> {
        let (mut pointers, mut joined) =
            (Pointers::new(&self.shared.context), Vec::<Stretch>::new());
        for next in stretches {
            let next = next.filter(|next| pointers.is_pinned(next.start, next.len))?;
            match joined.last_mut() {
                Some(last)
                    if last.offset + last.len == next.offset
                        && last.start.wrapping_add(last.len) == next.start
                        && pointers.is_pinned(last.start, last.len + next.len) =>
                {
                    last.len += next.len;
                }
                _ => joined.push(next),
            }
        }
        let bytes: usize = joined.iter().map(|stretch| stretch.len).sum();
        (bytes >= joined.len() * DIRECT_BYTES).then_some(joined)
    }

    /// Queues the upload of `sources`, in rising order, to `span`. Later kernels wait for it.
    pub(crate) fn send(&mut self, span: Span<u8>, sources: &[Source<'_>]) -> Result<()> {
        if sources.is_empty() {
            return Ok(());
        }
        let (shared, device) = (self.shared, self.device(span).address());
        let direct =
            self.direct(sources.iter().map(|&Source { offset, len, bytes, shape, .. }| {
                (shape[0] == len).then_some(Stretch {
                    offset,
                    start: bytes.as_ptr().cast_mut(),
                    len,
                })
            }));
        // Taking turns staggers the lanes: one uploads while the other computes.
        let turn = lock(&shared.turn);
        let before = self.mark(&shared.link)?;
        match direct {
            Some(stretches) => stretches.iter().try_for_each(|&Stretch { offset, start, len }| {
                // SAFETY: the sources are borrowed until the pipeline has waited for this batch.
                unsafe { shared.link.upload(device + offset as u64, start, len) }
            }),
            None => self.stage(span, sources),
        }?;
        let after = self.mark(&shared.link)?;
        drop(turn);
        self.timed.push((None, [before, after]));
        self.counts.uploaded_bytes += span.len as u64;
        self.stream.wait_for(&self.events[after])
    }

    fn stage(&mut self, span: Span<u8>, sources: &[Source<'_>]) -> Result<()> {
        let (shared, device) = (self.shared, self.device(span).address());
        let slices = self.host_mut(span).chunks_mut(SLICE_BYTES).zip((0..).step_by(SLICE_BYTES));
        shared.cpu.feed(slices, |(slice, start)| {
            let first = sources.partition_point(|source| source.offset + source.len <= start);
            let end = start + slice.len();
            for source in sources[first..].iter().take_while(|source| source.offset < end) {
                source.copy_to(slice, start);
            }
            // SAFETY: both ranges lie in the lane's buffers, and the slice is not written again.
            unsafe { shared.link.upload(device + start as u64, slice.as_ptr(), slice.len()) }
        })
    }

    /// Once the kernels so far have run, fills each target from its offset, which rises, in `span`.
    pub(crate) fn receive(
        &mut self,
        span: Span<u8>,
        mut targets: Vec<(usize, &mut [u8])>,
    ) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        let stretch = |(offset, bytes): &mut (usize, &mut [u8])| {
            Some(Stretch { offset: *offset, start: bytes.as_mut_ptr(), len: bytes.len() })
        };
        if let Some(stretches) = self.direct(targets.iter_mut().map(stretch)) {
            let arrivals = self.queue_downloads(span, &stretches)?;
            return self.events[arrivals[arrivals.len() - 1]].synchronize();
        }
        let (deliveries, pinned) = (deliveries(targets), self.pinned(span));
        let stretch = |&Delivery { start, end, .. }: &_| Stretch {
            offset: start,
            start: pinned.wrapping_add(start),
            len: end - start,
        };
        let arrivals =
            self.queue_downloads(span, &deliveries.iter().map(stretch).collect::<Vec<_>>())?;
        let (events, pinned) = (&*self.events, pinned.expose_provenance());
        self.shared.cpu.feed(deliveries.into_iter().zip(arrivals), |(delivery, arrival)| {
            events[arrival].synchronize()?;
            for (at, part) in delivery.parts {
                let from = std::ptr::with_exposed_provenance(pinned + at);
                // SAFETY: these bytes lie in the span, and have arrived.
                part.copy_from_slice(unsafe { std::slice::from_raw_parts(from, part.len()) });
            }
            Ok(())
        })
    }

    /// Queues the download of each stretch after the kernels, and returns the event of its arrival.
    fn queue_downloads(&mut self, span: Span<u8>, stretches: &[Stretch]) -> Result<Vec<usize>> {
        let (shared, device) = (self.shared, self.device(span).address());
        let computed = self.mark(self.stream)?;
        let _turn = lock(&shared.turn);
        shared.link.wait_for(&self.events[computed])?;
        let before = self.mark(&shared.link)?;
        let mut arrivals = Vec::new();
        for &Stretch { offset, start, len } in stretches {
            assert!(offset + len <= span.len);
            // SAFETY: `receive` borrows the host's range, and waits before that is used again.
            unsafe { shared.link.download(start, device + offset as u64, len) }?;
            arrivals.push(self.mark(&shared.link)?);
            self.counts.downloaded_bytes += len as u64;
        }
        self.timed.push((None, [before, arrivals[arrivals.len() - 1]]));
        Ok(arrivals)
    }
}

//! Moving raw values between a caller's host memory and the device, on the third stream.
//!
//! The link is faster than one thread can copy, so several threads move slices between the caller's
//! memory and pinned memory while the copy engine moves others.

use super::{Batch, Pipeline, Span};
use crate::Error;
use crate::cpu::lock;
use crate::driver::{DeviceMemory, Event, PinnedMemory};
use amr_core::{Real, View};

/// Large enough to hide the cost of queuing a copy, small enough to start the first one soon.
const SLICE_BYTES: usize = 2 << 20;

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
    pub(crate) fn link_speeds(&self, bytes: usize, runs: usize) -> Result<[f64; 2], Error> {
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
    /// Queues the upload of `sources`, in rising order, to `span`. Later kernels wait for it.
    pub(crate) fn send(&mut self, span: Span<u8>, sources: &[Source<'_>]) -> Result<(), Error> {
        if sources.is_empty() {
            return Ok(());
        }
        let (shared, device) = (self.shared, self.device(span).address());
        // Taking turns staggers the lanes: one uploads while the other computes.
        let turn = lock(&shared.turn);
        let before = self.mark(&shared.link)?;
        let slices = self.host_mut(span).chunks_mut(SLICE_BYTES).zip((0..).step_by(SLICE_BYTES));
        shared.cpu.feed(slices, |(slice, start)| {
            let first = sources.partition_point(|source| source.offset + source.len <= start);
            let end = start + slice.len();
            for source in sources[first..].iter().take_while(|source| source.offset < end) {
                source.copy_to(slice, start);
            }
            // SAFETY: both ranges lie in the lane's buffers, and the slice is not written again.
            unsafe { shared.link.upload(device + start as u64, slice.as_ptr(), slice.len()) }
        })?;
        let after = self.mark(&shared.link)?;
        drop(turn);
        self.timed.push((None, [before, after]));
        self.counts.uploaded_bytes += span.len as u64;
        self.stream.wait_for(&self.events[after])
    }

    /// Once the kernels so far have run, fills each target from its offset, which rises, in `span`.
    pub(crate) fn receive(
        &mut self,
        span: Span<u8>,
        targets: Vec<(usize, &mut [u8])>,
    ) -> Result<(), Error> {
        let deliveries = deliveries(targets);
        if deliveries.is_empty() {
            return Ok(());
        }
        let (shared, device, pinned) =
            (self.shared, self.device(span).address(), self.pinned(span));
        let computed = self.mark(self.stream)?;
        let turn = lock(&shared.turn);
        shared.link.wait_for(&self.events[computed])?;
        let before = self.mark(&shared.link)?;
        let mut arrivals = Vec::new();
        for &Delivery { start, end, .. } in &deliveries {
            assert!(end <= span.len);
            // SAFETY: both ranges lie in the lane's buffers, and the host waits before it reads.
            unsafe { shared.link.download(pinned.add(start), device + start as u64, end - start) }?;
            arrivals.push(self.mark(&shared.link)?);
            self.counts.downloaded_bytes += (end - start) as u64;
        }
        self.timed.push((None, [before, arrivals[arrivals.len() - 1]]));
        drop(turn);
        let (events, pinned) = (&*self.events, pinned.expose_provenance());
        shared.cpu.feed(deliveries.into_iter().zip(arrivals), |(delivery, arrival)| {
            events[arrival].synchronize()?;
            for (at, part) in delivery.parts {
                let from = std::ptr::with_exposed_provenance(pinned + at);
                // SAFETY: these bytes lie in the span, and have arrived.
                part.copy_from_slice(unsafe { std::slice::from_raw_parts(from, part.len()) });
            }
            Ok(())
        })
    }
}

//! Moving raw values between a caller's host memory and the device, on the third stream.
//!
//! The link is faster than one thread can copy, so several threads move slices between the caller's
//! memory and pinned memory while the copy engine moves others. If the caller's memory is itself
//! pinned, the copy engine reaches it directly.

use super::arena::Span;
use super::batch::Batch;
use super::timeline::Activity;
use crate::driver::pointers::Pointers;
use crate::error::Result;
use crate::lock::lock;
use amric_core::{Real, View};

/// Large enough to hide the cost of queuing a copy, small enough to start the first one soon.
const SLICE_BYTES: usize = 2 << 20;
/// Below this mean size, direct copies cost more to queue than they save.
const DIRECT_BYTES: usize = 256 << 10;

/// A box's bytes on the host, and where they go in a mirrored array.
pub(crate) struct HostBox<'a> {
    offset: usize,
    len: usize,
    bytes: &'a [u8],
    /// The bytes in a row. A box without gaps counts as one row.
    row_len: usize,
    rows_per_plane: usize,
    row_stride: usize,
    plane_stride: usize,
}

impl<'a> HostBox<'a> {
    pub(crate) fn new<T: Real>(view: &View<'a, T>, offset: usize) -> Self {
        let ([nx, ny, _], size) = (view.region.shape(), size_of::<T>());
        let len = view.region.cells() * size;
        Self {
            offset,
            len,
            bytes: bytemuck::cast_slice(view.values),
            row_len: if view.as_dense().is_some() { len } else { nx * size },
            rows_per_plane: ny,
            row_stride: view.row_stride * size,
            plane_stride: view.plane_stride * size,
        }
    }

    fn as_stretch(&self) -> Option<Stretch> {
        let &Self { offset, len, bytes, row_len, .. } = self;
        (row_len == len).then_some(Stretch { offset, start: bytes.as_ptr().cast_mut(), len })
    }

    /// Copies what belongs in `slice`, which starts at `start` in the mirrored array.
    fn copy_to(&self, slice: &mut [u8], start: usize) {
        let mut at = start.max(self.offset);
        let end = (start + slice.len()).min(self.offset + self.len);
        while at < end {
            let (row, x) = ((at - self.offset) / self.row_len, (at - self.offset) % self.row_len);
            let (z, y) = (row / self.rows_per_plane, row % self.rows_per_plane);
            let from = z * self.plane_stride + y * self.row_stride + x;
            let len = (self.row_len - x).min(end - at);
            slice[at - start..][..len].copy_from_slice(&self.bytes[from..][..len]);
            at += len;
        }
    }
}

/// Host memory that is to be filled from `offset` in a mirrored array.
pub(crate) struct HostTarget<'a> {
    pub(crate) offset: usize,
    pub(crate) bytes: &'a mut [u8],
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
    parts: Vec<HostTarget<'a>>,
}

fn deliveries(targets: Vec<HostTarget<'_>>) -> Vec<Delivery<'_>> {
    let mut all: Vec<Delivery<'_>> = Vec::new();
    for HostTarget { offset, bytes } in targets {
        for (at, part) in (offset..).step_by(SLICE_BYTES).zip(bytes.chunks_mut(SLICE_BYTES)) {
            let end = at + part.len();
            match all.last_mut().filter(|last| end - last.start <= SLICE_BYTES) {
                Some(last) => {
                    last.end = end;
                    last.parts.push(HostTarget { offset: at, bytes: part });
                }
                None => all.push(Delivery {
                    start: at,
                    end,
                    parts: vec![HostTarget { offset: at, bytes: part }],
                }),
            }
        }
    }
    all
}

impl Batch<'_> {
    /// Joins adjacent stretches. Gives nothing unless they are all pinned, and long enough.
    fn direct(&self, stretches: impl Iterator<Item = Option<Stretch>>) -> Option<Vec<Stretch>> {
        let (mut pointers, mut joined) =
            (Pointers::new(&self.device.context), Vec::<Stretch>::new());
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

    /// Queues the upload of `boxes`, in rising order, to `span`. Later kernels wait for it.
    pub(crate) fn send(&mut self, span: Span<u8>, boxes: &[HostBox<'_>]) -> Result<()> {
        if boxes.is_empty() {
            return Ok(());
        }
        let (device, base) = (self.device, self.device(span).address());
        let direct = self.direct(boxes.iter().map(HostBox::as_stretch));
        // Taking turns staggers the slots: one uploads while the other computes.
        let turn = lock(&device.turn);
        self.stopwatch.start(&device.link)?;
        match direct {
            Some(stretches) => stretches.iter().try_for_each(|&Stretch { offset, start, len }| {
                // SAFETY: the boxes are borrowed until the pipeline has waited for this batch.
                unsafe { device.link.upload(base + offset as u64, start, len) }
            }),
            None => self.stage(span, boxes),
        }?;
        self.stopwatch.stop(&device.link, Activity::Transfer)?;
        let arrived = self.mark(&device.link)?;
        drop(turn);
        self.counts.uploaded_bytes += span.len as u64;
        self.queue()?.wait_for(&self.events[arrived])
    }

    fn stage(&mut self, span: Span<u8>, boxes: &[HostBox<'_>]) -> Result<()> {
        let (device, base) = (self.device, self.device(span).address());
        let slices = self.host_mut(span).chunks_mut(SLICE_BYTES).zip((0..).step_by(SLICE_BYTES));
        device.cpu.feed(slices, |(slice, start)| {
            let first = boxes.partition_point(|held| held.offset + held.len <= start);
            let end = start + slice.len();
            for held in boxes[first..].iter().take_while(|held| held.offset < end) {
                held.copy_to(slice, start);
            }
            // SAFETY: both ranges lie in the slot's buffers, and the slice is not written again.
            unsafe { device.link.upload(base + start as u64, slice.as_ptr(), slice.len()) }
        })
    }

    /// Waits for all work so far, and fills the targets, whose offsets rise, from `span`.
    pub(crate) fn receive(&mut self, span: Span<u8>, targets: Vec<HostTarget<'_>>) -> Result<()> {
        if targets.is_empty() {
            return self.wait();
        }
        self.deliver(span, targets)?;
        // The values left after all other work, so their arrival is the only wait.
        self.note_idle();
        Ok(())
    }

    fn deliver(&mut self, span: Span<u8>, mut targets: Vec<HostTarget<'_>>) -> Result<()> {
        let stretch = |HostTarget { offset, bytes }: &mut HostTarget<'_>| {
            Some(Stretch { offset: *offset, start: bytes.as_mut_ptr(), len: bytes.len() })
        };
        if let Some(stretches) = self.direct(targets.iter_mut().map(stretch)) {
            let arrivals = self.queue_downloads(span, &stretches)?;
            return self.events[arrivals[arrivals.len() - 1]].synchronize();
        }
        let (deliveries, pinned) = (deliveries(targets), self.arena.pinned(span));
        let stretch = |&Delivery { start, end, .. }: &_| Stretch {
            offset: start,
            start: pinned.wrapping_add(start),
            len: end - start,
        };
        let arrivals =
            self.queue_downloads(span, &deliveries.iter().map(stretch).collect::<Vec<_>>())?;
        let (events, pinned) = (&*self.events, pinned.expose_provenance());
        self.device.cpu.feed(deliveries.into_iter().zip(arrivals), |(delivery, arrival)| {
            events[arrival].synchronize()?;
            for HostTarget { offset: at, bytes: part } in delivery.parts {
                let from = std::ptr::with_exposed_provenance(pinned + at);
                // SAFETY: these bytes lie in the span, and have arrived.
                part.copy_from_slice(unsafe { std::slice::from_raw_parts(from, part.len()) });
            }
            Ok(())
        })
    }

    /// Queues the download of each stretch after the kernels, and returns the event of its arrival.
    fn queue_downloads(&mut self, span: Span<u8>, stretches: &[Stretch]) -> Result<Vec<usize>> {
        let (device, base) = (self.device, self.device(span).address());
        let stream = self.queue()?;
        let computed = self.mark(stream)?;
        let _turn = lock(&device.turn);
        device.link.wait_for(&self.events[computed])?;
        self.stopwatch.start(&device.link)?;
        let mut arrivals = Vec::new();
        for &Stretch { offset, start, len } in stretches {
            assert!(offset + len <= span.len);
            // SAFETY: `receive` borrows the host's range, and waits before that is used again.
            unsafe { device.link.download(start, base + offset as u64, len) }?;
            arrivals.push(self.mark(&device.link)?);
            self.counts.downloaded_bytes += len as u64;
        }
        self.stopwatch.stop(&device.link, Activity::Transfer)?;
        Ok(arrivals)
    }
}

//! The chunks that were decoded last, for readers that come back to them.
//!
//! Threads share a cache. Its locks guard only its lists, so different chunks are decoded at the
//! same time, and a thread that wants a chunk which another is decoding waits for that one alone.

use super::buffer::Buffer;
use super::contents::Contents;
use super::guard::lock;
use crate::error::Result;
use amric_archive::format::{Job, Part};
use amric_core::{IndexBox, Real, View, with_real};
use amric_kernels::{Decoder, Header};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

/// A chunk counts as at least this large, which keeps the list short enough to search.
const LEAST_BYTES: usize = 1 << 17;
/// Decoders and buffers that wait for the next chunk, so that it meets no fresh pages.
const MOST_SPARES: usize = 4;

/// A decoded chunk. Its dropped cells hold 0.
pub struct Loaded {
    header: Header,
    /// Where each piece's values start.
    starts: Vec<usize>,
    values: Buffer,
}

impl Loaded {
    /// The values of a piece. `T` is the level's precision.
    pub fn view<T: Real>(&self, piece: usize) -> View<'_, T> {
        View::dense(self.header.layout.boxes()[piece], &self.values.values()[self.starts[piece]..])
    }

    /// The dropped cells of a piece that lie in `region`.
    pub fn dropped_in(&self, piece: usize, region: IndexBox) -> impl Iterator<Item = IndexBox> {
        let all = if self.header.dropped { &self.header.layout.covered()[piece][..] } else { &[] };
        all.iter().filter_map(move |cells| cells.intersect(&region))
    }

    fn clear_dropped<T: Real>(&mut self) {
        for (piece, region) in self.header.layout.boxes().iter().enumerate() {
            for cells in self.dropped_in(piece, *region).collect::<Vec<_>>() {
                let values = &mut self.values.values_mut::<T>()[self.starts[piece]..];
                for first in cells.rows() {
                    values[region.offset(first)..][..cells.shape()[0]].fill(T::default());
                }
            }
        }
    }
}

/// A chunk that is decoded, or being decoded.
type Slot = Arc<OnceLock<Result<Arc<Loaded>>>>;

struct Entry {
    part: Part,
    bytes: usize,
    slot: Slot,
}

struct Spares<T>(Mutex<Vec<T>>);

impl<T: Default> Spares<T> {
    fn take(&self) -> T {
        lock(&self.0).pop().unwrap_or_default()
    }

    fn put(&self, spare: T) {
        let mut all = lock(&self.0);
        if all.len() < MOST_SPARES {
            all.push(spare);
        }
    }
}

/// Decoded chunks of one archive.
pub struct ChunkCache {
    capacity: usize,
    /// The most recently used first.
    entries: Mutex<VecDeque<Entry>>,
    decoders: Spares<Decoder>,
    buffers: Spares<Buffer>,
}

impl ChunkCache {
    /// A cache of this many bytes. The last chunk is kept however large it is.
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            entries: Mutex::default(),
            decoders: Spares(Mutex::default()),
            buffers: Spares(Mutex::default()),
        }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// A chunk, which is kept for later.
    pub fn get(&self, contents: &Contents, job: Job) -> Result<Arc<Loaded>> {
        let (part, index) = (contents.part(job), &contents.index);
        let slot = self.slot(part, index.plan.raw_bytes(&index.hierarchy, job));
        let loaded = slot.get_or_init(|| self.load(contents, job)).clone();
        if loaded.is_err() {
            // The disk may do better next time.
            lock(&self.entries).retain(|entry| entry.part != part);
        }
        loaded
    }

    /// A chunk that nobody is expected to come back to, and that therefore displaces no other.
    /// [`release`](Self::release) it afterwards.
    pub fn get_once(&self, contents: &Contents, job: Job) -> Result<Arc<Loaded>> {
        let part = contents.part(job);
        let is_kept = lock(&self.entries).iter().any(|entry| entry.part == part);
        if is_kept { self.get(contents, job) } else { self.load(contents, job) }
    }

    /// Takes a chunk's memory for the next one, unless the chunk is still in use.
    pub fn release(&self, loaded: Arc<Loaded>) {
        if let Some(loaded) = Arc::into_inner(loaded) {
            self.buffers.put(loaded.values);
        }
    }

    /// Puts a part at the front of the list, and makes room for it if it is new.
    fn slot(&self, part: Part, bytes: usize) -> Slot {
        let mut entries = lock(&self.entries);
        let place = entries.iter().position(|entry| entry.part == part);
        let entry = place.and_then(|place| entries.remove(place)).unwrap_or_else(|| {
            let bytes = bytes.max(LEAST_BYTES);
            let mut total = bytes + entries.iter().map(|entry| entry.bytes).sum::<usize>();
            while total > self.capacity
                && let Some(oldest) = entries.pop_back()
            {
                total -= oldest.bytes;
                if let Some(Ok(loaded)) =
                    Arc::into_inner(oldest.slot).and_then(OnceLock::into_inner)
                {
                    self.release(loaded);
                }
            }
            Entry { part, bytes, slot: Slot::default() }
        });
        let slot = entry.slot.clone();
        entries.push_front(entry);
        slot
    }

    fn load(&self, contents: &Contents, job: Job) -> Result<Arc<Loaded>> {
        let (plan, chunk) = (&contents.index.plan, contents.chunk(job)?);
        let precision = contents.index.hierarchy.levels[job.level].precision;
        let (mut decoder, mut values) = (self.decoders.take(), self.buffers.take());
        values.resize_for(plan.values(job), precision);
        let sizes = plan.pieces(job).iter().map(|piece| piece.region.cells());
        let starts = sizes.scan(0, |end, size| Some(std::mem::replace(end, *end + size))).collect();
        with_real!(precision, T => {
            let header = contents.accept(job, decoder.decode(&chunk, values.values_mut::<T>()))?;
            self.decoders.put(decoder);
            let mut loaded = Loaded { header, starts, values };
            loaded.clear_dropped::<T>();
            Ok(loaded.into())
        })
    }
}

//! The chunks that were decoded last, for readers that come back to them.

use super::buffer::Buffer;
use super::contents::Contents;
use crate::error::Result;
use amric_archive::format::Job;
use amric_core::{IndexBox, Real, View, with_real};
use amric_kernels::{Decoder, Header};

/// A decoded chunk. Its dropped cells hold 0.
pub struct Loaded {
    job: Job,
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

/// Decoded chunks of one archive, the most recently used last.
pub struct ChunkCache {
    decoder: Decoder,
    chunks: Vec<Loaded>,
    capacity: usize,
}

impl ChunkCache {
    pub fn new(capacity: usize) -> Self {
        Self { decoder: Decoder::default(), chunks: Vec::new(), capacity }
    }

    pub fn get(&mut self, contents: &Contents, job: Job) -> Result<&Loaded> {
        let loaded = match self.chunks.iter().position(|loaded| loaded.job == job) {
            Some(place) => self.chunks.remove(place),
            None => self.load(contents, job)?,
        };
        self.chunks.push(loaded);
        Ok(&self.chunks[self.chunks.len() - 1])
    }

    fn load(&mut self, contents: &Contents, job: Job) -> Result<Loaded> {
        let full = self.chunks.len() >= self.capacity;
        let mut values = if full { self.chunks.remove(0).values } else { Buffer::default() };
        let (plan, chunk) = (&contents.index.plan, contents.chunk(job)?);
        let precision = contents.index.hierarchy.levels[job.level].precision;
        values.resize_for(plan.values(job), precision);
        let sizes = plan.pieces(job).iter().map(|piece| piece.region.cells());
        let starts = sizes.scan(0, |end, size| Some(std::mem::replace(end, *end + size))).collect();
        with_real!(precision, T => {
            let header = contents.accept(job, self.decoder.decode(&chunk, values.values_mut::<T>()))?;
            let mut loaded = Loaded { job, header, starts, values };
            loaded.clear_dropped::<T>();
            Ok(loaded)
        })
    }
}

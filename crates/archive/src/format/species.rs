//! What an archive holds of one species of particles, and the grids in each of its chunks.

use super::record::{Record, StoredBound, stored_bytes};
use super::section::{Parsed, Unreadable};
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{GridSpan, Species};

/// The most bytes of particles in a chunk of an archive: room above today's plan, and a limit on
/// memory.
const MAX_CHUNK_BYTES: u64 = 1 << 27;

/// One species of an archive.
#[derive(Clone, Debug, PartialEq)]
pub struct SpeciesIndex<B> {
    /// Its components and grids.
    pub species: Species,
    /// Whether each grid's particles come back in their order.
    pub order_kept: bool,
    /// A record for each column: those of the integers, then those of the reals.
    pub columns: Vec<Record<B>>,
    /// The particles of each chunk, all of one level. A grid's spans come in their order.
    pub chunks: Vec<Vec<GridSpan>>,
}

impl<B> SpeciesIndex<B> {
    /// The size of its chunks.
    pub fn stored_bytes(&self) -> u64 {
        stored_bytes(&self.columns)
    }
}

impl<B: StoredBound> SpeciesIndex<B> {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        self.species.write(out);
        out.push(self.order_kept.into());
        self.columns.iter().for_each(|column| column.write(out));
        out.put_varint(self.chunks.len() as u64);
        let mut last_grid = 0;
        for spans in &self.chunks {
            out.put_varint(spans[0].level as u64);
            out.put_varint(spans.len() as u64);
            for span in spans {
                let in_grid = self.species.levels[span.level].counts[span.grid];
                let ends_grid = span.first + span.count as u64 == in_grid;
                out.put_signed(span.grid as i64 - last_grid);
                out.put_varint(if ends_grid { 0 } else { span.count as u64 });
                last_grid = span.grid as i64;
            }
        }
    }

    /// Reads all of `input`.
    pub(super) fn read(mut input: Reader<'_>, version: u64) -> Result<Self, Unreadable> {
        let species = Species::read(&mut input)?;
        let order_kept = input.at_most(1)? == 1;
        let columns = 0..species.integer_columns() + species.real_columns();
        let columns = columns.map(|_| Record::read(&mut input, version));
        let columns = columns.collect::<Result<_, _>>()?;
        let chunks = read_chunks(&mut input, &species)?;
        input.finish()?;
        Ok(Self { species, order_kept, columns, chunks })
    }
}

fn read_chunks(input: &mut Reader<'_>, species: &Species) -> Parsed<Vec<Vec<GridSpan>>> {
    const MISFIT: Malformed = Malformed("its chunks do not hold each particle once");
    let mut missing: Vec<_> = species.levels.iter().map(|level| level.counts.clone()).collect();
    let mut chunks = Vec::new();
    let mut grid = 0usize;
    for _ in 0..input.count()? {
        let level = input.at_most(species.levels.len() - 1)?;
        let mut spans = Vec::new();
        for _ in 0..input.count()? {
            grid = grid.checked_add_signed(input.signed()? as isize).ok_or(MISFIT)?;
            let left = missing[level].get_mut(grid).filter(|left| **left > 0).ok_or(MISFIT)?;
            let first = species.levels[level].counts[grid] - *left;
            let count = match input.at_most(*left as usize)? {
                0 => *left as usize,
                some => some,
            };
            *left -= count as u64;
            spans.push(GridSpan { level, grid, first, count });
        }
        let particles = spans.iter().map(|span| span.count as u64).sum();
        if !(1..=MAX_CHUNK_BYTES).contains(&species.bytes_of(particles)) {
            return Err(Malformed("a chunk is empty or beyond the limit"));
        }
        chunks.push(spans);
    }
    if missing.iter().flatten().all(|&left| left == 0) { Ok(chunks) } else { Err(MISFIT) }
}

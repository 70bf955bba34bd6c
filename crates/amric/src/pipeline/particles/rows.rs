//! Where particles come from, and how they are cut into chunks.
//!
//! The *rows* of some spans are their bytes as a particle file has them: for each span the rows of
//! its integers, and then those of its reals.

use crate::error::Result;
use amric_core::{GridSpan, Identity, Species};
use amric_particles::{Layout, MAX_RUNS};

/// The particles of one species: a folder, or a simulation's memory.
pub trait ParticleSource: Sync {
    fn species(&self) -> &Species;

    /// Fills `rows` with those of `spans`.
    fn read(&self, spans: &[GridSpan], rows: &mut [u8]) -> Result<()>;
}

/// Replaces `rows` with those of `spans`.
pub fn read_rows(
    source: &dyn ParticleSource,
    spans: &[GridSpan],
    rows: &mut Vec<u8>,
) -> Result<()> {
    rows.resize(spans_bytes(source.species(), spans), 0);
    source.read(spans, rows)
}

/// What the codec needs to know of a species' rows.
pub fn layout(species: &Species) -> Layout {
    Layout {
        ints: species.integer_columns(),
        reals: species.real_columns(),
        dims: species.dims,
        precision: species.precision,
        packed_ids: species.identity == Identity::Packed,
    }
}

/// The number of particles in each span.
pub fn runs(spans: &[GridSpan]) -> Vec<usize> {
    spans.iter().map(|span| span.count).collect()
}

/// The size of the rows of `spans`.
pub fn spans_bytes(species: &Species, spans: &[GridSpan]) -> usize {
    species.bytes_of(spans.iter().map(|span| span.count as u64).sum()) as usize
}

/// The chunks of a species whose grids are all at hand. A grid is cut, into equal spans, only if it
/// is larger than a chunk: the codec finds a particle's neighbours best in a whole one.
pub fn plan_particles(species: &Species) -> Vec<Vec<GridSpan>> {
    let room = layout(species).max_particles();
    let mut chunks: Vec<Vec<GridSpan>> = Vec::new();
    for (level, grids) in species.levels.iter().enumerate() {
        // A chunk holds one level.
        let mut free = 0;
        for (grid, &total) in grids.counts.iter().enumerate().filter(|(_, total)| **total > 0) {
            let length = total.div_ceil(total.div_ceil(room as u64));
            for first in (0..total).step_by(length as usize) {
                let count = length.min(total - first) as usize;
                let span = GridSpan { level, grid, first, count };
                match chunks.last_mut().filter(|spans| count <= free && spans.len() < MAX_RUNS) {
                    Some(spans) => spans.push(span),
                    None => {
                        chunks.push(vec![span]);
                        free = room;
                    }
                }
                free -= count;
            }
        }
    }
    chunks
}

#[cfg(test)]
mod tests {
    use super::*;
    use amric_core::{Precision, SpeciesLevel};

    #[test]
    fn a_huge_grid_is_split_and_small_ones_share_a_chunk() {
        let level = |counts: &[u64]| SpeciesLevel { counts: counts.into(), boxes: Vec::new() };
        let species = Species {
            name: "DM".into(),
            dims: 3,
            precision: Precision::F64,
            identity: Identity::Plain,
            reals: vec!["mass".into()],
            integers: Vec::new(),
            next_id: 1,
            levels: vec![level(&[5, 0, 7]), level(&[100_000_000])],
        };
        let chunks = plan_particles(&species);
        assert_eq!(runs(&chunks[0]), [5, 7]);
        let mut next = 0;
        for spans in &chunks[1..] {
            let [span] = spans[..] else { panic!("{spans:?}") };
            assert!(span.count <= layout(&species).max_particles());
            assert_eq!((span.level, span.first), (1, next));
            next += span.count as u64;
        }
        assert_eq!(next, 100_000_000);
    }
}

//! Which rank has which particles, and the chunks that follow from that.

use crate::error::{Error, Result};
use crate::pipeline::plan_particles;
use crate::ranks::Ranks;
use crate::source::{SharedSpecies, SpeciesInMemory};
use amric_core::{GridSpan, Species, SpeciesLevel};

/// A species whose ranks know of each other's particles.
pub struct Dealt<'a> {
    pub source: SharedSpecies<'a>,
    /// The particles of each chunk, which are all one rank's.
    pub chunks: Vec<Vec<GridSpan>>,
    /// The chunks of this rank.
    pub own: Vec<usize>,
}

/// Collective: tells all ranks how many particles each grid has.
pub fn deal<'a>(ranks: &Ranks, own: &'a SpeciesInMemory<'a>) -> Result<Dealt<'a>> {
    let grids = ranks.gather(&own.own_grids())?;
    let next_ids = ranks.gather(&[[own.species.next_id as u64]])?;
    let mut species = own.species.clone();
    species.next_id = next_ids.iter().map(|(_, [id])| *id as i64).max().unwrap_or(1);
    // All ranks look at the same records, so they fail alike with no further message.
    let mistake = |why: &str| Error::usage(format!("species {:?}: {why}", own.species.name));
    for &(_, [level, grid, count]) in &grids {
        let counted = &mut species.levels[level as usize].counts[grid as usize];
        if std::mem::replace(counted, count) > 0 {
            return Err(mistake(&format!("two ranks give grid {grid} of level {level}")));
        }
    }
    species.validate().map_err(|why| mistake(&why.0))?;

    let mut dealt =
        Dealt { source: SharedSpecies { species, own }, chunks: Vec::new(), own: Vec::new() };
    let blank = Species { levels: Vec::new(), ..own.species.clone() };
    for group in
        grids.chunk_by(|(a, [level_a, ..]), (b, [level_b, ..])| (a, level_a) == (b, level_b))
    {
        let first = dealt.chunks.len();
        dealt.chunks.extend(chunks_of(&blank, group));
        if group[0].0 == ranks.rank() {
            dealt.own.extend(first..dealt.chunks.len());
        }
    }
    Ok(dealt)
}

/// The chunks of some grids of one level, planned as if the species had no others.
fn chunks_of(blank: &Species, grids: &[(usize, [u64; 3])]) -> Vec<Vec<GridSpan>> {
    let counts = grids.iter().map(|&(_, [.., count])| count).collect();
    let levels = vec![SpeciesLevel { counts, boxes: Vec::new() }];
    let mut chunks = plan_particles(&Species { levels, ..blank.clone() });
    for span in chunks.iter_mut().flatten() {
        let (_, [level, grid, _]) = grids[span.grid];
        span.level = level as usize;
        span.grid = grid as usize;
    }
    chunks
}

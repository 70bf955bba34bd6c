//! The quantization step of each tile.
//!
//! An error in a coefficient adds that much of its basis function to the values. The bases are
//! nearly orthogonal, so the bits are best spent if all these errors have the same norm: each step
//! is the chunk's, divided by the norm of its basis function.

use super::coverage::SHARES;
use super::grid::Grid;
use super::shape::{MAX_TILES, count};
use crate::points::Lattice;
use crate::rms::Steps;

/// The step of each tile of a block, in units of the lattice.
pub type TileSteps = [f32; MAX_TILES];

/// What a level multiplies the norm by, along one axis: for a coarse cell, and for a detail. They are
/// near those of an endless line, and were moved for the best ratio on boxes with ends.
const FINEST_GAINS: [f64; 2] = [1.3, 0.82];
const GAINS: [f64; 2] = [1.4, 0.75];

/// The steps of all blocks. `shares` counts only if the two steps differ.
pub fn tile_steps(grid: &Grid, lattice: &Lattice, steps: Steps, shares: &[u8]) -> Vec<TileSteps> {
    let bound = f64::from(lattice.slack) + 0.5;
    let [uncovered, covered] = [steps.uncovered, steps.covered].map(|step| {
        let step = f64::from(step) * bound;
        1.0 / (step * step)
    });
    let fractions =
        covered_fractions(grid, if steps.uncovered == steps.covered { &[] } else { shares });
    let mut all = Vec::with_capacity(grid.blocks.len());
    let mut coarse_norm = 1.0;
    for (number, level) in grid.levels.iter().enumerate() {
        let gains = if number == 0 { FINEST_GAINS } else { GAINS };
        let mut norms = [coarse_norm; MAX_TILES];
        for (k, _) in grid.shape().axes().enumerate().filter(|&(_, axis)| level.extent[axis] > 1) {
            norms.iter_mut().enumerate().for_each(|(tile, norm)| *norm *= gains[tile >> k & 1]);
        }
        coarse_norm = norms[0];
        let per_norm = norms.map(|norm| 1.0 / norm);
        all.extend(fractions[level.blocks.clone()].iter().map(|fraction| {
            // A squared error weighs one over the square of its cell's step. This is the mean weight.
            let step = 1.0 / ((1.0 - fraction) * uncovered + fraction * covered).sqrt();
            per_norm.map(|per_norm| ((step * per_norm) as f32).max(1.0))
        }));
    }
    all
}

/// The covered fraction of each block: the mean share of the cells of level 0 below it.
fn covered_fractions(grid: &Grid, shares: &[u8]) -> Vec<f64> {
    #[derive(Clone, Copy, Default)]
    struct Tally {
        covered: u64,
        all: u64,
    }
    let mut tallies = vec![Tally::default(); grid.blocks.len()];
    for (i, block) in grid.blocks.iter().enumerate() {
        if let Some(&share) = shares.get(i) {
            let cells = u64::from(count(&block.cells));
            tallies[i] =
                Tally { covered: cells * u64::from(share), all: cells * u64::from(SHARES) };
        }
        let own = tallies[i];
        if let Some(parent) = tallies.get_mut(block.parent as usize) {
            parent.covered += own.covered;
            parent.all += own.all;
        }
    }
    tallies.iter().map(|tally| tally.covered as f64 / tally.all.max(1) as f64).collect()
}

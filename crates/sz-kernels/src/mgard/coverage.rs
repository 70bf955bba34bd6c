//! How much of each block a finer level covers.

use super::grid::Grid;
use super::shape::{CellSet, count};
use crate::layout::Layout;

/// A block's covered share is counted in this many parts.
pub const SHARES: u8 = 8;

/// The covered cells of the blocks of level 0 that have a finite value.
pub fn covered_cells(grid: &Grid, coverage: Option<&Layout>) -> Vec<CellSet> {
    let mut sets = vec![CellSet::default(); grid.finest().len()];
    let Some(layout) = coverage else { return sets };
    let boxes = layout.boxes().iter().zip(&grid.placement.boxes);
    for ((region, placed), parts) in boxes.zip(layout.covered()) {
        for part in parts {
            let from = std::array::from_fn(|axis| (part.lo[axis] - region.lo[axis]) as usize);
            grid.placement.mark(placed, from, part.shape(), &mut sets);
        }
    }
    for (set, block) in sets.iter_mut().zip(grid.finest()) {
        set.iter_mut().zip(block.cells).for_each(|(word, cells)| *word &= cells);
    }
    sets
}

/// The share of each block of level 0 that is `covered`, rounded up.
pub fn shares(grid: &Grid, covered: &[CellSet]) -> Vec<u8> {
    let blocks = grid.finest().iter().zip(covered);
    let share = |part: u32, whole: u32| (part * u32::from(SHARES)).div_ceil(whole.max(1)) as u8;
    blocks.map(|(block, covered)| share(count(covered), count(&block.cells))).collect()
}

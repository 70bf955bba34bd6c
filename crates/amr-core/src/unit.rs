//! The size of a level's unit blocks, the cubes into which the AMRIC paper truncates its boxes.

use crate::{Hierarchy, IndexBox};

/// The sides to choose from, best first.
const SIDES: [usize; 5] = [64, 32, 16, 8, 4];

/// At most one cell in this many may be left outside the whole blocks.
const LEFTOVER_SHARE: f64 = 8.0;

/// The largest side whose blocks nearly fill what is stored of a level: its boxes, less the cells
/// under the next level if those are `dropped`.
pub fn unit_side(hierarchy: &Hierarchy, level: usize, dropped: bool) -> usize {
    let this = &hierarchy.levels[level];
    let holes: Vec<IndexBox> = match hierarchy.averaging_ratio(level).filter(|_| dropped) {
        Some(ratio) => hierarchy.levels[level + 1].boxes.iter().map(|b| b.coarsen(ratio)).collect(),
        None => Vec::new(),
    };
    let leftover = |side: usize| -> f64 {
        let whole = |b: IndexBox| -> usize {
            b.shape()[..hierarchy.dims].iter().map(|n| n - n % side).product()
        };
        let block = std::array::from_fn(|a| if a < hierarchy.dims { side as i64 } else { 1 });
        let rims = (0..this.boxes.len()).map(|b| this.stored_box(b)).map(|b| b.cells() - whole(b));
        let spoilt = holes.iter().map(|b| b.coarsen(block).refine(block).cells() - b.cells());
        rims.chain(spoilt).map(|cells| cells as f64).sum()
    };
    let allowed = this.stored_cells() as f64 / LEFTOVER_SHARE;
    SIDES.into_iter().find(|&side| leftover(side) <= allowed).unwrap_or(SIDES[SIDES.len() - 1])
}

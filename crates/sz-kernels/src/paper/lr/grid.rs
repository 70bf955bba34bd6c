//! The cells of four unit blocks side by side, and the Lorenzo predictor that walks them.

use crate::paper::blocks::tiles;
use crate::paper::quantizer::LANES;
use crate::paper::transfer::Lanes;
use crate::paper::transfer::Strides;
use amric_core::IndexBox;
use fearless_simd::{f64x4, prelude::*};

/// Four unit blocks of one shape. One more layer of cells before them on each axis holds a constant,
/// which turns Lorenzo on a face, an edge or the corner into that of fewer dimensions.
#[derive(Default)]
pub struct PaddedBlocks {
    /// Original values until they are predicted, and restored ones after.
    pub cells: Vec<Lanes>,
    shape: [usize; 3],
    row: usize,
    layer: usize,
}

/// A small block: the cells that share one choice of predictor.
pub struct SmallBlock {
    /// Cells along x, y and z.
    pub shape: [usize; 3],
    /// The place of its first cell in the grid.
    first: usize,
    strides: Strides,
}

impl PaddedBlocks {
    pub fn reset(&mut self, shape: [usize; 3], outside: f64) {
        self.shape = shape;
        self.row = shape[0] + 1;
        self.layer = self.row * (shape[1] + 1);
        self.cells.clear();
        self.cells.resize(self.layer * (shape[2] + 1), [outside; LANES]);
    }

    /// The buffer from the unit blocks' first cell on, and its strides.
    pub fn inside(&mut self) -> (&mut [Lanes], Strides) {
        (&mut self.cells[1 + self.row + self.layer..], [self.row, self.layer])
    }

    /// The small blocks of a unit block, in the order of prediction.
    pub fn small_blocks(&self, side: usize) -> Vec<SmallBlock> {
        let small = |tile: IndexBox| {
            let [x, y, z] = tile.lo.map(|index| index as usize);
            let strides = [self.row, self.layer];
            SmallBlock { shape: tile.shape(), first: x + y * self.row + z * self.layer, strides }
        };
        tiles(IndexBox::with_shape([1; 3], self.shape), side).map(small).collect()
    }

    /// Visits a small block's cells, x fastest. `restore` gets a cell's number in that order, its
    /// position in the small block and its Lorenzo prediction, and gives the value to keep for it.
    #[inline(always)]
    pub fn sweep<S: Simd>(
        &mut self,
        simd: S,
        small: &SmallBlock,
        mut restore: impl FnMut(usize, [usize; 3], f64x4<S>) -> f64x4<S>,
    ) {
        let [nx, ny, nz] = small.shape;
        let mut number = 0;
        for z in 0..nz {
            for y in 0..ny {
                // Each of these lines starts one cell before the small block.
                let at = small.place([0, y, z]) - 1;
                let (before, line) = self.cells.split_at_mut(at);
                let line = &mut line[..=nx];
                let below = &before[at - self.row..][..=nx];
                let behind = &before[at - self.layer..][..=nx];
                let diagonal = &before[at - self.row - self.layer..][..=nx];
                let mut left = f64x4::load_array(simd, line[0]);
                let mut left_across = across(simd, below[0], behind[0], diagonal[0]);
                for x in 0..nx {
                    let here = across(simd, below[x + 1], behind[x + 1], diagonal[x + 1]);
                    left = restore(number, [x, y, z], left + (here - left_across));
                    line[x + 1] = left.to_array();
                    left_across = here;
                    number += 1;
                }
            }
        }
    }
}

/// Lorenzo over y and z alone. That over all three axes adds its miss at the cell to the left.
#[inline(always)]
fn across<S: Simd>(simd: S, below: Lanes, behind: Lanes, diagonal: Lanes) -> f64x4<S> {
    f64x4::load_array(simd, below)
        + (f64x4::load_array(simd, behind) - f64x4::load_array(simd, diagonal))
}

impl SmallBlock {
    /// The number of cells.
    #[inline(always)]
    pub fn cells(&self) -> usize {
        self.shape[0] * self.shape[1] * self.shape[2]
    }

    /// Where the cell at this position lies in the grid.
    #[inline(always)]
    pub fn place(&self, [x, y, z]: [usize; 3]) -> usize {
        self.first + x + y * self.strides[0] + z * self.strides[1]
    }
}

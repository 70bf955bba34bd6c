//! Where the boxes lie among the blocks of the finest level.

use super::shape::{CellSet, Shape, insert};
use amric_core::IndexBox;
use std::array::from_fn;
use std::ops::Range;

/// Boxes that are set apart start on multiples of this.
const SPACING: usize = 16;

/// A box in the space that the blocks tile.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    /// Its first cell.
    pub start: [usize; 3],
    /// Its sides.
    pub sides: [usize; 3],
    /// The number of blocks that it touches along each axis.
    pub blocks: [usize; 3],
    /// Where those blocks start in [`Placement::slots`].
    pub first_slot: usize,
}

/// The lines of one box that lie in one plane of one block.
#[derive(Clone, Copy)]
pub struct Patch {
    /// Its first cell, counted from the box's.
    pub at: [usize; 3],
    /// The cells in each line.
    pub width: usize,
    /// The number of lines.
    pub lines: usize,
    /// The block.
    pub block: usize,
    /// The natural number of its first cell in the block.
    pub cell: usize,
}

/// The boxes, and the blocks that hold their cells.
#[derive(Clone, Debug)]
pub struct Placement {
    /// The shape of every block.
    pub shape: Shape,
    /// The extent of the space.
    pub extent: [usize; 3],
    /// The boxes, in the order of their values.
    pub boxes: Vec<Placed>,
    /// For each box in turn, the blocks that it touches, x fastest.
    pub slots: Vec<u32>,
    /// The position of each block, sorted by z, then y, then x.
    pub positions: Vec<[usize; 3]>,
}

/// The order of blocks.
fn sort_key(&[x, y, z]: &[usize; 3]) -> [usize; 3] {
    [z, y, x]
}

/// The distinct positions in order, and the index among them of each one given.
pub fn number_blocks(given: &[[usize; 3]]) -> (Vec<[usize; 3]>, Vec<u32>) {
    let mut order: Vec<u32> = (0..given.len() as u32).collect();
    order.sort_by_key(|&i| sort_key(&given[i as usize]));
    let (mut positions, mut numbers) = (Vec::new(), vec![0; given.len()]);
    for i in order {
        if positions.last() != Some(&given[i as usize]) {
            positions.push(given[i as usize]);
        }
        numbers[i as usize] = positions.len() as u32 - 1;
    }
    (positions, numbers)
}

impl Placement {
    /// The boxes as they lie, so that the transform crosses the faces that they share.
    pub fn joined(boxes: &[IndexBox]) -> Self {
        let hull = boxes.iter().fold(boxes[0], |hull, region| hull.hull(region));
        Self::new(boxes, |region| from_fn(|axis| (region.lo[axis] - hull.lo[axis]) as usize))
    }

    /// The boxes in a row, with gaps between them. This serves boxes that overlap or lie far apart.
    pub fn apart(boxes: &[IndexBox]) -> Self {
        let is_long = |&axis: &usize| boxes.iter().any(|region| region.shape()[axis] > 1);
        let axis = (0..3).find(is_long).unwrap_or(0);
        let mut next = [0; 3];
        Self::new(boxes, |region| {
            let start = next;
            next[axis] += (region.shape()[axis] + 1).next_multiple_of(SPACING);
            start
        })
    }

    fn new(regions: &[IndexBox], start_of: impl FnMut(&IndexBox) -> [usize; 3]) -> Self {
        let starts: Vec<[usize; 3]> = regions.iter().map(start_of).collect();
        let extent = starts.iter().zip(regions).fold([1; 3], |extent, (start, region)| {
            from_fn(|axis| extent[axis].max(start[axis] + region.shape()[axis]))
        });
        let shape = Shape::new(extent);
        let (mut boxes, mut touched) = (Vec::new(), Vec::new());
        for (start, region) in starts.into_iter().zip(regions) {
            let sides = region.shape();
            let [xs, ys, zs] = from_fn(|axis| blocks_of(&shape, axis, start[axis], sides[axis]));
            let blocks = [xs.len(), ys.len(), zs.len()];
            boxes.push(Placed { start, sides, blocks, first_slot: touched.len() });
            for z in zs {
                ys.clone().for_each(|y| touched.extend(xs.clone().map(|x| [x, y, z])));
            }
        }
        let (positions, slots) = number_blocks(&touched);
        Self { shape, extent, boxes, slots, positions }
    }

    /// Visits the patches of the part of a box that has these `sides` and starts `from` its first
    /// cell, plane by plane.
    #[inline(always)]
    pub fn patches(
        &self,
        placed: &Placed,
        from: [usize; 3],
        sides: [usize; 3],
        mut visit: impl FnMut(Patch),
    ) {
        let bits = self.shape.bits;
        // The block that holds a cell of the box, counted from the box's first, the cell's place in
        // it, and how many cells of the part lie in it from there on.
        let locate = |axis: usize, at: usize| {
            let (cell, side) = (placed.start[axis] + at, 1usize << bits[axis]);
            let block = (cell >> bits[axis]) - (placed.start[axis] >> bits[axis]);
            let place = cell & (side - 1);
            (block, place, (side - place).min(from[axis] + sides[axis] - at))
        };
        for z in from[2]..from[2] + sides[2] {
            let (block_z, place_z, _) = locate(2, z);
            let mut y = from[1];
            while y < from[1] + sides[1] {
                let (block_y, place_y, lines) = locate(1, y);
                let row = (block_z * placed.blocks[1] + block_y) * placed.blocks[0];
                let mut x = from[0];
                while x < from[0] + sides[0] {
                    let (block_x, place_x, width) = locate(0, x);
                    let block = self.slots[placed.first_slot + row + block_x] as usize;
                    let cell = self.shape.cell([place_x, place_y, place_z]);
                    visit(Patch { at: [x, y, z], width, lines, block, cell });
                    x += width;
                }
                y += lines;
            }
        }
    }

    /// Adds the cells of a part of a box, given as for [`Self::patches`], to their blocks' sets.
    pub fn mark(&self, placed: &Placed, from: [usize; 3], sides: [usize; 3], sets: &mut [CellSet]) {
        let side = 1 << self.shape.bits[0];
        self.patches(placed, from, sides, |Patch { width, lines, block, cell, .. }| {
            if width == side && lines * side <= u64::BITS as usize - cell % u64::BITS as usize {
                insert(&mut sets[block], cell, lines * side);
            } else {
                (0..lines).for_each(|line| insert(&mut sets[block], cell + line * side, width));
            }
        });
    }
}

/// The blocks along an axis that `length` cells from `start` on lie in.
fn blocks_of(shape: &Shape, axis: usize, start: usize, length: usize) -> Range<usize> {
    start >> shape.bits[axis]..((start + length - 1) >> shape.bits[axis]) + 1
}

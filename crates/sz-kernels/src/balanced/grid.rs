//! Covers a chunk's boxes with equal blocks, deals them into groups, and finds their neighbours.
//!
//! Blocks are sorted along diagonal wavefronts. The lower neighbours of a block then nearly always
//! lie in earlier groups, and those of a whole group in only two or three.

use crate::exact_runs::ExactRuns;
use crate::simd::{LANES, LaneSet, NO_SLOT, Slots};
use amric_core::IndexBox;
use std::array::from_fn;

/// A block has at most 2 to this power cells, or half as many unless it has three dimensions.
const MAX_BLOCK_BITS: u32 = 9;
/// Boxes are joined only if their hull is no wider than this.
const MAX_JOINED_EXTENT: usize = 1 << 22;
/// Blocks may hold this many cells for each value, plus [`SPARE_CELLS`].
const MAX_CELLS_PER_VALUE: usize = 6;
const SPARE_CELLS: usize = 1 << 14;

/// How one box lies in the blocks.
#[derive(Clone, Copy, Debug)]
pub struct PlacedBox {
    /// Its first cell, counted from the first cell of its first block.
    pub start: [usize; 3],
    pub shape: [usize; 3],
    /// How many blocks it touches along each axis.
    pub blocks: [usize; 3],
    /// Where those blocks begin in [`BlockGrid::slots`].
    pub first: usize,
}

/// An entry of [`BlockGrid::slots`], and the place of its block in the order of the wavefronts.
#[derive(Clone, Copy)]
struct Keyed {
    key: u64,
    index: u32,
}

/// The blocks of a chunk. A block's slot is its group times [`LANES`], plus its lane.
#[derive(Default)]
pub struct BlockGrid {
    /// The sides of a block, as powers of two.
    pub bits: [u32; 3],
    pub blocks: usize,
    pub boxes: Vec<PlacedBox>,
    /// The slots of the blocks that each box touches: box after box, x fastest.
    pub slots: Vec<u32>,
    /// For each axis and group, the neighbours on the lower side.
    pub below: [Vec<Slots>; 3],
    /// Likewise on the upper side.
    pub above: [Vec<Slots>; 3],
    /// The most groups by which a block's neighbour lies before it, and at least 1.
    pub reach: usize,
    /// For each group and cell of a block, the lanes that have a value to code there.
    pub present: Vec<LaneSet>,
    /// For each group, whether all its lanes have a value in every cell.
    pub whole: Vec<bool>,
    keys: Vec<Keyed>,
    /// The boxes that all this was planned for, unless cells have been removed since.
    planned: Vec<IndexBox>,
}

impl BlockGrid {
    /// Cells in a block.
    pub fn cells(&self) -> usize {
        1 << self.bits.iter().sum::<u32>()
    }

    pub fn groups(&self) -> usize {
        self.blocks.div_ceil(LANES)
    }

    /// The part of `present` for one group.
    pub fn present_in(&self, group: usize) -> &[LaneSet] {
        &self.present[group * self.cells()..][..self.cells()]
    }

    /// The lanes of a group that hold a block.
    pub fn lanes_in(&self, group: usize) -> LaneSet {
        LaneSet::MAX >> ((group + 1) * LANES).saturating_sub(self.blocks)
    }

    /// Marks the cells of `exact` as missing.
    pub fn remove(&mut self, exact: &ExactRuns) {
        let cells = self.cells();
        // The box in hand, and the number of its first cell.
        let (mut number, mut first) = (0, 0);
        for index in exact.runs().iter().flat_map(|run| run.start as usize..run.end as usize) {
            while index - first >= self.boxes[number].cells() {
                first += self.boxes[number].cells();
                number += 1;
            }
            let (slot, cell) = self.locate(&self.boxes[number], index - first);
            self.present[slot / LANES * cells + cell] &= !(1 << (slot % LANES));
            self.whole[slot / LANES] = false;
            self.planned.clear();
        }
    }

    /// The slot and the cell within the block of a box's value at `index`, x fastest.
    fn locate(&self, placed: &PlacedBox, index: usize) -> (usize, usize) {
        let [nx, ny, _] = placed.shape;
        let within = [index % nx, index / nx % ny, index / (nx * ny)];
        let at: [usize; 3] = from_fn(|a| placed.start[a] + within[a]);
        let [x, y, z] = from_fn(|a| at[a] >> self.bits[a]);
        let slot = self.slots[placed.first + (z * placed.blocks[1] + y) * placed.blocks[0] + x];
        (slot as usize, self.cell(from_fn(|a| at[a] & ((1 << self.bits[a]) - 1))))
    }

    /// The number of a cell within its block, x fastest.
    #[inline(always)]
    pub fn cell(&self, [x, y, z]: [usize; 3]) -> usize {
        (((z << self.bits[1]) + y) << self.bits[0]) + x
    }

    /// Lays out `boxes`: joined where they lie if that is possible, or else each on its own.
    /// Returns `false` if they would leave the blocks mostly empty.
    pub fn plan(&mut self, boxes: &[IndexBox]) -> bool {
        let Some(hull) = boxes.iter().copied().reduce(|a, b| a.hull(&b)) else { return false };
        let near = hull.shape().iter().all(|&side| side <= MAX_JOINED_EXTENT);
        // The fields of a plotfile come one after another, on the same boxes.
        if self.planned != boxes {
            self.planned.clear();
            let joined = near && self.lay_out(boxes, Some(hull)).is_some();
            if !joined && self.lay_out(boxes, None).is_none() {
                return false;
            }
            self.planned.extend(boxes);
        }
        true
    }

    /// Lays the boxes out within `hull`, or each in a space of its own. Fails if they overlap.
    fn lay_out(&mut self, boxes: &[IndexBox], hull: Option<IndexBox>) -> Option<()> {
        let widest = |a: usize| boxes.iter().map(|b| b.shape()[a]).max().unwrap_or(1);
        let extent = hull.map_or_else(|| from_fn(widest), |hull| hull.shape());
        self.bits = block_bits(extent);
        let spaces = if hull.is_some() { 1 } else { boxes.len() as u64 };

        // A key counts wavefront, space, z and y. A spare row and plane keep keys distinct.
        let [nx, ny, nz] = from_fn(|a| (extent[a] >> self.bits[a]) as u64 + 2);
        let per_space = ny.checked_mul(nz)?;
        let per_front = per_space.checked_mul(spaces)?;
        per_front.checked_mul(nx + ny + nz)?;
        let steps = [per_front, per_front + 1, per_front + ny];

        self.boxes.clear();
        self.keys.clear();
        for (number, region) in boxes.iter().enumerate() {
            let lo: [usize; 3] =
                from_fn(|a| (region.lo[a] - hull.unwrap_or(*region).lo[a]) as usize);
            let (start, shape) = (from_fn(|a| lo[a] & ((1 << self.bits[a]) - 1)), region.shape());
            let blocks = from_fn(|a| (start[a] + shape[a]).div_ceil(1 << self.bits[a]));
            self.boxes.push(PlacedBox { start, shape, blocks, first: self.keys.len() });
            let key = |at: [usize; 3]| (0..3).map(|a| at[a] as u64 * steps[a]).sum::<u64>();
            let first =
                number as u64 % spaces * per_space + key(from_fn(|a| lo[a] >> self.bits[a]));
            for at in places(blocks) {
                self.keys.push(Keyed { key: first + key(at), index: self.keys.len() as u32 });
            }
        }
        self.deal();

        let values: usize = boxes.iter().map(IndexBox::cells).sum();
        let roomy = self.blocks * self.cells() > values * MAX_CELLS_PER_VALUE + SPARE_CELLS;
        if roomy || self.cells() < LANES || self.mark_present() != values {
            return None;
        }
        self.link(steps);
        Some(())
    }

    /// Gives each distinct key a slot, and leaves one key for each slot.
    fn deal(&mut self) {
        self.keys.sort_unstable_by_key(|entry| entry.key);
        self.slots.resize(self.keys.len(), 0);
        for (slot, same) in self.keys.chunk_by(|a, b| a.key == b.key).enumerate() {
            same.iter().for_each(|entry| self.slots[entry.index as usize] = slot as u32);
        }
        self.keys.dedup_by_key(|entry| entry.key);
        self.blocks = self.keys.len();
    }

    /// Fills `present`, and counts its bits.
    fn mark_present(&mut self) -> usize {
        let (cells, side) = (self.cells(), self.bits.map(|bits| 1usize << bits));
        let mut present = std::mem::take(&mut self.present);
        present.clear();
        present.resize(self.groups() * cells, 0);
        let mut full: Vec<LaneSet> = vec![0; self.groups()];
        let mut count = 0;
        for placed in &self.boxes {
            for (at, &slot) in places(placed.blocks).zip(&self.slots[placed.first..]) {
                let (group, lane) = (slot as usize / LANES, 1 << (slot as usize % LANES));
                let spans: [_; 3] = from_fn(|a| placed.span(a, at[a], side[a]));
                if (0..3).all(|a| spans[a].len() == side[a]) {
                    full[group] |= lane;
                    continue;
                }
                for [_, y, z] in places([1, spans[1].len(), spans[2].len()]) {
                    let line =
                        group * cells + self.cell([0, spans[1].start + y, spans[2].start + z]);
                    for lanes in &mut present[line..][spans[0].clone()] {
                        count += usize::from(*lanes & lane == 0);
                        *lanes |= lane;
                    }
                }
            }
        }
        self.whole.clear();
        for (present, full) in present.chunks_mut(cells).zip(full) {
            // A full block that holds a part of another box as well counts for nothing.
            let partial = present.iter().fold(0, |all, lanes| all | lanes);
            count += (full & !partial).count_ones() as usize * cells;
            present.iter_mut().for_each(|lanes| *lanes |= full);
            self.whole
                .push(present.iter().fold(LaneSet::MAX, |all, lanes| all & lanes) == LaneSet::MAX);
        }
        self.present = present;
        count
    }

    /// Finds the neighbours, whose keys are `steps` apart.
    fn link(&mut self, steps: [u64; 3]) {
        let groups = self.groups();
        self.reach = 1;
        for (axis, step) in steps.into_iter().enumerate() {
            let [below, above] = [&mut self.below[axis], &mut self.above[axis]].map(|links| {
                links.clear();
                links.resize(groups, [NO_SLOT; LANES]);
                links.as_flattened_mut()
            });
            let mut lower = 0;
            for (upper, &Keyed { key, .. }) in self.keys.iter().enumerate() {
                while self.keys[lower].key + step < key {
                    lower += 1;
                }
                if self.keys[lower].key + step == key {
                    (below[upper], above[lower]) = (lower as u32, upper as u32);
                    self.reach = self.reach.max(upper / LANES - lower / LANES);
                }
            }
        }
    }
}

impl PlacedBox {
    pub fn cells(&self) -> usize {
        self.shape.iter().product()
    }

    /// The cells that the box fills in its block number `block` along `axis`.
    #[inline(always)]
    pub fn span(&self, axis: usize, block: usize, side: usize) -> std::ops::Range<usize> {
        let start = if block == 0 { self.start[axis] } else { 0 };
        start..side.min(self.start[axis] + self.shape[axis] - block * side)
    }
}

/// Every place in a box of this shape, x fastest.
pub fn places([nx, ny, nz]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..nz).flat_map(move |z| (0..ny).flat_map(move |y| (0..nx).map(move |x| [x, y, z])))
}

/// Doubles the sides of a block in turn, while they are shorter than `extent`.
fn block_bits(extent: [usize; 3]) -> [u32; 3] {
    let most = MAX_BLOCK_BITS - u32::from(extent.contains(&1));
    let mut bits = [0; 3];
    for axis in (0..3).cycle().take(3 * most as usize) {
        if bits.iter().sum::<u32>() < most && 1 << bits[axis] < extent[axis] {
            bits[axis] += 1;
        }
    }
    bits
}

//! Uniform truncation: cutting boxes into unit blocks (section 3.1 of the paper).

use amric_core::IndexBox;
use std::array::from_fn;
use std::cmp::Reverse;
use std::ops::RangeInclusive;

/// The sides that a stream may give its unit blocks.
pub const UNITS: RangeInclusive<usize> = 4..=64;
/// The side for boxes that share no usable one, such as nodal boxes. Blocks of one or two cells a
/// side would leave nothing to predict from.
const UNIT_OF_RAGGED_BOXES: usize = 16;

/// A unit block, or a smaller block of the cells that fill no whole one.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Which of the chunk's boxes it is a part of.
    pub source: usize,
    /// Its cells.
    pub region: IndexBox,
}

/// The side to cut at, given the one that the level's boxes are multiples of.
pub fn usable_unit(unit: usize) -> usize {
    if unit < *UNITS.start() { UNIT_OF_RAGGED_BOXES } else { unit.min(*UNITS.end()) }
}

/// Cuts `region` from its first cell into cubes of this side, x fastest. The last along each axis
/// takes what is left.
pub fn tiles(region: IndexBox, side: usize) -> impl Iterator<Item = IndexBox> {
    let along = move |a: usize| (region.lo[a]..=region.hi[a]).step_by(side);
    let rows = along(2).flat_map(move |z| along(1).map(move |y| (y, z)));
    let corners = rows.flat_map(move |(y, z)| along(0).map(move |x| [x, y, z]));
    corners.map(move |lo| IndexBox::new(lo, from_fn(|a| region.hi[a].min(lo[a] + side as i64 - 1))))
}

/// The blocks of all boxes, by falling shape and otherwise in the order of the boxes.
pub fn cut(boxes: &[IndexBox], unit: usize) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (source, &whole) in boxes.iter().enumerate() {
        tiles(whole, unit).for_each(|region| blocks.push(Block { source, region }));
    }
    blocks.sort_by_key(|block| Reverse(block.region.shape()));
    blocks
}

/// The runs of blocks that have one shape.
pub fn groups(blocks: &[Block]) -> impl Iterator<Item = &[Block]> {
    blocks.chunk_by(|a, b| a.region.shape() == b.region.shape())
}

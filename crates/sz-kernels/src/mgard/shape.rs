//! The shape of a block, and the two ways to number its cells.
//!
//! In *natural* order the first axis runs fastest. In *tile* order the cells are first sorted by
//! which of their coordinates are odd. Each such *band* is one tile: tile 0 has the coarse cells,
//! and bit `k` of any other's number says that it holds details along the `k`th axis.

use crate::simd::LANES;

/// The cells of a tile.
pub const TILE: usize = 64;
/// The rows that hold a tile.
pub const TILE_ROWS: usize = TILE / LANES;
/// The most tiles in a block.
pub const MAX_TILES: usize = 8;

/// A bit for each cell of a block. In tile order, each word is a tile.
pub type CellSet = [u64; MAX_TILES];

/// Blocks of 128 cells, 16 × 16 or 8 × 8 × 8. They extend only along the axes that the boxes do.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The binary logarithm of the side along x, y and z.
    pub bits: [u32; 3],
    /// The number of axes that a block extends along.
    pub dims: usize,
}

impl Shape {
    /// The shape for boxes whose hull has this extent.
    pub fn new(extent: [usize; 3]) -> Self {
        let used = [extent[0] > 1 || extent == [1; 3], extent[1] > 1, extent[2] > 1];
        let dims = used.iter().filter(|&&used| used).count();
        let side_bits = TILE.ilog2() / dims as u32 + 1;
        Self { bits: used.map(|used| if used { side_bits } else { 0 }), dims }
    }

    /// Which of x, y and z a block extends along.
    pub fn axes(&self) -> impl Iterator<Item = usize> + use<> {
        let bits = self.bits;
        (0..3).filter(move |&axis| bits[axis] > 0)
    }

    /// The binary logarithm of a tile's side.
    #[inline]
    pub fn tile_bits(&self) -> u32 {
        self.bits[0].max(self.bits[1]).max(self.bits[2]) - 1
    }

    /// The tiles in a block.
    #[inline]
    pub fn tiles(&self) -> usize {
        1 << self.dims
    }

    /// The cells in a block.
    #[inline]
    pub fn cells(&self) -> usize {
        TILE << self.dims
    }

    /// The rows that hold a block.
    #[inline]
    pub fn rows(&self) -> usize {
        TILE_ROWS << self.dims
    }

    /// The natural number of the cell at these coordinates within its block.
    #[inline]
    pub fn cell(&self, [x, y, z]: [usize; 3]) -> usize {
        x | (y | z << self.bits[1]) << self.bits[0]
    }

    /// The set of all cells.
    pub fn whole(&self) -> CellSet {
        std::array::from_fn(|word| if word < self.tiles() { u64::MAX } else { 0 })
    }

    /// The natural number of the cell whose coordinates are those of `place` in a tile. A block's
    /// coarse cells lie there in its parent, counted from the [`Self::corner`] that the block is.
    pub fn spread(&self, place: usize) -> usize {
        let bits = self.tile_bits() as usize;
        let coordinate = |k: usize| place >> (k * bits) & ((1 << bits) - 1);
        (0..self.dims).map(|k| coordinate(k) << (k * (bits + 1))).sum()
    }

    /// The natural number of the first cell that the block at `position` fills in its parent.
    pub fn corner(&self, position: [usize; 3]) -> usize {
        self.cell(std::array::from_fn(|axis| (position[axis] % 2) << self.bits[axis] >> 1))
    }

    /// The natural number of each cell, in tile order.
    pub fn tile_order(&self) -> Vec<u16> {
        let side_bits = self.tile_bits() as usize + 1;
        let odd = |tile: usize| (0..self.dims).map(|k| (tile >> k & 1) << (k * side_bits)).sum();
        let evens: Vec<usize> = (0..TILE).map(|place| 2 * self.spread(place)).collect();
        let firsts = (0..self.tiles()).map(odd);
        firsts
            .flat_map(|first: usize| evens.iter().map(move |even| (first + even) as u16))
            .collect()
    }
}

/// The number of cells in a set.
#[inline]
pub fn count(cells: &CellSet) -> u32 {
    cells.iter().map(|word| word.count_ones()).sum()
}

/// Adds `length` cells from `first` on, which lie in one line of a block.
#[inline]
pub fn insert(cells: &mut CellSet, first: usize, length: usize) {
    let line = (u128::MAX >> (128 - length)) << (first % TILE);
    cells[first / TILE] |= line as u64;
    if line >> TILE != 0 {
        cells[first / TILE + 1] |= (line >> TILE) as u64;
    }
}

//! A chunk in the form that the passes work on. A tile holds a group's blocks as lattice points,
//! with one row for each cell and one lane for each block.

use super::grid::BlockGrid;
use super::passes::Schedule;
use crate::points::Lattice;
use crate::simd::{Groups, Isa, LANES, Row};

/// A pass asks for the tile just beyond those that its halos come from, but at most this far on.
const MAX_GROUPS_AHEAD: usize = 16;

/// The tiles of a chunk. A spare row follows each staged block, so that a group's blocks do not
/// share cache sets. In a tile, the first of the spare rows holds the anchors.
#[derive(Default)]
pub struct Tiles {
    pub rows: Vec<Row>,
    /// Rows from one tile to the next.
    pub stride: usize,
}

impl Tiles {
    /// Makes room for the blocks of `grid`. What the tiles hold is left over from earlier chunks.
    pub fn prepare(&mut self, grid: &BlockGrid) {
        self.stride = grid.cells() + LANES;
        let rows = (grid.groups() + 1) * self.stride;
        self.rows.resize(rows.max(self.rows.len()), Row::ZERO);
    }

    /// The rows from a tile to the one that should be on its way into the cache.
    #[inline]
    pub fn lead(&self, grid: &BlockGrid) -> usize {
        (grid.reach + 1).min(MAX_GROUPS_AHEAD) * self.stride
    }

    #[inline]
    pub fn all(&self) -> Groups<'_> {
        Groups { rows: &self.rows, stride: self.stride }
    }

    #[inline]
    pub fn tile(&self, group: usize) -> &[Row] {
        &self.rows[group * self.stride..][..self.stride]
    }

    #[inline]
    pub fn tile_mut(&mut self, group: usize) -> &mut [Row] {
        &mut self.rows[group * self.stride..][..self.stride]
    }
}

/// The tiles of one chunk, and all that says what they hold.
pub struct TiledChunk<'a> {
    pub isa: Isa,
    pub grid: &'a BlockGrid,
    pub schedule: &'a Schedule,
    pub lattice: Lattice,
    pub tiles: &'a mut Tiles,
}

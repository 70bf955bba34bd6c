//! The multilevel grid: each level's blocks, which cells they hold, and how they line up.
//!
//! Level 0 has the boxes' cells. Those whose coordinates are all even make up the next level, which
//! is covered with blocks again, and so on until one cell would be left.

use super::placement::{Placement, number_blocks};
use super::shape::{CellSet, MAX_TILES, Shape, TILE, count};
use crate::exact_runs::ExactRuns;
use amric_core::IndexBox;
use std::ops::Range;

/// In place of a block: there is none.
pub const NO_BLOCK: u32 = u32::MAX;
/// A pencil ends before every block whose position along it is a multiple of this.
const MAX_PENCIL: usize = 32;
/// All blocks together may have this many cells for each value, and [`SPARE_CELLS`] more.
const MAX_WASTE: usize = 8;
const SPARE_CELLS: usize = 1 << 16;

/// One block of any level.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The cells that have a finite value, in natural order.
    pub cells: CellSet,
    /// The same in tile order.
    pub tiles: CellSet,
    /// The neighbour below along each of the shape's axes, or [`NO_BLOCK`].
    pub below: [u32; 3],
    /// The block of the next level that takes the coarse cells, or [`NO_BLOCK`].
    pub parent: u32,
    /// The [`Shape::corner`] at which they start there.
    pub corner: u32,
}

/// Runs of blocks that follow one another along an axis. A line through one is transformed whole.
#[derive(Clone, Debug, Default)]
pub struct Pencils {
    /// The blocks, pencil after pencil.
    pub blocks: Vec<u32>,
    /// Where each pencil starts among them, and where the last ends.
    pub starts: Vec<u32>,
}

impl Pencils {
    /// The blocks of each pencil.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|ends| &self.blocks[ends[0] as usize..ends[1] as usize])
    }
}

/// One level of the decomposition.
#[derive(Clone, Debug)]
pub struct Level {
    /// Its blocks.
    pub blocks: Range<usize>,
    /// The extent of its space.
    pub extent: [usize; 3],
    /// The pencils along each of the shape's axes.
    pub pencils: Vec<Pencils>,
}

/// All that follows from a chunk's boxes, and from where its values are not finite.
#[derive(Clone, Debug)]
pub struct Grid {
    /// The boxes among the blocks of level 0.
    pub placement: Placement,
    /// The levels, from the finest.
    pub levels: Vec<Level>,
    /// The blocks, level after level.
    pub blocks: Vec<Block>,
}

impl Grid {
    /// The grid of these boxes, unless they would leave its blocks nearly empty.
    pub fn new(boxes: &[IndexBox]) -> Option<Self> {
        let values = boxes.iter().map(IndexBox::cells).sum();
        Self::over(Placement::joined(boxes), values)
            .or_else(|| Self::over(Placement::apart(boxes), values))
    }

    fn over(placement: Placement, values: usize) -> Option<Self> {
        let shape = placement.shape;
        let most_blocks = (MAX_WASTE * values + SPARE_CELLS) / shape.cells();
        let (mut levels, mut blocks) = (Vec::new(), Vec::new());
        let (mut positions, mut extent) = (placement.positions.clone(), placement.extent);
        while !positions.is_empty() {
            let range = blocks.len()..blocks.len() + positions.len();
            if range.end > most_blocks {
                return None;
            }
            let coarse_extent = extent.map(|side| side.div_ceil(2));
            let halves = positions.iter().map(|position| position.map(|at| at / 2));
            let halves: Vec<_> = halves.filter(|_| coarse_extent != [1; 3]).collect();
            let (coarse_positions, parents) = number_blocks(&halves);
            blocks.extend(positions.iter().enumerate().map(|(i, &position)| Block {
                cells: CellSet::default(),
                tiles: CellSet::default(),
                below: [NO_BLOCK; 3],
                parent: parents.get(i).map_or(NO_BLOCK, |parent| range.end as u32 + parent),
                corner: shape.corner(position) as u32,
            }));
            let along = |(k, axis)| line_up(&positions, axis, k, range.start, &mut blocks);
            let pencils = shape.axes().enumerate().map(along).collect();
            levels.push(Level { blocks: range, extent, pencils });
            (positions, extent) = (coarse_positions, coarse_extent);
        }
        let mut sets = vec![CellSet::default(); placement.positions.len()];
        for placed in &placement.boxes {
            placement.mark(placed, [0; 3], placed.sides, &mut sets);
        }
        let overlap = sets.iter().map(|set| count(set) as usize).sum::<usize>() != values;
        let mut grid = Self { placement, levels, blocks };
        grid.set_cells(&sets);
        (!overlap).then_some(grid)
    }

    /// The shape of every block.
    #[inline]
    pub fn shape(&self) -> Shape {
        self.placement.shape
    }

    /// The blocks of level 0.
    #[inline]
    pub fn finest(&self) -> &[Block] {
        &self.blocks[self.levels[0].blocks.clone()]
    }

    /// Takes the cells of exact values out of the grid.
    pub fn remove(&mut self, exact: &ExactRuns) {
        if exact.runs().is_empty() {
            return;
        }
        let mut removed = vec![CellSet::default(); self.finest().len()];
        let (mut boxes, mut first) = (&self.placement.boxes[..], 0);
        for run in exact.runs() {
            let mut cell = run.start as usize;
            while cell < run.end as usize {
                let [nx, ny, nz] = boxes[0].sides;
                let index = cell - first;
                if index >= nx * ny * nz {
                    first += nx * ny * nz;
                    boxes = &boxes[1..];
                    continue;
                }
                let from = [index % nx, index / nx % ny, index / nx / ny];
                let width = (nx - from[0]).min(run.end as usize - cell);
                self.placement.mark(&boxes[0], from, [width, 1, 1], &mut removed);
                cell += width;
            }
        }
        let less = |(block, removed): (&Block, &CellSet)| {
            std::array::from_fn(|word| block.cells[word] & !removed[word])
        };
        let sets: Vec<CellSet> = self.finest().iter().zip(&removed).map(less).collect();
        self.set_cells(&sets);
    }

    /// Gives the blocks of level 0 these cells, and all others the coarse cells that follow.
    fn set_cells(&mut self, finest: &[CellSet]) {
        let shape = self.shape();
        let (order, whole) = (shape.tile_order(), shape.whole());
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &cell)| places[usize::from(cell)] = place);
        // The shortest side of a tile is four cells, which stay together in the parent.
        let quads: Vec<usize> = (0..TILE).step_by(4).map(|place| shape.spread(place)).collect();
        for (i, block) in self.blocks.iter_mut().enumerate() {
            block.cells = finest.get(i).copied().unwrap_or_default();
        }
        for i in 0..self.blocks.len() {
            let Block { cells, parent, corner, .. } = self.blocks[i];
            let tiles = if cells == whole { whole } else { renumber(&cells, &places) };
            self.blocks[i].tiles = tiles;
            let Some(parent) = self.blocks.get_mut(parent as usize) else { continue };
            for (quad, offset) in quads.iter().enumerate() {
                let cell = corner as usize + offset;
                parent.cells[cell / TILE] |= (tiles[0] >> (4 * quad) & 0xf) << (cell % TILE);
            }
        }
    }

    /// The cells whose codes the chunk holds, tile by tile. Coarse cells are left to the next level.
    /// The numbers after the last block stand for the corrections of the blocks of level 0, whose
    /// tiles are just 64 cells in natural order.
    #[inline]
    pub fn coded(&self, block: usize) -> CellSet {
        let Some(&Block { mut tiles, parent, .. }) = self.blocks.get(block) else {
            return self.blocks[block - self.blocks.len()].cells;
        };
        if parent != NO_BLOCK {
            tiles[0] = 0;
        }
        tiles
    }
}

/// The set of the `numbers` of some cells.
fn renumber(cells: &CellSet, numbers: &[usize]) -> CellSet {
    let mut renumbered = [0; MAX_TILES];
    for (word, mut bits) in cells.iter().copied().enumerate() {
        while bits != 0 {
            let number = numbers[word * TILE + bits.trailing_zeros() as usize];
            renumbered[number / TILE] |= 1 << (number % TILE);
            bits &= bits - 1;
        }
    }
    renumbered
}

/// The pencils along `axis`, the shape's `k`th, of a level whose blocks start at `first`. It also
/// tells each block its neighbour below.
fn line_up(
    positions: &[[usize; 3]],
    axis: usize,
    k: usize,
    first: usize,
    blocks: &mut [Block],
) -> Pencils {
    let across = |i: usize| [positions[i][(axis + 2) % 3], positions[i][(axis + 1) % 3]];
    let mut order: Vec<usize> = (0..positions.len()).collect();
    // Blocks that agree across the axis are in order along it already.
    order.sort_by_key(|&i| across(i));
    let mut pencils = Pencils::default();
    for (n, &i) in order.iter().enumerate() {
        let touches = |&last: &usize| {
            across(last) == across(i) && positions[last][axis] + 1 == positions[i][axis]
        };
        let below = order[..n].last().copied().filter(touches);
        blocks[first + i].below[k] = below.map_or(NO_BLOCK, |last| (first + last) as u32);
        if below.is_none() || positions[i][axis].is_multiple_of(MAX_PENCIL) {
            pencils.starts.push(n as u32);
        }
        pencils.blocks.push((first + i) as u32);
    }
    pencils.starts.push(order.len() as u32);
    pencils
}

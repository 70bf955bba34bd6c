//! The multilevel decomposition of all blocks, and its inverse.
//!
//! A level is transformed along one axis after another, from the slowest. For a pass, a block is
//! a few *parts*, each of `2 * PAIRS` slices of `WIDTH` cells that lie across the axis, so the lines
//! through it fill the lanes. The pass splits each part into a coarse and a detail part, and turns
//! both so that its own axis runs fastest and the next one slowest. After the last pass the parts
//! are the block's tiles.

use super::grid::{Block, Grid, Level, Pencils};
use super::lifting::{Direction, Elimination, Pair, lift};
use super::shape::{CellSet, Shape, TILE};
use crate::buffer::room;
use crate::simd::{Floats, InstructionSet, Isa, LANES, LaneSet, Mask, Row, apart, dispatch};

/// The transform's buffers.
#[derive(Default)]
pub struct Transform {
    lines: Vec<Pair>,
    eliminations: Vec<Elimination>,
}

impl Transform {
    /// Takes the points of level 0 in natural order, and leaves all levels' coefficients in tile
    /// order. What the grid lacks becomes NaN.
    pub fn decompose(&mut self, isa: Isa, grid: &Grid, rows: &mut [Row]) {
        let shape = grid.shape();
        for level in &grid.levels {
            for number in level.blocks.clone() {
                let block = &mut rows[number * shape.rows()..][..shape.rows()];
                if grid.blocks[number].cells != shape.whole() {
                    dispatch!(isa, simd => blank(simd, &grid.blocks[number].cells, block));
                }
            }
            for k in (0..shape.dims).rev() {
                self.pass(isa, Direction::Decompose, shape, k, &level.pencils[k], rows);
            }
            move_coarse(Direction::Decompose, grid, level, rows);
        }
    }

    /// Undoes [`Self::decompose`]. Cells that the grid lacks must be NaN.
    pub fn recompose(&mut self, isa: Isa, grid: &Grid, rows: &mut [Row]) {
        let shape = grid.shape();
        for level in grid.levels.iter().rev() {
            move_coarse(Direction::Recompose, grid, level, rows);
            for k in 0..shape.dims {
                self.pass(isa, Direction::Recompose, shape, k, &level.pencils[k], rows);
            }
        }
    }

    /// Transforms along the shape's `k`th axis.
    fn pass(
        &mut self,
        isa: Isa,
        direction: Direction,
        shape: Shape,
        k: usize,
        pencils: &Pencils,
        rows: &mut [Row],
    ) {
        let cells = bytemuck::cast_slice_mut(rows);
        let mut pass = Pass { buffers: self, direction, block_cells: shape.cells(), cells };
        dispatch!(isa, simd => for pencil in pencils.iter() {
            match (shape.dims, k) {
                (3, 2) => apart!(simd, pass.pencil::<_, 4, 64>(simd, pencil)),
                (3, 1) => apart!(simd, pass.pencil::<_, 4, 32>(simd, pencil)),
                (3, _) => apart!(simd, pass.pencil::<_, 4, 16>(simd, pencil)),
                (2, 1) => apart!(simd, pass.pencil::<_, 8, 16>(simd, pencil)),
                (2, _) => apart!(simd, pass.pencil::<_, 8, 8>(simd, pencil)),
                _ => apart!(simd, pass.pencil::<_, 64, 1>(simd, pencil)),
            }
        });
    }
}

/// Makes all but these cells of a block NaN.
#[inline(always)]
fn blank<S: InstructionSet>(simd: S, cells: &CellSet, block: &mut [Row]) {
    for (row, &lanes) in block.iter_mut().zip(bytemuck::cast_slice::<u64, LaneSet>(cells)) {
        row.set(Mask::of(simd, lanes).select(row.get(simd), f32::NAN));
    }
}

/// Copies the first tile of each block of a level into its parent, or back.
fn move_coarse(direction: Direction, grid: &Grid, level: &Level, rows: &mut [Row]) {
    // The shortest side of a tile is four cells, which stay together in the parent.
    let quads: &mut [[f32; 4]] = bytemuck::cast_slice_mut(rows);
    let shape = grid.shape();
    let offsets: [usize; TILE / 4] = std::array::from_fn(|quad| shape.spread(4 * quad) / 4);
    for number in level.blocks.clone() {
        let Block { parent, corner, .. } = grid.blocks[number];
        if parent as usize >= grid.blocks.len() {
            return;
        }
        let tile = number * shape.cells() / 4;
        let corner = (parent as usize * shape.cells() + corner as usize) / 4;
        for (quad, offset) in offsets.into_iter().enumerate() {
            match direction {
                Direction::Decompose => quads[corner + offset] = quads[tile + quad],
                Direction::Recompose => quads[tile + quad] = quads[corner + offset],
            }
        }
    }
}

/// One pass over one level.
struct Pass<'a> {
    buffers: &'a mut Transform,
    direction: Direction,
    block_cells: usize,
    cells: &'a mut [f32],
}

impl Pass<'_> {
    /// Copies all lines of a pencil out, sixteen side by side, lifts them, and copies them back.
    #[inline(always)]
    fn pencil<S: InstructionSet, const PAIRS: usize, const WIDTH: usize>(
        &mut self,
        simd: S,
        pencil: &[u32],
    ) {
        let Self { buffers, direction, block_cells, cells } = self;
        let (length, groups) = (pencil.len() * PAIRS, WIDTH.div_ceil(LANES));
        let strips = *block_cells / (2 * PAIRS * WIDTH) * groups;
        let lines = room(&mut buffers.lines, strips * length);
        for outwards in [true, false] {
            for (n, &block) in pencil.iter().enumerate() {
                let block = &mut cells[block as usize * *block_cells..][..*block_cells];
                for strip in 0..strips {
                    let part =
                        &mut block[strip / groups * 2 * PAIRS * WIDTH..][..2 * PAIRS * WIDTH];
                    let pairs = &mut lines[strip * length + n * PAIRS..][..PAIRS];
                    let lane = strip % groups * LANES;
                    match (outwards, *direction) {
                        (true, Direction::Decompose) => read_slices::<WIDTH>(part, lane, pairs),
                        (false, Direction::Recompose) => write_slices::<WIDTH>(pairs, lane, part),
                        (true, _) => read_turned::<S, PAIRS, WIDTH>(simd, part, lane, pairs),
                        (false, _) => write_turned::<S, PAIRS, WIDTH>(simd, pairs, lane, part),
                    }
                }
            }
            if outwards {
                let eliminations = room(&mut buffers.eliminations, length);
                for line in lines.chunks_exact_mut(length) {
                    lift(simd, *direction, line, eliminations);
                }
            }
        }
    }
}

/// Takes the lanes from `lane` on of a part whose slices are even and odd by turns.
#[inline(always)]
fn read_slices<const WIDTH: usize>(part: &[f32], lane: usize, pairs: &mut [Pair]) {
    let lanes = WIDTH.min(LANES);
    for (pair, slices) in pairs.iter_mut().zip(part.chunks_exact(2 * WIDTH)) {
        *pair = Pair::default();
        pair.even.0[..lanes].copy_from_slice(&slices[lane..][..lanes]);
        pair.odd.0[..lanes].copy_from_slice(&slices[WIDTH + lane..][..lanes]);
    }
}

/// Undoes [`read_slices`].
#[inline(always)]
fn write_slices<const WIDTH: usize>(pairs: &[Pair], lane: usize, part: &mut [f32]) {
    let lanes = WIDTH.min(LANES);
    for (pair, slices) in pairs.iter().zip(part.chunks_exact_mut(2 * WIDTH)) {
        slices[lane..][..lanes].copy_from_slice(&pair.even.0[..lanes]);
        slices[WIDTH + lane..][..lanes].copy_from_slice(&pair.odd.0[..lanes]);
    }
}

/// Writes the evens to the first half of a part and the odds to the second, with each lane's
/// together. A perfect shuffle moves the top bit of every index to the bottom, so as many of them as
/// `PAIRS` has bits transpose the rows.
#[inline(always)]
fn write_turned<S: InstructionSet, const PAIRS: usize, const WIDTH: usize>(
    simd: S,
    pairs: &[Pair],
    lane: usize,
    part: &mut [f32],
) {
    for odd in [false, true] {
        let mut rows = [Floats::splat(simd, 0.0); PAIRS];
        for i in 0..PAIRS {
            rows[i] = if odd { &pairs[i].odd } else { &pairs[i].even }.get(simd);
        }
        for _ in 0..PAIRS.ilog2() {
            let last = rows;
            for i in 0..PAIRS / 2 {
                rows[2 * i] = last[i].zip_low(last[i + PAIRS / 2]);
                rows[2 * i + 1] = last[i].zip_high(last[i + PAIRS / 2]);
            }
        }
        let turned = &mut part[(usize::from(odd) * WIDTH + lane) * PAIRS..];
        for (i, cells) in
            turned[..WIDTH.min(LANES) * PAIRS].as_chunks_mut().0.iter_mut().enumerate()
        {
            *cells = rows[i].to_array();
        }
    }
}

/// Undoes [`write_turned`].
#[inline(always)]
fn read_turned<S: InstructionSet, const PAIRS: usize, const WIDTH: usize>(
    simd: S,
    part: &[f32],
    lane: usize,
    pairs: &mut [Pair],
) {
    for odd in [false, true] {
        let mut rows = [Floats::splat(simd, 0.0); PAIRS];
        let turned = &part[(usize::from(odd) * WIDTH + lane) * PAIRS..];
        for (i, cells) in turned[..WIDTH.min(LANES) * PAIRS].as_chunks().0.iter().enumerate() {
            rows[i] = Floats::load(simd, cells);
        }
        for _ in 0..PAIRS.ilog2() {
            let last = rows;
            for i in 0..PAIRS / 2 {
                rows[i] = last[2 * i].unzip_low(last[2 * i + 1]);
                rows[i + PAIRS / 2] = last[2 * i].unzip_high(last[2 * i + 1]);
            }
        }
        for i in 0..PAIRS {
            if odd { &mut pairs[i].odd } else { &mut pairs[i].even }.set(rows[i]);
        }
    }
}

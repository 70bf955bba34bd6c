//! The order in which a block's cells are coded, as tables of row numbers.
//!
//! A block starts from its first cell, the anchor. Each pass halves the spacing along one axis, and
//! so doubles the known cells. A group stores its rows in that order: a pass with `n` targets reads
//! rows `0..n` and writes rows `n..2n`.

use super::grid::{BlockGrid, places};
use crate::simd::Move;
use amric_core::wire::{Malformed, Put, Reader};

/// Known cells that a line takes from other blocks: one before it and two after it.
pub const HALO_ROWS: usize = 3;
/// Rows that a coded target leaves for its neighbours: its residual and its energy.
pub const TRACE_ROWS: usize = 2;

/// How many schedules are kept for later chunks.
const KEPT_SCHEDULES: usize = 32;

/// One halving of the spacing.
#[derive(Default)]
pub struct Pass {
    /// The axis of interpolation, then the other two.
    pub axes: [usize; 3],
    /// Targets along each of `axes`. They are coded with the first axis fastest.
    pub shape: [usize; 3],
    /// For each target, its cell in the block.
    pub cells: Vec<u16>,
    /// For each known row, its place when the lines follow one another, each with its halo.
    pub line_places: Vec<u16>,
    /// From the rows of the blocks below and above to the halos.
    pub halo_moves: [Vec<Move>; 2],
    /// The rows of the traces that lie on the upper faces, across the second and third axes.
    pub face_rows: Vec<u16>,
    /// From those rows of the blocks below to the border of the traces.
    pub face_moves: [Vec<Move>; 2],
    /// To each trace of the border, from the target that is nearest to it.
    pub border: Vec<Move>,
}

fn moving(from: usize, to: usize) -> Move {
    Move { from: from as u16, to: to as u16 }
}

impl Pass {
    #[inline(always)]
    pub fn targets(&self) -> usize {
        self.cells.len()
    }

    /// Where the traces of the line at `b` and `c` begin. Both count from 1; 0 is the border.
    #[inline(always)]
    pub fn traces_at(&self, b: usize, c: usize) -> usize {
        (c * (self.shape[1] + 1) + b) * self.shape[0]
    }

    /// Lists the faces across the other two axes. One on which blocks are flat has no neighbours.
    fn list_faces(&mut self, bits: [u32; 3]) {
        let [length, nb, nc] = self.shape;
        let across_b = (1..=nc).map(|c| (0, [nb, c], [0, c]));
        let across_c = (0..=nb).map(|b| (1, [b, nc], [b, 0]));
        for (side, face, [b, c]) in across_b.chain(across_c) {
            let (face, border) = (self.traces_at(face[0], face[1]), self.traces_at(b, c));
            let nearest = (c.saturating_sub(1) * nb + b.saturating_sub(1)) * length;
            self.border.extend((0..length).map(|i| moving(nearest + i, border + i)));
            for row in (0..length * TRACE_ROWS).filter(|_| bits[self.axes[1 + side]] > 0) {
                self.face_moves[side].push(moving(self.face_rows.len(), border * TRACE_ROWS + row));
                self.face_rows.push((face * TRACE_ROWS + row) as u16);
            }
        }
    }
}

/// The passes of a block, from coarse to fine.
pub struct Schedule {
    pub passes: Vec<Pass>,
    /// The row of each cell.
    pub rows: Vec<u16>,
}

/// The latest schedules: successive chunks keep asking for the same few.
#[derive(Default)]
pub struct Schedules(Vec<Schedule>);

impl Schedules {
    /// The schedule whose passes run along `axes`, which name each axis once for each of its bits.
    pub fn get(&mut self, grid: &BlockGrid, axes: &[usize]) -> &Schedule {
        let fits = |schedule: &Schedule| schedule.passes.iter().map(|pass| &pass.axes[0]).eq(axes);
        let known = self.0.iter().position(fits).map(|index| self.0.remove(index));
        self.0.truncate(KEPT_SCHEDULES - 1);
        self.0.insert(0, known.unwrap_or_else(|| Schedule::new(grid, axes)));
        &self.0[0]
    }
}

/// Appends the axes of the passes, as the digits of one number, the first pass's lowest.
pub fn write_axes(axes: &[usize], out: &mut Vec<u8>) {
    out.put_varint(axes.iter().rev().fold(0, |number, &axis| number * 3 + axis as u64));
}

/// Takes the axes of the passes of `grid`'s blocks.
pub fn read_axes(input: &mut Reader<'_>, grid: &BlockGrid) -> Result<Vec<usize>, Malformed> {
    let (mut number, mut bits, mut axes) = (input.varint()?, [0; 3], Vec::new());
    for _ in 0..grid.cells().ilog2() {
        axes.push((number % 3) as usize);
        bits[(number % 3) as usize] += 1;
        number /= 3;
    }
    (number == 0 && bits == grid.bits)
        .then_some(axes)
        .ok_or(Malformed("the passes do not fit the blocks"))
}

impl Schedule {
    fn new(grid: &BlockGrid, order: &[usize]) -> Self {
        let mut rows = vec![0; grid.cells()];
        let mut passes = Vec::new();
        let mut spacing = grid.bits;
        for &axis in order {
            let axes = [axis, usize::from(axis == 0), if axis == 2 { 1 } else { 2 }];
            let shape = axes.map(|a| 1 << (grid.bits[a] - spacing[a]));
            let (length, known) = (shape[0], shape.iter().product());
            let mut pass = Pass { axes, shape, line_places: vec![0; known], ..Pass::default() };
            for (target, place) in places(shape).enumerate() {
                let mut at = [0; 3];
                (0..3).for_each(|i| at[axes[i]] = place[i] << spacing[axes[i]]);
                let before = rows[grid.cell(at)];
                at[axis] += 1 << (spacing[axis] - 1);
                rows[grid.cell(at)] = (known + target) as u16;
                pass.cells.push(grid.cell(at) as u16);

                let line = target / length * (length + HALO_ROWS);
                pass.line_places[usize::from(before)] = (line + 1 + place[0]) as u16;
                if place[0] + 1 == length {
                    pass.halo_moves[0].push(moving(before.into(), line));
                }
                if place[0] < HALO_ROWS - 1 {
                    pass.halo_moves[1].push(moving(before.into(), line + 1 + length + place[0]));
                }
            }
            pass.list_faces(grid.bits);
            passes.push(pass);
            spacing[axis] -= 1;
        }
        Self { passes, rows }
    }
}

//! Moves values between boxes and tiles.
//!
//! Values pass through a staging form, in which each block is contiguous, so that the boxes are
//! read and written nearly in order. A group is staged in the room of the next one's tile.

use super::grid::{BlockGrid, PlacedBox};
use super::tiles::{TiledChunk, Tiles};
use crate::points::{Lattice, widened};
use crate::scan::{plain_range, plain_zeros};
use crate::simd::{AHEAD, Isa, LANES, Square, dispatch, greater, lesser, prefetch, transpose};
use amric_core::{Range, Real, View};
use fearless_simd::{f32x8, f64x8, prelude::*};
use std::array::from_fn;

/// The run of cells that is converted without a loop: the side of a cubic block.
const RUN: usize = 8;

/// The lines of one box that lie in one plane of one block.
struct Patch {
    /// Its first cell, counted from the box's.
    at: [usize; 3],
    width: usize,
    lines: usize,
    /// Where that cell is staged.
    staged: usize,
    /// From there to the next line.
    side: usize,
}

impl Tiles {
    /// Stages the points of the boxes' values. Returns the values' range, if all points are finite.
    pub fn stage<T: Real>(
        &mut self,
        isa: Isa,
        grid: &BlockGrid,
        lattice: Lattice,
        boxes: &[View<'_, T>],
    ) -> Option<Range> {
        let staging = bytemuck::cast_slice_mut(&mut self.rows[self.stride..]);
        dispatch!(isa, portable simd => stage(simd, grid, lattice, boxes, staging))
    }
}

impl TiledChunk<'_> {
    /// Fills the tiles from the staged points.
    pub fn load(&mut self) {
        self.turn(true);
    }

    /// Writes the boxes' values one after another.
    pub fn store<T: Real>(&mut self, out: &mut [T]) {
        self.turn(false);
        let Self { isa, grid, lattice, .. } = *self;
        let staging = bytemuck::cast_slice(&self.tiles.rows[self.tiles.stride..]);
        dispatch!(isa, portable simd => unstage(simd, grid, lattice, staging, out));
    }

    /// Transposes every group from its staging form into its tile, or back.
    fn turn(&mut self, inwards: bool) {
        let (groups, Tiles { rows, stride }) = (self.grid.groups(), &mut *self.tiles);
        let squares = self.schedule.rows.as_chunks::<LANES>().0;
        let firsts: [u16; LANES] = from_fn(|lane| (lane * (squares.len() + 1)) as u16);
        // Where the next group will be read from, counted from this one's tile.
        let next = if inwards { 2 * *stride } else { stride.wrapping_neg() };
        for count in 0..groups {
            let group = if inwards { count } else { groups - 1 - count };
            let (tile, staged) = rows[group * *stride..].split_at_mut(*stride);
            dispatch!(self.isa, simd => for (square, cells) in squares.iter().enumerate() {
                prefetch(tile, next.wrapping_add(square * LANES), LANES);
                let mut from = Square { rows: &mut staged[square..], picks: &firsts };
                let mut to = Square { rows: &mut *tile, picks: cells };
                if !inwards {
                    std::mem::swap(&mut from, &mut to);
                }
                transpose(simd, Square { rows: &*from.rows, picks: from.picks }, to);
            });
        }
    }
}

#[inline(always)]
fn stage<S: Simd, T: Real>(
    simd: S,
    grid: &BlockGrid,
    lattice: Lattice,
    boxes: &[View<'_, T>],
    to: &mut [f32],
) -> Option<Range> {
    // Any value that is not finite makes this NaN.
    let mut poison = f32x8::splat(simd, 0.0);
    let [mut low, mut high] =
        [f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, f64::NEG_INFINITY)];
    let (mut finite, mut rest, plane) = (true, Range::EMPTY, grid.cell([0, 0, 1]));
    for (placed, &View { values, row_stride, plane_stride, .. }) in grid.boxes.iter().zip(boxes) {
        for_patches(
            grid,
            placed,
            #[inline(always)]
            |Patch { at: [x, y, z], width, lines, staged, side }| {
                let first = x + y * row_stride + z * plane_stride;
                let to = &mut to[staged..][..(lines - 1) * side + width];
                for run in (0..width / RUN).map(|run| run * RUN) {
                    for line in 0..lines {
                        let at = first + run + line * row_stride;
                        prefetch(values, at + AHEAD.max(RUN * row_stride), 1);
                        prefetch(to, run + line * side + plane, 1);
                        let values = widened(simd, &values[at..at + RUN]);
                        (low, high) = (lesser(values, low), greater(values, high));
                        let points = lattice.points(values);
                        poison += points * 0.0;
                        points.store_slice(&mut to[run + line * side..][..RUN]);
                    }
                }
                let done = width / RUN * RUN;
                for line in (0..lines).take_while(|_| done < width) {
                    let points = &mut to[line * side..][done..width];
                    finite &= stage_rest(
                        &lattice,
                        &values[first + line * row_stride..][done..width],
                        points,
                        &mut rest,
                    );
                }
            },
        );
    }
    let range = Range { min: low.reduce_min(), max: high.reduce_max() }.union(rest);
    (finite && poison.simd_eq(poison).all_true()).then(|| plain_zeros(range))
}

/// Converts less than a run, widens `range` to it, and returns whether it is finite.
#[inline(never)]
fn stage_rest<T: Real>(
    lattice: &Lattice,
    values: &[T],
    points: &mut [f32],
    range: &mut Range,
) -> bool {
    *range = range.union(plain_range(values));
    points.iter_mut().zip(values).fold(true, |finite, (point, value)| {
        *point = lattice.point(value.to_f64());
        finite & point.is_finite()
    })
}

#[inline(always)]
fn unstage<S: Simd, T: Real>(
    simd: S,
    grid: &BlockGrid,
    lattice: Lattice,
    from: &[f32],
    mut out: &mut [T],
) {
    let plane = grid.cell([0, 0, 1]);
    for placed in &grid.boxes {
        let [nx, ny, _] = placed.shape;
        for_patches(
            grid,
            placed,
            #[inline(always)]
            |Patch { at: [x, y, z], width, lines, staged, side }| {
                let first = (z * ny + y) * nx + x;
                let from = &from[staged..][..(lines - 1) * side + width];
                for run in (0..width / RUN).map(|run| run * RUN) {
                    for line in 0..lines {
                        let at = first + run + line * nx;
                        prefetch(out, at + AHEAD.max(RUN * nx), 1);
                        prefetch(from, run + line * side + plane, 1);
                        let points = f32x8::from_slice(simd, &from[run + line * side..][..RUN]);
                        lattice.values(points, &mut out[at..at + RUN]);
                    }
                }
                let done = width / RUN * RUN;
                for line in (0..lines).take_while(|_| done < width) {
                    let values = &mut out[first + line * nx..][done..width];
                    unstage_rest(&lattice, &from[line * side..][done..width], values);
                }
            },
        );
        out = &mut out[placed.cells()..];
    }
}

#[inline(never)]
fn unstage_rest<T: Real>(lattice: &Lattice, points: &[f32], values: &mut [T]) {
    values.iter_mut().zip(points).for_each(|(value, &at)| *value = T::from_f64(lattice.value(at)));
}

/// Visits the patches of a box, in the order of their first cells.
#[inline(always)]
fn for_patches(grid: &BlockGrid, placed: &PlacedBox, mut visit: impl FnMut(Patch)) {
    let (side, cells) = (grid.bits.map(|bits| 1usize << bits), grid.cells());
    let [nx, ny, _] = placed.blocks;
    for z in 0..placed.shape[2] {
        let plane = placed.start[2] + z;
        let mut y = 0;
        for block_y in 0..ny {
            let lines = placed.span(1, block_y, side[1]);
            let slots = &grid.slots[placed.first + ((plane >> grid.bits[2]) * ny + block_y) * nx..];
            let first = grid.cell([0, lines.start, plane & (side[2] - 1)]);
            let mut x = 0;
            for (block_x, &slot) in slots[..nx].iter().enumerate() {
                let span = placed.span(0, block_x, side[0]);
                let staged = slot as usize * (cells + LANES) + first + span.start;
                let (at, side) = ([x, y, z], side[0]);
                let (width, lines) = (span.len(), lines.len());
                if width == RUN && lines == RUN && side == RUN {
                    // The usual patch, for which the visitor's loops unroll.
                    visit(Patch { at, width: RUN, lines: RUN, staged, side: RUN });
                } else {
                    visit(Patch { at, width, lines, staged, side });
                }
                x += span.len();
            }
            y += lines.len();
        }
    }
}

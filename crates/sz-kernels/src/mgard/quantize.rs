//! From coefficients to whole codes and back, and the corrections that make a bound strict.
//!
//! Codes are `i32`s, kept in rows as their bits. Those of a tile of class 0 are all 0, and are not
//! written to the rows or read from them.

use super::classes::{Classes, class_of};
use super::grid::Grid;
use super::shape::TILE_ROWS;
use super::steps::TileSteps;
use crate::entropy::rans::MAX_TOKEN;
use crate::points::Lattice;
use crate::simd::{Floats, InstructionSet, Ints, LaneSet, Mask, Row};

/// A coefficient of more than this many steps counts as significant.
pub const SIGNIFICANT: f32 = 0.6;
/// Where all are significant, coefficients below this many steps become 0. Rounding down from a
/// little above a half saves more in bits than it costs in error.
pub const DEAD_ZONE: f32 = 0.55;
/// Each halving of the significant share makes a code that is not 0 a bit dearer, and widens the dead
/// zone by this much.
pub const WIDENING: f32 = 0.04;

type Tile = [Row; TILE_ROWS];

/// The tiles of each block.
#[inline(always)]
fn blocks<'a>(grid: &Grid, rows: &'a [Row]) -> impl Iterator<Item = &'a [Tile]> + use<'a> {
    rows.as_chunks().0.chunks_exact(grid.shape().tiles())
}

#[inline(always)]
fn blocks_mut<'a>(
    grid: &Grid,
    rows: &'a mut [Row],
) -> impl Iterator<Item = &'a mut [Tile]> + use<'a> {
    rows.as_chunks_mut().0.chunks_exact_mut(grid.shape().tiles())
}

/// The lanes of a tile's row that lie in `cells`.
#[inline(always)]
pub fn lanes_of<S: InstructionSet>(simd: S, cells: u64, row: usize) -> Mask<S> {
    Mask::of(simd, (cells >> (row as u32 * LaneSet::BITS)) as LaneSet)
}

/// The sum of the lanes.
#[inline(always)]
pub fn total<S: InstructionSet>(numbers: Ints<S>) -> u32 {
    numbers.to_array().iter().fold(0, |sum, &number| sum.wrapping_add(number as u32))
}

/// Gives the codes and classes of all blocks' coefficients.
#[inline(always)]
pub fn quantize<S: InstructionSet>(
    simd: S,
    grid: &Grid,
    steps: &[TileSteps],
    coefficients: &[Row],
    codes: &mut [Row],
    classes: &mut [Classes],
) {
    for (block, (from, to)) in blocks(grid, coefficients).zip(blocks_mut(grid, codes)).enumerate() {
        let coded = grid.coded(block);
        for (tile, (from, to)) in from.iter().zip(to).enumerate() {
            classes[block][tile] = match coded[tile].count_ones() {
                0 => 0,
                cells => quantize_tile(simd, from, 1.0 / steps[block][tile], cells, to),
            };
        }
    }
}

#[inline(always)]
fn quantize_tile<S: InstructionSet>(
    simd: S,
    coefficients: &Tile,
    per_step: f32,
    cells: u32,
    codes: &mut Tile,
) -> u8 {
    let mut significant = 0;
    for row in coefficients {
        significant += (row.get(simd).abs() * per_step).above(SIGNIFICANT).lanes().count_ones();
    }
    if significant == 0 {
        return 0;
    }
    let dead_zone = DEAD_ZONE + WIDENING * (cells / significant).ilog2() as f32;
    let zero = Ints::splat(simd, 0);
    let mut sum = zero;
    for (row, codes) in coefficients.iter().zip(codes) {
        let size = row.get(simd).abs() * per_step;
        let rounded = (size + (1.0 - DEAD_ZONE)).min(MAX_TOKEN as f32);
        let size = size.above(dead_zone).select(rounded, 0.0).truncate();
        *codes = bytemuck::cast(row.get(simd).above(0.0).select(size, zero - size).to_array());
        sum = sum + size;
    }
    class_of(total(sum), cells)
}

/// Gives the coefficients that the codes stand for, with NaN for the cells that are not coded.
#[inline(always)]
pub fn dequantize<S: InstructionSet>(
    simd: S,
    grid: &Grid,
    steps: &[TileSteps],
    codes: &[Row],
    classes: &[Classes],
    coefficients: &mut [Row],
) {
    for (block, (to, from)) in blocks_mut(grid, coefficients).zip(blocks(grid, codes)).enumerate() {
        let coded = grid.coded(block);
        for (tile, (from, to)) in from.iter().zip(to).enumerate() {
            for row in 0..TILE_ROWS {
                let coefficients = match classes[block][tile] {
                    0 => Floats::splat(simd, 0.0),
                    _ => from[row].get(simd).bits().float() * steps[block][tile],
                };
                to[row].set(lanes_of(simd, coded[tile], row).select(coefficients, f32::NAN));
            }
        }
    }
}

/// The step of a correction. Its nearest multiple leaves a point at most the slack off.
pub fn correction_step(lattice: &Lattice) -> f32 {
    (2 * lattice.slack + 1) as f32
}

/// The point of the lattice that a recomposed value stands for.
#[inline(always)]
fn nearest_point<S: InstructionSet>(values: Floats<S>, [low, high]: [f32; 2]) -> Floats<S> {
    values.max(low).min(high).round()
}

/// Turns the original `points` of level 0 into the codes that take the `recomposed` values to within
/// the bound of them. All of this is exact, since the numbers are whole and small.
#[inline(always)]
pub fn find_corrections<S: InstructionSet>(
    simd: S,
    grid: &Grid,
    lattice: &Lattice,
    recomposed: &[Row],
    points: &mut [Row],
    classes: &mut [Classes],
) {
    let (ends, per_step) = (lattice.ends(), 1.0 / correction_step(lattice));
    for (block, (points, values)) in
        blocks_mut(grid, points).zip(blocks(grid, recomposed)).enumerate()
    {
        let cells = &grid.blocks[block].cells;
        classes[block] = Classes::default();
        for (tile, (points, values)) in points.iter_mut().zip(values).enumerate() {
            let mut sum = Floats::splat(simd, 0.0);
            for (points, values) in points.iter_mut().zip(values) {
                let miss = points.get(simd) - nearest_point(values.get(simd), ends);
                let codes = (miss * per_step).round().or(0.0);
                *points = bytemuck::cast(codes.truncate().to_array());
                sum += codes.abs();
            }
            if sum.above(0.0).any() {
                classes[block][tile] = class_of(total(sum.truncate()), cells[tile].count_ones());
            }
        }
    }
}

/// Turns the `recomposed` values of level 0 into points, and adds any corrections.
#[inline(always)]
pub fn settle<S: InstructionSet>(
    simd: S,
    grid: &Grid,
    lattice: &Lattice,
    corrections: &[Row],
    classes: &[Classes],
    recomposed: &mut [Row],
) {
    let (ends, step) = (lattice.ends(), correction_step(lattice));
    for (block, values) in blocks_mut(grid, recomposed).take(grid.finest().len()).enumerate() {
        let classes = classes.get(block).copied().unwrap_or_default();
        for (tile, values) in values.iter_mut().enumerate() {
            let first = block * grid.shape().rows() + tile * TILE_ROWS;
            for (row, values) in values.iter_mut().enumerate() {
                let mut points = nearest_point(values.get(simd), ends);
                if classes[tile] > 0 {
                    points += corrections[first + row].get(simd).bits().float() * step;
                }
                values.set(points);
            }
        }
    }
}

//! One level of the decomposition along sixteen lines at once, in three steps that each undo exactly.
//!
//! 1. *Interpolate.* Each odd cell becomes a detail `d`: itself less the linear interpolant of the
//!    even cells beside it. Call that interpolation `L`.
//! 2. *Project.* The even cells become those `c` whose interpolant is nearest to the whole line, in
//!    the sum of squares. The normal equations are `(I + LᵀL) (c - even) = Lᵀ d`: a tridiagonal
//!    mass matrix, and the details transferred to the coarse cells.
//! 3. *Bend.* What the curvature of `c` foretells of each detail is taken from it.
//!
//! NaN marks a cell that the line lacks. It stays NaN and has no weight, so a line may have holes and
//! ends anywhere, and falls apart into runs that do not affect each other.

use crate::simd::{Floats, InstructionSet, Row};

/// The weight of the curvature. A cubic through the even cells would have 1/16; projection sharpens them.
pub const BEND: f32 = 0.07;
/// The weight of the slope for a detail beyond the end of a run. A straight line would have 1/2,
/// which also carries the errors of coarse cells further.
pub const SLOPE: f32 = 0.3;
/// Added to each equation's right side. Without it, solutions would decay through a quiet region
/// into subnormal numbers, which are slow.
pub const FLOOR: f32 = 1.0 / (1 << 30) as f32;

/// Which way to transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From values to coefficients.
    Decompose,
    /// From coefficients to values.
    Recompose,
}

/// An even cell and the odd one after it, in each of sixteen lines.
#[derive(Clone, Copy, Default)]
pub struct Pair {
    pub even: Row,
    pub odd: Row,
}

/// An equation from which the unknown before has been eliminated: `x + ratio * next = partial`.
#[derive(Clone, Copy, Default)]
pub struct Elimination {
    ratio: Row,
    partial: Row,
}

/// Transforms lines in place. There are as many `eliminations` as pairs.
#[inline(always)]
pub fn lift<S: InstructionSet>(
    simd: S,
    direction: Direction,
    line: &mut [Pair],
    eliminations: &mut [Elimination],
) {
    match direction {
        Direction::Decompose => {
            interpolate(simd, -1.0, line);
            project(simd, 1.0, line, eliminations);
            bend(simd, -1.0, line);
        }
        Direction::Recompose => {
            bend(simd, 1.0, line);
            project(simd, -1.0, line, eliminations);
            interpolate(simd, 1.0, line);
        }
    }
}

/// The even cell of pair `i`, which may lie beyond the end.
#[inline(always)]
fn even_at<S: InstructionSet>(simd: S, line: &[Pair], i: usize) -> Floats<S> {
    match line.get(i) {
        Some(pair) => pair.even.get(simd),
        None => Floats::splat(simd, f32::NAN),
    }
}

/// Adds `sign` times the interpolant to each odd cell. Beside just one even cell, it is that cell.
#[inline(always)]
fn interpolate<S: InstructionSet>(simd: S, sign: f32, line: &mut [Pair]) {
    for i in 0..line.len() {
        let (before, after) = (even_at(simd, line, i), even_at(simd, line, i + 1));
        let sum = (before.or(after) + after.or(before)).or(0.0);
        let odd = line[i].odd.get(simd);
        line[i].odd.set(odd + sum * (0.5 * sign));
    }
}

/// Adds `sign` times the solution of the normal equations to the even cells, by Thomas's algorithm.
/// The matrix is diagonally dominant, so that needs no pivots.
#[inline(always)]
fn project<S: InstructionSet>(
    simd: S,
    sign: f32,
    line: &mut [Pair],
    eliminations: &mut [Elimination],
) {
    let zero = Floats::splat(simd, 0.0);
    // What the odd cell before gives this equation: to its diagonal, left of that, and on its right.
    let [mut diagonal, mut coupling, mut load] = [zero; 3];
    let [mut ratio, mut partial] = [zero; 2];
    for (i, elimination) in eliminations[..line.len()].iter_mut().enumerate() {
        let detail = line[i].odd.get(simd);
        let has_before = detail.is_number() & even_at(simd, line, i).is_number();
        let has_after = detail.is_number() & even_at(simd, line, i + 1).is_number();
        let weight = (has_before & has_after).select(Floats::splat(simd, 0.5), 1.0);
        let (square, share) = (weight * weight, weight * detail);

        let pivot = (has_before.select(square, zero) + diagonal + 1.0) - coupling * ratio;
        let per_pivot = Floats::splat(simd, 1.0) / pivot;
        partial =
            ((has_before.select(share, zero) + load + FLOOR) - coupling * partial) * per_pivot;
        coupling = (has_before & has_after).select(square, zero);
        ratio = coupling * per_pivot;
        elimination.ratio.set(ratio);
        elimination.partial.set(partial);
        diagonal = has_after.select(square, zero);
        load = has_after.select(share, zero);
    }
    let mut solution = zero;
    for (pair, Elimination { ratio, partial }) in line.iter_mut().zip(&*eliminations).rev() {
        solution = partial.get(simd) - ratio.get(simd) * solution;
        pair.even.set(pair.even.get(simd) + solution * sign);
    }
}

/// Adds `sign` times what the rises of the even cells on either side foretell to each detail.
#[inline(always)]
fn bend<S: InstructionSet>(simd: S, sign: f32, line: &mut [Pair]) {
    let inner = Floats::splat(simd, sign * BEND);
    let [mut before, mut after] = [even_at(simd, line, 0), even_at(simd, line, 1)];
    let mut rise_before = Floats::splat(simd, 0.0);
    for i in 0..line.len() {
        let beyond = even_at(simd, line, i + 2);
        let from_before = rise_before * after.is_number().select(inner, sign * SLOPE);
        let from_after = (beyond - after).or(0.0) * before.is_number().select(inner, sign * SLOPE);
        let odd = line[i].odd.get(simd);
        line[i].odd.set(odd + (from_before - from_after));
        rise_before = (after - before).or(0.0);
        before = after;
        after = beyond;
    }
}

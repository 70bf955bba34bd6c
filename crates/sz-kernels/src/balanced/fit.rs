//! Fits the weights of a pass to a few of its groups, by weighted least squares.
//!
//! A code costs about the logarithm of its size, so each target counts by the reciprocal of its
//! estimated variance. Otherwise a few shocks and peaks would decide everything.

use super::parameters::{DIVISORS, MAX_PARAMETER, Parameters, SPLINE_WEIGHTS, TAPS};
use super::passes::Pass;
use super::spline::Lines;
use super::tiles::TiledChunk;
use crate::buffer::room;
use crate::simd::{Floats, InstructionSet, Row, dispatch};
use std::array::from_fn;

/// The estimated variance of the spline: the squared distance from the middle, plus these times
/// the squares of the curvature, the slope and the limit.
const SPLINE_VARIANCE: [f32; 3] = [1.0 / 64.0, 0.25, 24.0];
/// That of the taps: the squared error under a usual weight, plus these times the squares of the
/// neighbours and the limit.
const TAP_VARIANCE: [f32; 2] = [0.1, 12.0];
const USUAL_TAP: f32 = 0.35;
/// The variance of a restored value's error, over the square of the limit.
const NOISE: f32 = 1.0 / 3.0;
/// How much evidence it takes to move a stored weight by one.
const PRIOR_EVIDENCE: f32 = 0.012;
/// The share of a term's own sum that keeps the equations solvable when terms are alike.
const RIDGE: f32 = 1.0 / 4096.0;

/// Normal equations: row `i` holds the sums of term `i` with each term and, last, with the goal.
type Sums<const N: usize> = [[f32; TAPS + 1]; N];

/// The buffers of a fit.
#[derive(Default)]
pub struct Fitter {
    lines: Vec<Row>,
    /// For each sampled target: its distance from the middle, its curvature and its slope. The first
    /// later gives way to the distance from the spline.
    targets: Vec<[Row; 3]>,
}

impl Fitter {
    /// Sets the weights of `parameters`. Those about which the groups say little stay as they were.
    pub fn fit(
        &mut self,
        chunk: &TiledChunk<'_>,
        pass: &Pass,
        groups: &[usize],
        parameters: &mut Parameters,
    ) {
        let limit = parameters.limit(chunk.lattice.slack) as f32 + 0.5;
        let targets = room(&mut self.targets, groups.len() * pass.targets());
        dispatch!(chunk.isa, simd => {
            let mut sums = [Floats::splat(simd, 0.0); 4];
            for (&group, targets) in groups.iter().zip(targets.chunks_mut(pass.targets())) {
                let lines = Lines::collect(simd, chunk, pass, group, &mut self.lines);
                let originals = &chunk.tiles.tile(group)[pass.targets()..];
                sum_spline(lines, originals, limit * limit, targets, &mut sums);
            }
            let curvature = [sums[0].total(), 0.0, 0.0, 0.0, sums[1].total()];
            let slope = [0.0, sums[2].total(), 0.0, 0.0, sums[3].total()];
            let [curvature, slope] = solve([curvature, slope], parameters, 0);
            for [goal, curvatures, slopes] in targets.iter_mut() {
                goal.set(goal.get(simd) - curvatures.get(simd) * curvature - slopes.get(simd) * slope);
            }
            solve(sum_taps(simd, pass, targets, limit * limit), parameters, SPLINE_WEIGHTS);
        });
    }
}

/// Fills the `targets` of one group, and adds to the sums of curvature and slope with themselves and
/// with the goal. No target has both, so they need no sum with each other.
#[inline(always)]
fn sum_spline<S: InstructionSet>(
    lines: Lines<'_>,
    originals: &[Row],
    square_limit: f32,
    targets: &mut [[Row; 3]],
    sums: &mut [Floats<S>; 4],
) {
    let simd = sums[0].simd;
    for (target, (sample, original)) in targets.iter_mut().zip(originals).enumerate() {
        let terms = lines.terms(simd, target);
        let goal = terms.where_present(original.get(simd) - terms.middle, 0.0);
        let curvature = terms.where_present(terms.curvature, 0.0);
        let slope = terms.where_present(terms.slopes(), 0.0);
        let variance =
            curvature * curvature * SPLINE_VARIANCE[0] + slope * slope * SPLINE_VARIANCE[1];
        let weight =
            Floats::splat(simd, 1.0) / (goal * goal + variance + square_limit * SPLINE_VARIANCE[2]);
        sums[0] += curvature * weight * curvature;
        sums[1] += curvature * weight * goal;
        sums[2] += slope * weight * slope;
        sums[3] += slope * weight * goal;
        *sample = [Row(goal.to_array()), Row(curvature.to_array()), Row(slope.to_array())];
    }
}

/// The sums for the taps, over the targets whose neighbours lie in their own blocks.
#[inline(always)]
fn sum_taps<S: InstructionSet>(
    simd: S,
    pass: &Pass,
    targets: &[[Row; 3]],
    square_limit: f32,
) -> Sums<TAPS> {
    let [length, lines, planes] = pass.shape;
    let area = length * lines;
    let mut sums = [[Floats::splat(simd, 0.0); TAPS + 1]; TAPS];
    for target in 0..targets.len() {
        let along = target & (length - 1) != 0;
        let (beside, behind) = (target & (area - length) != 0, target & (area * (planes - 1)) != 0);
        if beside != (lines > 1) || behind != (planes > 1) {
            continue;
        }
        let row =
            |exists, back: usize| if exists { &targets[target - back][0] } else { &Row::ZERO };
        let terms = [
            row(along, 1).get(simd),
            row(beside, length).get(simd),
            row(behind, area).get(simd),
            row(beside && behind, area + length).get(simd),
            row(true, 0).get(simd),
        ];
        let miss = terms[TAPS] - (terms[1] + terms[2]) * USUAL_TAP;
        let squares = terms[0] * terms[0] + terms[1] * terms[1] + terms[2] * terms[2];
        let variance = miss * miss + squares * TAP_VARIANCE[0] + square_limit * TAP_VARIANCE[1];
        let weight = Floats::splat(simd, 1.0) / variance;
        for i in 0..TAPS {
            // The original residuals stand in for restored ones, and lack their noise.
            sums[i][i] += (terms[i] * terms[i]).min(square_limit * NOISE) * weight;
            for j in i..=TAPS {
                sums[i][j] += terms[i] * weight * terms[j];
            }
        }
    }
    let mut totals = [[0.0; TAPS + 1]; TAPS];
    for i in 0..TAPS {
        for j in 0..=TAPS {
            totals[i][j] = sums[i.min(j)][i.max(j)].total();
        }
    }
    totals
}

/// Sets the `N` weights from `first` on to the solution of the equations, and returns them. This is
/// ridge regression towards the last weights, by Gauss-Jordan elimination. The matrix is positive
/// definite, so it needs no pivoting.
fn solve<const N: usize>(mut sums: Sums<N>, parameters: &mut Parameters, first: usize) -> [f32; N] {
    let (weights, divisors) = (&mut parameters.weights[first..], &DIVISORS[first..]);
    for i in 0..N {
        let prior = PRIOR_EVIDENCE * divisors[i] * divisors[i] + sums[i][i] * RIDGE;
        sums[i][i] += prior;
        sums[i][TAPS] += prior * weights[i] as f32 / divisors[i];
    }
    for i in 0..N {
        for other in (0..N).filter(|&other| other != i) {
            let (pivot, factor) = (sums[i], sums[other][i] / sums[i][i]);
            sums[other].iter_mut().zip(pivot).for_each(|(sum, pivot)| *sum -= factor * pivot);
        }
    }
    from_fn(|i| {
        let exact = sums[i][TAPS] / sums[i][i] * divisors[i];
        weights[i] = (exact.round() as i32).clamp(-MAX_PARAMETER, MAX_PARAMETER);
        weights[i] as f32 / divisors[i]
    })
}

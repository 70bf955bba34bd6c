//! Fits the weights of a pass to a few of its groups, by weighted least squares.
//!
//! A code costs about the logarithm of its size, so each target counts by the reciprocal of its
//! likely squared error. Otherwise a few shocks and peaks would decide everything.

use super::passes::Pass;
use super::recipe::{DIVISORS, MAX_SETTING, Recipe, SPLINE_WEIGHTS, TAPS};
use super::simd::{Floats, Row, Simd, on_simd, total};
use super::spline::Lines;
use super::sweep::Field;
use crate::vector::room;
use std::array::from_fn;

/// The likely squared error of the spline: the squared distance from the middle, plus these times
/// the squares of the bend, the slope and the limit.
const SPLINE_DOUBT: [f32; 3] = [1.0 / 64.0, 0.25, 8.0];
/// That of the taps: the squared error under a usual weight, plus these times the squares of the
/// neighbours and the limit.
const TAP_DOUBT: [f32; 2] = [0.1, 12.0];
const USUAL_TAP: f32 = 0.35;
/// The variance of a restored value's error, over the square of the limit.
const NOISE: f32 = 1.0 / 3.0;
/// How much evidence it takes to move a stored weight by one.
const INERTIA: f32 = 0.004;
/// The share of a term's own sum that keeps the equations solvable when terms are alike.
const RIDGE: f32 = 1.0 / 4096.0;

/// Normal equations: row `i` holds the sums of term `i` with each term and, last, with the goal.
type Sums<const N: usize> = [[f32; TAPS + 1]; N];

/// The buffers of a fit.
#[derive(Default)]
pub struct Sample {
    lines: Vec<Row>,
    /// For each sampled target: its distance from the middle, its bend and its slope. The first
    /// later gives way to the distance from the spline.
    targets: Vec<[Row; 3]>,
}

impl Sample {
    /// Sets the weights of `recipe`. Those about which the groups say little stay as they were.
    pub fn fit(&mut self, field: &Field<'_>, pass: &Pass, groups: &[usize], recipe: &mut Recipe) {
        let limit = recipe.limit(field.lattice.slack) as f32 + 0.5;
        let targets = room(&mut self.targets, groups.len() * pass.targets());
        on_simd!(field.isa, simd => {
            let mut sums = [Floats::splat(simd, 0.0); 4];
            for (&group, targets) in groups.iter().zip(targets.chunks_mut(pass.targets())) {
                let lines = Lines::collect(simd, field, (pass, group), &mut self.lines);
                let originals = &field.tiles.tile(group)[pass.targets()..];
                sum_spline(lines, originals, limit * limit, targets, &mut sums);
            }
            let bend = [total(sums[0]), 0.0, 0.0, 0.0, total(sums[1])];
            let slope = [0.0, total(sums[2]), 0.0, 0.0, total(sums[3])];
            let [bend, slope] = solve([bend, slope], recipe, 0);
            for [goal, bends, slopes] in targets.iter_mut() {
                goal.set(goal.get(simd) - bends.get(simd) * bend - slopes.get(simd) * slope);
            }
            solve(sum_taps(simd, pass, targets, limit * limit), recipe, SPLINE_WEIGHTS);
        });
    }
}

/// Fills the `targets` of one group, and adds to the sums of bend and slope with themselves and
/// with the goal. No target has both, so they need no sum with each other.
#[inline(always)]
fn sum_spline<S: Simd>(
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
        let bend = terms.where_present(terms.bend, 0.0);
        let slope = terms.where_present(terms.slopes(), 0.0);
        let doubt = bend * bend * SPLINE_DOUBT[0] + slope * slope * SPLINE_DOUBT[1];
        let trust =
            Floats::splat(simd, 1.0) / (goal * goal + doubt + square_limit * SPLINE_DOUBT[2]);
        sums[0] += bend * trust * bend;
        sums[1] += bend * trust * goal;
        sums[2] += slope * trust * slope;
        sums[3] += slope * trust * goal;
        *sample = [Row(goal.to_array()), Row(bend.to_array()), Row(slope.to_array())];
    }
}

/// The sums for the taps, over the targets whose neighbours lie in their own blocks.
#[inline(always)]
fn sum_taps<S: Simd>(simd: S, pass: &Pass, targets: &[[Row; 3]], square_limit: f32) -> Sums<TAPS> {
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
        let doubt = miss * miss + squares * TAP_DOUBT[0] + square_limit * TAP_DOUBT[1];
        let trust = Floats::splat(simd, 1.0) / doubt;
        for i in 0..TAPS {
            // The original residuals stand in for restored ones, and lack their noise.
            sums[i][i] += (terms[i] * terms[i]).min(square_limit * NOISE) * trust;
            for j in i..=TAPS {
                sums[i][j] += terms[i] * trust * terms[j];
            }
        }
    }
    let mut totals = [[0.0; TAPS + 1]; TAPS];
    for i in 0..TAPS {
        for j in 0..=TAPS {
            totals[i][j] = total(sums[i.min(j)][i.max(j)]);
        }
    }
    totals
}

/// Sets the `N` weights from `first` on to the solution of the equations, and returns them.
fn solve<const N: usize>(mut sums: Sums<N>, recipe: &mut Recipe, first: usize) -> [f32; N] {
    let (weights, divisors) = (&mut recipe.weights[first..], &DIVISORS[first..]);
    for i in 0..N {
        let inertia = INERTIA * divisors[i] * divisors[i] + sums[i][i] * RIDGE;
        sums[i][i] += inertia;
        sums[i][TAPS] += inertia * weights[i] as f32 / divisors[i];
    }
    for i in 0..N {
        for other in (0..N).filter(|&other| other != i) {
            let (pivot, factor) = (sums[i], sums[other][i] / sums[i][i]);
            sums[other].iter_mut().zip(pivot).for_each(|(sum, pivot)| *sum -= factor * pivot);
        }
    }
    from_fn(|i| {
        let exact = sums[i][TAPS] / sums[i][i] * divisors[i];
        weights[i] = (exact.round() as i32).clamp(-MAX_SETTING, MAX_SETTING);
        weights[i] as f32 / divisors[i]
    })
}

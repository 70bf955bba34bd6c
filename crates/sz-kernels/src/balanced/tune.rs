//! The encoder's choice of each pass's recipe, by robust least squares on a few groups.

use super::activity::Activity;

use super::grid::Grid;
use super::lattice::Lattice;
use super::passes::Pass;
use super::recipe::{DIVISORS, LIFT_DIVISOR, MAX_SETTING, Recipe, TAPS, WHOLE_SHARE};
use super::simd::{Floats, Row, on_simd, total};
use super::spline::Lines;
use super::sweep::Field;
use crate::vector::room;
use fearless_simd::prelude::*;
use std::array::from_fn;

const SHARE_1: i32 = 13;
const SHARE_2: i32 = 10;
const SHARE_3: i32 = 7;
const MIN_TARGETS: usize = 512;
const SAMPLE_ROWS: usize = 256;
const MIN_GROUPS: usize = 2;
const GROUPS_PER_SAMPLE: usize = 4;
const BEND_DOUBT: f32 = 1.0 / 64.0;
const SLOPE_DOUBT: f32 = 0.25;
const SPLINE_FLOOR: f32 = 8.0;
const USUAL_TAP: f32 = 0.35;
const TAP_DOUBT: f32 = 0.1;
const TAP_FLOOR: f32 = 12.0;
const NOISE: f32 = 0.33;
const INERTIA_T: f32 = 0.004;

/// The share of the slack at a level. Errors of coarse cells spread to many fine ones, so tighter
/// bounds there pay for themselves.
pub fn share(level: u32) -> i32 {
    match level {
        0 => WHOLE_SHARE,
        1 => SHARE_1,
        2 => SHARE_2,
        _ => SHARE_3,
    }
}

const GAIN: f32 = 3.0;
const KEEP: f32 = 0.5;
/// Sets the lift that should cancel `excess`, the summed error of the earlier passes.
pub fn lift((grid, lattice): (&Grid, Lattice), pass: &Pass, last: Recipe, excess: f32) -> Recipe {
    if !lattice.touches_zero() || lattice.slack == 0 {
        return last;
    }
    let mean = excess / (grid.blocks * pass.targets()) as f32 / lattice.slack as f32;
    let lift = (last.lift as f32 * KEEP - GAIN * LIFT_DIVISOR * mean).round() as i32;
    Recipe { lift: lift.clamp(-MAX_SETTING, MAX_SETTING), ..last }
}

/// The sums of a weighted least-squares fit: row `i` holds term `i` times each term and the goal.
type Sums<const N: usize> = [[f32; 5]; N];

/// The sample of a pass.
#[derive(Default)]
pub struct Tuner {
    lines: Vec<Row>,
    rows: usize,
    /// For each sampled target: its distance from the middle, its bend and its slope. The first
    /// later gives way to the distance from the spline.
    samples: Vec<[Row; 3]>,
}

impl Tuner {
    /// The recipe for `pass`. Weights about which the sample says little stay near `last`'s.
    pub fn fit(
        &mut self,
        field: &mut Field<'_>,
        pass: &Pass,
        activity: &Activity,
        last: Recipe,
    ) -> Recipe {
        let mut recipe = Recipe { share: share(pass.level), ..last };
        let groups = field.grid.groups();
        let live = |group: usize| activity.latest(group).count_ones() as usize;
        let blocks: usize = (0..groups).map(live).sum();
        if blocks * pass.targets() < MIN_TARGETS {
            return recipe;
        }
        // Evenly spaced among the live blocks, and so mostly where there is much to code.
        let wanted = (SAMPLE_ROWS)
            .div_ceil(pass.targets())
            .max(MIN_GROUPS)
            .min(groups.div_ceil(GROUPS_PER_SAMPLE));
        let mut passed = 0;
        let picked = (0..groups).filter(|&group| {
            let mark = |passed: usize| (2 * passed * wanted + blocks) / (2 * blocks);
            passed += live(group);
            mark(passed) > mark(passed - live(group))
        });
        let picked: Vec<usize> = picked.collect();
        let limit = recipe.limit(field.lattice.slack) as f32 + 0.5;
        on_simd!(field.level, simd => {
            let sums = self.sample(simd, field, pass, &picked, limit);
            let spline = solve(sums, &mut recipe, 0);
            let sums = self.sum_taps(simd, pass, spline, limit);
            solve(sums, &mut recipe, 2);
        });
        recipe
    }

    /// Takes the sample, and returns the sums for the weights of bend and slope.
    #[inline(always)]
    fn sample<S: Simd>(
        &mut self,
        simd: S,
        field: &mut Field<'_>,
        pass: &Pass,
        groups: &[usize],
        limit: f32,
    ) -> Sums<2> {
        let zero = Floats::splat(simd, 0.0);
        let mut sums = [zero; 4];
        self.rows = groups.len() * pass.targets();
        let samples = room(&mut self.samples, self.rows).chunks_mut(pass.targets());
        for (&group, samples) in groups.iter().zip(samples) {
            let lines =
                Lines::collect(simd, (field.grid, field.tiles), (pass, group), &mut self.lines);
            let targets = &field.tiles.tile(group)[pass.targets()..][..pass.targets()];
            for (target, (original, sample)) in targets.iter().zip(samples).enumerate() {
                let terms = lines.terms(simd, target);
                let goal = terms.present.select(original.get(simd) - terms.middle, zero);
                let (bend, slope) = (
                    terms.present.select(terms.bend, zero),
                    terms.present.select(terms.slope, zero),
                );
                let spread = goal * goal
                    + bend * bend * BEND_DOUBT
                    + slope * slope * SLOPE_DOUBT
                    + SPLINE_FLOOR * limit * limit;
                let trust = Floats::splat(simd, 1.0) / spread;
                sums[0] += bend * trust * bend;
                sums[1] += bend * trust * goal;
                sums[2] += slope * trust * slope;
                sums[3] += slope * trust * goal;
                *sample = [Row(goal.to_array()), Row(bend.to_array()), Row(slope.to_array())];
            }
        }
        [
            [total(sums[0]), 0.0, 0.0, 0.0, total(sums[1])],
            [0.0, total(sums[2]), 0.0, 0.0, total(sums[3])],
        ]
    }

    /// The sums for the taps. The residuals stand in for restored ones, so they lack their noise.
    #[inline(always)]
    fn sum_taps<S: Simd>(
        &mut self,
        simd: S,
        pass: &Pass,
        spline: [f32; 2],
        limit: f32,
    ) -> Sums<TAPS> {
        let zero = Floats::splat(simd, 0.0);
        let [length, lines, planes] = pass.shape;
        let mut sums = [[zero; TAPS + 1]; TAPS];
        for group in self.samples[..self.rows].chunks_mut(pass.targets()) {
            for [goal, bend, slope] in group.iter_mut() {
                goal.set(goal.get(simd) - bend.get(simd) * spline[0] - slope.get(simd) * spline[1]);
            }
            for target in 0..group.len() {
                let has = [
                    target & (length - 1),
                    target & (length * (lines - 1)),
                    target & (length * lines * (planes - 1)),
                ]
                .map(|bits| bits != 0);
                if has[1] != (lines > 1) || has[2] != (planes > 1) {
                    continue;
                }
                let at = |exists: bool, back: usize| {
                    if exists { &group[target - back][0] } else { &Row::ZERO }
                };
                let terms = [
                    at(has[0], 1).get(simd),
                    at(has[1], length).get(simd),
                    at(has[2], length * lines).get(simd),
                    at(has[1] && has[2], length * (lines + 1)).get(simd),
                    at(true, 0).get(simd),
                ];
                let miss = terms[4] - (terms[1] + terms[2]) * USUAL_TAP;
                let energy = terms[0] * terms[0] + terms[1] * terms[1] + terms[2] * terms[2];
                let trust = Floats::splat(simd, 1.0)
                    / (miss * miss + energy * TAP_DOUBT + TAP_FLOOR * limit * limit);
                for i in 0..TAPS {
                    let trusted = terms[i] * trust;
                    sums[i][i] += (terms[i] * terms[i]).min(limit * limit * NOISE) * trust;
                    for j in i..=TAPS {
                        sums[i][j] += trusted * terms[j];
                    }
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
}

/// Sets the `N` weights from `first` on to the solution of the normal equations, and returns them.
fn solve<const N: usize>(mut sums: Sums<N>, recipe: &mut Recipe, first: usize) -> [f32; N] {
    let (weights, divisors) = (&mut recipe.weights[first..], &DIVISORS[first..]);
    for i in 0..N {
        // The old weight counts as some evidence, which also keeps the equations solvable.
        let inertia = INERTIA_T * divisors[i] * divisors[i] + sums[i][i] / 4096.0;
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

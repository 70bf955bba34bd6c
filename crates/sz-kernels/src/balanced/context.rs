//! Estimates the size of each code from its surroundings, which picks the code's distribution.
//!
//! The estimate of a code's magnitude `y` is linear in seven features `x`, none negative:
//! `m = sum(w[n] * x[n])`. Encoder and decoder both learn the weights from the codes so far, so they
//! cost no bytes and follow the data from place to place.
//!
//! Magnitudes are roughly geometric, with a variance of `V = m * (m + 1/2)`. The quasi-likelihood of
//! such a model is greatest where `sum(x[n] * (y - m) / V) = 0` for each feature. The multiplicative
//! update of non-negative regression (Lee and Seung; Richardson and Lucy) has that fixed point:
//!
//! ```text
//! observed[n] = sum(x[n] * y / V)        expected[n] = sum(x[n] * m / V)
//! w[n] *= (w[n] * observed[n] + 2) / (w[n] * expected[n] + 2)
//! ```
//!
//! It needs no learning rate, and no weight can turn negative. The 2s are a prior, which holds a
//! weight still while its feature explains little. `y` is first cut to `4 * m + 2`, so that one
//! shock does not spoil the weights for the smooth cells after it.

use super::spline::Terms;
use super::traces::Neighbours;
use crate::simd::{Floats, InstructionSet, Mask, Row};

/// The features: 1; the magnitudes of curvature, rise and slope; the sum of those of two
/// neighbours' residuals; and the energies of those two.
const FEATURES: usize = 7;
/// These are measured in lattice units, and the others in steps.
const IN_UNITS: std::ops::Range<usize> = 1..5;
const FIRST_WEIGHTS: [f32; FEATURES] = [0.03125, 0.015625, 0.015625, 0.125, 0.0625, 0.25, 0.25];
const MIN_WEIGHT: f32 = 1.0 / 2048.0;
const MAX_WEIGHT: f32 = 16.0;
/// How much evidence a weight's old value counts for.
const PRIOR_EVIDENCE: f32 = 2.0;
/// A magnitude is cut to its estimate times the first of these, plus the second.
const OUTLIER_FACTOR: f32 = 4.0;
const OUTLIER_OFFSET: f32 = 2.0;
/// The variance of a magnitude is about its mean, times its mean plus this.
const VARIANCE_OFFSET: f32 = 0.5;
/// The spacing of the training rows grows each time there have been this many, up to the limit.
const ROWS_PER_SPACING: usize = 64;
const MAX_SPACING: usize = 19;
/// The weights are updated once they have been tried on this many training rows.
const BATCH_ROWS: usize = 8;

/// The weights of the features in one pass, all per step of that pass.
#[derive(Clone, Copy)]
pub struct Weights([f32; FEATURES]);

impl Weights {
    /// The part of the estimate that the known cells give. It waits on no code of this pass.
    #[inline(always)]
    pub fn prior<S: InstructionSet>(&self, terms: &Terms<S>) -> Floats<S> {
        let [constant, curvature, rise, slope, ..] = self.0;
        let mut steepness = terms.rise.abs() * rise;
        if let Some(slopes) = terms.slope {
            steepness += slopes.abs() * slope;
        }
        (terms.curvature.abs() * curvature + constant) + steepness
    }

    /// The expected magnitude of a code.
    #[inline(always)]
    pub fn estimate<S: InstructionSet>(&self, prior: Floats<S>, near: &Neighbours<S>) -> Floats<S> {
        let [.., residuals, beside, behind] = self.0;
        let sum = prior + residual_feature(near) * residuals;
        sum + (near.energies[0] * beside + near.energies[1] * behind)
    }
}

#[inline(always)]
fn residual_feature<S: InstructionSet>(near: &Neighbours<S>) -> Floats<S> {
    near.residuals[0].abs() + near.residuals[1].abs()
}

/// A row of codes to train on.
pub struct Observation<S: InstructionSet> {
    pub terms: Terms<S>,
    pub near: Neighbours<S>,
    /// The magnitudes of the codes.
    pub size: Floats<S>,
    /// The lanes that have a code.
    pub coded: Mask<S>,
}

/// The two sums of one feature, in each lane.
#[derive(Clone, Copy, Default)]
struct Evidence {
    observed: Row,
    expected: Row,
}

/// The weights of the features, and the evidence for changing them.
pub struct SizeModel {
    weights: [f32; FEATURES],
    evidence: [Evidence; FEATURES],
    /// Training rows since the last update.
    batch_rows: usize,
    /// Training rows in all.
    trained_rows: usize,
    /// Coded rows to pass over before the next training row.
    pub skip: usize,
}

impl SizeModel {
    pub fn new() -> Self {
        Self {
            weights: FIRST_WEIGHTS,
            evidence: Default::default(),
            batch_rows: 0,
            trained_rows: 0,
            skip: 0,
        }
    }

    /// The weights for a pass whose step has this reciprocal.
    #[inline(always)]
    pub fn weights(&self, per_step: f32) -> Weights {
        let mut weights = self.weights;
        weights[IN_UNITS].iter_mut().for_each(|weight| *weight *= per_step);
        Weights(weights)
    }

    /// Coded rows from one training row to the next. It grows as the weights settle, and is odd so
    /// that all places in a block have their turn.
    #[inline(always)]
    pub fn spacing(&self) -> usize {
        2 * (self.trained_rows / ROWS_PER_SPACING).min(MAX_SPACING / 2) + 1
    }

    /// Adds a row that was coded with `weights` to the sums.
    #[inline(always)]
    pub fn observe<S: InstructionSet>(&mut self, weights: Weights, row: &Observation<S>) {
        let Observation { terms, near, size, coded } = row;
        let simd = size.simd;
        let one = Floats::splat(simd, 1.0);
        let features = [
            one,
            terms.curvature.abs(),
            terms.rise.abs(),
            terms.slopes().abs(),
            residual_feature(near),
            near.energies[0],
            near.energies[1],
        ];
        let mean = weights.estimate(weights.prior(terms), near);
        let per_variance = coded.select(one / (mean * (mean + VARIANCE_OFFSET)), 0.0);
        let observed = size.min(mean * OUTLIER_FACTOR + OUTLIER_OFFSET) * per_variance;
        let expected = mean * per_variance;
        for (sums, feature) in self.evidence.iter_mut().zip(&features) {
            sums.observed.set(sums.observed.get(simd) + *feature * observed);
            sums.expected.set(sums.expected.get(simd) + *feature * expected);
        }
        self.batch_rows += 1;
        self.trained_rows += 1;
    }

    /// Whether there is enough evidence for an update.
    #[inline(always)]
    pub fn batch_is_full(&self) -> bool {
        self.batch_rows >= BATCH_ROWS
    }

    /// Applies the update rule to the evidence about the weights `used`, and starts a new batch.
    #[inline(always)]
    pub fn update<S: InstructionSet>(&mut self, simd: S, used: Weights) {
        for ((weight, used), sums) in self.weights.iter_mut().zip(used.0).zip(&mut self.evidence) {
            let observed = sums.observed.get(simd).total() * used + PRIOR_EVIDENCE;
            let expected = sums.expected.get(simd).total() * used + PRIOR_EVIDENCE;
            *weight = (*weight * (observed / expected)).clamp(MIN_WEIGHT, MAX_WEIGHT);
            *sums = Evidence::default();
        }
        self.batch_rows = 0;
    }
}

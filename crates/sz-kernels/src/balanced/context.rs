//! Guesses the size of each code from its surroundings, and so picks its distribution.
//!
//! The guess is a weighted sum of clues. Encoder and decoder both learn the weights from the codes
//! so far, so they cost no bytes and follow the data from place to place.

use super::ans::{Choice, MAX_SHIFT};
use super::simd::{Floats, Ints, Mask, Row, Simd, total};
use super::spline::Terms;
use super::tables::CONTEXTS;
use super::traces::Near;

/// The clues: 1, the sizes of bend, rise and slope, those of two residuals, and the energies.
const CLUES: usize = 7;
/// These are measured in lattice units, and the others in steps.
const IN_UNITS: std::ops::Range<usize> = 1..5;
const FIRST_WEIGHTS: [f32; CLUES] = [0.03125, 0.015625, 0.015625, 0.125, 0.0625, 0.25, 0.25];
const MIN_WEIGHT: f32 = 1.0 / 2048.0;
const MAX_WEIGHT: f32 = 16.0;
/// How much evidence a weight's old value counts for.
const INERTIA: f32 = 2.0;
/// A code teaches as if it were no larger than its guess times the first of these, plus the second.
const SURPRISE_FACTOR: f32 = 4.0;
const SURPRISE_SIZE: f32 = 2.0;
/// The variance of a code's size is about its mean, times its mean plus this.
const SPREAD: f32 = 0.5;
/// The spacing of the rows that teach grows each time this many have, up to the limit.
const ROWS_PER_SPACING: usize = 64;
const MAX_SPACING: usize = 19;
/// The weights change once they have been tried on this many rows.
const LESSON_ROWS: usize = 8;

/// Guesses of 2 to this power or more have their low bits stored raw.
const SHIFTED_FROM: i32 = 3;
const CONTEXTS_PER_OCTAVE: i32 = 3;
const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: i32 = f32::MAX_EXP - 1;

/// The weights of the clues in one pass.
#[derive(Clone, Copy)]
pub struct Weights([f32; CLUES]);

impl Weights {
    /// The part of the guess that the known cells give.
    #[inline(always)]
    pub fn hint<S: Simd>(&self, terms: &Terms<S>) -> Floats<S> {
        let [one, bend, rise, slope, ..] = self.0;
        let mut steepness = terms.rise.abs() * rise;
        if let Some(slopes) = terms.slope {
            steepness += slopes.abs() * slope;
        }
        (terms.bend.abs() * bend + one) + steepness
    }

    /// The expected size of a code.
    #[inline(always)]
    pub fn guess<S: Simd>(&self, hint: Floats<S>, near: &Near<S>) -> Floats<S> {
        let [.., residuals, beside, behind] = self.0;
        let sum = hint + residual_clue(near) * residuals;
        sum + (near.energies[0] * beside + near.energies[1] * behind)
    }
}

#[inline(always)]
fn residual_clue<S: Simd>(near: &Near<S>) -> Floats<S> {
    near.residuals[0].abs() + near.residuals[1].abs()
}

/// The weights of the clues, and the evidence for changing them.
pub struct Model {
    weights: [f32; CLUES],
    /// For each clue, its weighted sums with the sizes that were found and that were guessed.
    evidence: [[Row; 2]; CLUES],
    rows: usize,
    /// Coded rows to pass over before the next one that teaches.
    pub skip: usize,
    /// Rows that have taught.
    taught: usize,
}

impl Model {
    pub fn new() -> Self {
        Self { weights: FIRST_WEIGHTS, evidence: Default::default(), rows: 0, skip: 0, taught: 0 }
    }

    /// The weights for a pass whose step has this reciprocal.
    #[inline(always)]
    pub fn weights(&self, per_step: f32) -> Weights {
        let mut weights = self.weights;
        weights[IN_UNITS].iter_mut().for_each(|weight| *weight *= per_step);
        Weights(weights)
    }

    /// Coded rows from one that teaches to the next. It grows as the weights settle, and is odd so
    /// that all places in a block have their turn.
    #[inline(always)]
    pub fn spacing(&self) -> usize {
        2 * (self.taught / ROWS_PER_SPACING).min(MAX_SPACING / 2) + 1
    }

    /// Notes that the lanes of `coded` had codes of `size` in these surroundings.
    #[inline(always)]
    pub fn note<S: Simd>(
        &mut self,
        weights: Weights,
        (terms, near): (&Terms<S>, &Near<S>),
        size: Floats<S>,
        coded: Mask<S>,
    ) {
        let simd = size.simd;
        let (one, guess) = (Floats::splat(simd, 1.0), weights.guess(weights.hint(terms), near));
        let [beside, behind] = near.energies;
        let clues = [
            one,
            terms.bend.abs(),
            terms.rise.abs(),
            terms.slopes().abs(),
            residual_clue(near),
            beside,
            behind,
        ];

        let trust = coded.select(one / (guess * (guess + SPREAD)), Floats::splat(simd, 0.0));
        let sizes = [size.min(guess * SURPRISE_FACTOR + SURPRISE_SIZE) * trust, guess * trust];
        for (sums, clue) in self.evidence.iter_mut().zip(&clues) {
            for (sum, size) in sums.iter_mut().zip(&sizes) {
                sum.set(sum.get(simd) + *clue * *size);
            }
        }
        self.rows += 1;
        self.taught += 1;
    }

    /// Whether there is enough evidence to learn from.
    #[inline(always)]
    pub fn has_lesson(&self) -> bool {
        self.rows >= LESSON_ROWS
    }

    /// Scales each weight by how far its share of the guesses fell short.
    #[inline(always)]
    pub fn learn<S: Simd>(&mut self, simd: S, used: Weights) {
        for ((weight, used), sums) in self.weights.iter_mut().zip(used.0).zip(&mut self.evidence) {
            let (found, guessed) = (total(sums[0].get(simd)), total(sums[1].get(simd)));
            let ratio = (found * used + INERTIA) / (guessed * used + INERTIA);
            *weight = (*weight * ratio).clamp(MIN_WEIGHT, MAX_WEIGHT);
            *sums = [Row::ZERO; 2];
        }
        self.rows = 0;
    }
}

/// The distribution for codes of the guessed size. Lanes outside `coded` get the empty context.
#[inline(always)]
pub fn choose<S: Simd>(guess: Floats<S>, coded: Mask<S>) -> Choice<S> {
    const TOP: i32 = EXPONENT_BIAS + SHIFTED_FROM;
    const LARGEST: i32 = ((TOP + MAX_SHIFT as i32) << FRACTION_BITS) - 1;
    // The bits of a float are close to its logarithm, and the same on every machine.
    let zero = Ints::splat(guess.simd, 0);
    let mut bits = guess.bits();
    let mut shift = None;
    if (coded & bits.above((TOP << FRACTION_BITS) - 1)).any() {
        bits = coded.select(bits.min(LARGEST), zero);
        let octaves = ((bits >> FRACTION_BITS) - (TOP - 1)).max(0);
        bits = bits - (octaves << FRACTION_BITS);
        shift = Some(octaves);
    }
    let rank = ((bits >> 2) * CONTEXTS_PER_OCTAVE) >> (FRACTION_BITS - 2);
    let context = (rank - (TOP * CONTEXTS_PER_OCTAVE - CONTEXTS as i32)).max(1);
    Choice { context: coded.select(context, zero), shift }
}

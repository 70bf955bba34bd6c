//! Guesses the size of each code from its surroundings, and so picks its distribution.
//!
//! The guess is a weighted sum of clues. Encoder and decoder both learn the weights from the codes
//! so far, so they cost no bytes and follow the data from place to place.

use super::ans::{Choice, MAX_SHIFT};
use super::simd::{Floats, Ints, Mask, Row, total};
use super::tables::CONTEXTS;
use fearless_simd::prelude::*;

pub const CLUES: usize = 8;
/// Clues from this one on are measured in lattice units, and the others in steps.
const FIRST_IN_UNITS: usize = 4;
const FIRST_WEIGHTS: [f32; CLUES] =
    [0.03125, 0.0625, 0.125, 0.25, 0.03125, 0.015625, 0.015625, 0.125];
const MIN_WEIGHT: f32 = 1.0 / 2048.0;
const MAX_WEIGHT: f32 = 16.0;
/// How much evidence a weight's old value counts for.
const INERTIA: f32 = 4.0;
/// A code teaches as if it were no larger than its guess times the first of these, plus the second.
const SURPRISE_FACTOR: f32 = 8.0;
const SURPRISE_SIZE: f32 = 2.0;
/// The weights change once they have been tried on this many rows.
const LESSON_ROWS: usize = 32;

/// Guesses of 2 to this power or more have their low bits stored raw.
const SHIFTED_FROM: i32 = 3;
const CONTEXTS_PER_OCTAVE: i32 = 3;
const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: i32 = f32::MAX_EXP - 1;

/// The weights of the clues, and the evidence for changing them.
pub struct Model {
    weights: [f32; CLUES],
    /// For each clue, its weighted sums with the sizes that were found and that were guessed.
    evidence: [[Row; 2]; CLUES],
    rows: usize,
}

impl Model {
    pub fn new() -> Self {
        Self { weights: FIRST_WEIGHTS, evidence: Default::default(), rows: 0 }
    }

    /// The weights for a pass whose step has this reciprocal.
    #[inline(always)]
    pub fn weights(&self, per_step: f32) -> [f32; CLUES] {
        std::array::from_fn(|i| self.weights[i] * if i < FIRST_IN_UNITS { 1.0 } else { per_step })
    }

    /// Notes that the lanes of `live` had codes of `size`, where `clues` had led to `guess`.
    #[inline(always)]
    pub fn note<S: Simd>(
        &mut self,
        clues: &[Floats<S>; CLUES],
        guess: Floats<S>,
        size: Floats<S>,
        live: Mask<S>,
    ) {
        // The variance of a size is about its mean times this.
        let spread = guess + 0.5;
        let one = Floats::splat(guess.simd, 1.0);
        let trust = live.select(one / (guess * spread), Floats::splat(guess.simd, 0.0));
        let sizes = [size.min(guess * SURPRISE_FACTOR + SURPRISE_SIZE) * trust, guess * trust];
        for (sums, &clue) in self.evidence.iter_mut().zip(clues) {
            for (sum, size) in sums.iter_mut().zip(sizes) {
                sum.set(sum.get(guess.simd) + clue * size);
            }
        }
        self.rows += 1;
    }

    /// Scales each weight by how far its share of the guesses fell short, if enough is known.
    #[inline(always)]
    pub fn learn(&mut self, per_step: f32, pass_ends: bool) {
        if self.rows < LESSON_ROWS && !(pass_ends && self.rows > 0) {
            return;
        }
        let used = self.weights(per_step);
        for i in 0..CLUES {
            let [found, guessed] = self.evidence[i];
            let ratio = (total(found) * used[i] + INERTIA) / (total(guessed) * used[i] + INERTIA);
            self.weights[i] = (self.weights[i] * ratio).clamp(MIN_WEIGHT, MAX_WEIGHT);
        }
        (self.evidence, self.rows) = Default::default();
    }
}

/// The weighted sum of the clues. Those that depend on the row before come last, to shorten the wait.
#[inline(always)]
pub fn guess<S: Simd>(weights: &[f32; CLUES], clues: &[Floats<S>; CLUES]) -> Floats<S> {
    let mut sum = Floats::splat(clues[0].simd, weights[0]);
    for i in (1..CLUES).rev() {
        sum += clues[i] * weights[i];
    }
    sum
}

/// The distribution for codes of the guessed size. Lanes outside `live` get the empty context.
#[inline(always)]
pub fn choose<S: Simd>(guess: Floats<S>, live: Mask<S>) -> Choice<S> {
    const TOP: i32 = EXPONENT_BIAS + SHIFTED_FROM;
    const LARGEST: i32 = ((TOP + MAX_SHIFT as i32) << FRACTION_BITS) - 1;
    // The bits of a float are close to its logarithm, and the same on every machine.
    let zero = Ints::splat(guess.simd, 0);
    let bits = live.select(guess.bitcast::<Ints<S>>().min(LARGEST), zero);
    let shift = ((bits >> FRACTION_BITS) - (TOP - 1)).max(0);
    let coarse = (bits - (shift << FRACTION_BITS)) >> 2;
    let rank = (coarse * CONTEXTS_PER_OCTAVE) >> (FRACTION_BITS - 2);
    let context = (rank - (TOP * CONTEXTS_PER_OCTAVE - CONTEXTS as i32)).max(1);
    Choice { context: live.select(context, zero), shift }
}

//! Turns the difference between a value and its prediction into a code, and back, four at a time.
//!
//! Every operation is a plain IEEE one within a lane, so all instruction sets agree.

use crate::contract::Tolerance;
use crate::simd::ROUNDER;
use amric_core::Precision;
use fearless_simd::{f64x4, mask64x4, prelude::*, u64x4};
use std::array::from_fn;

/// Cells that are quantized side by side.
pub const LANES: usize = 4;
/// One code for each lane. A difference of 0, -1, 1, -2... steps has the code 1, 2, 3, 4...
pub type Codes = [u16; LANES];
/// The code of a value that is stored as it is.
pub const EXACT: u16 = 0;
/// The code of a value that its prediction stands for.
pub const PREDICTED: u16 = 1;

/// The most steps that a code can count.
const MAX_STEPS: f64 = i16::MAX as f64;
/// Within this and its reciprocal, no sum of values and no fraction of a step leaves normal floats.
const MAX_MAGNITUDE: f64 = 1e280;

/// The nearest whole numbers, ties to even. Beyond 2^51 the result is merely large.
#[inline(always)]
pub fn round<S: Simd>(values: f64x4<S>) -> f64x4<S> {
    (values + ROUNDER) - ROUNDER
}

/// A bound and a range, ready for use.
#[derive(Clone, Copy, Debug)]
pub struct Quantizer {
    bound: f64,
    /// The distance between the values that neighbouring codes restore to.
    pub step: f64,
    /// The reciprocal of `step`.
    pub per_step: f64,
    /// The prediction for a cell with no restored neighbour: the value in range that is nearest 0.
    pub base: f64,
    min: f64,
    max: f64,
    precision: Precision,
}

/// What became of four values.
pub struct Quantized<S: Simd> {
    pub codes: Codes,
    /// Whether any code is [`EXACT`].
    pub any_exact: bool,
    /// What a decoder will predict later cells from.
    pub restored: f64x4<S>,
    /// The size of the difference, in whole steps; the largest possible for an exact value.
    steps: f64x4<S>,
    /// The error that is left, in steps.
    error: f64x4<S>,
}

impl Quantizer {
    /// `None` for a bound or range so extreme that predictions could overflow or underflow.
    pub fn new(Tolerance { bound, range }: Tolerance, precision: Precision) -> Option<Self> {
        let (min, max) = (range.min + 0.0, range.max + 0.0);
        let bound = if bound > max - min { max - min } else { bound };
        let usable = bound >= 1.0 / MAX_MAGNITUDE && -MAX_MAGNITUDE <= min && max <= MAX_MAGNITUDE;
        let base = if min > 0.0 {
            min
        } else if max < 0.0 {
            max
        } else {
            0.0
        };
        usable.then(|| {
            Self { bound, step: 0.0, per_step: 0.0, base, min, max, precision }.scaled(1.0)
        })
    }

    /// The quantizer of this fraction of the bound.
    pub fn scaled(self, fraction: f64) -> Self {
        let bound = self.bound * fraction;
        Self { bound, step: 2.0 * bound, per_step: 1.0 / (2.0 * bound), ..self }
    }

    /// Codes `values`. One whose restored value would miss the bound gets [`EXACT`].
    #[inline(always)]
    pub fn quantize<S: Simd>(&self, values: f64x4<S>, predictions: f64x4<S>) -> Quantized<S> {
        let splat = |value: f64| f64x4::splat(values.simd, value);
        let steps = round((values - predictions) * self.per_step);
        let mut restored = self.storable(predictions + steps * self.step);
        let mut error = restored - values;
        let mut codes = (steps + steps + 0.5).abs() + 0.5;
        let mut steps = steps.abs();
        let fits = steps.simd_le(MAX_STEPS) & error.abs().simd_le(self.bound);
        let any_exact = fits.any_false();
        if any_exact {
            restored = fits.select(restored, self.stand_in(values, predictions));
            error = fits.select(error, splat(0.0));
            codes = fits.select(codes, splat(EXACT.into()));
            steps = fits.select(steps, splat(MAX_STEPS));
        }
        let codes = (codes + ROUNDER).to_bits();
        let codes = from_fn(|lane| codes[lane] as u16);
        Quantized { codes, any_exact, restored, steps, error: error * self.per_step }
    }

    /// What [`Self::quantize`] would restore and its error in steps, if every code were
    /// [`PREDICTED`]; and the lanes in which that is certain.
    #[inline(always)]
    pub fn accept<S: Simd>(
        &self,
        values: f64x4<S>,
        predictions: f64x4<S>,
    ) -> (f64x4<S>, f64x4<S>, mask64x4<S>) {
        let restored = self.storable(predictions + 0.0);
        let (steps, error) = ((values - predictions) * self.per_step, restored - values);
        (
            restored,
            error * self.per_step,
            steps.abs().simd_lt(0.5) & error.abs().simd_le(self.bound),
        )
    }

    /// The inverse of [`Self::quantize`]. `exact` is asked for the values only if a code is [`EXACT`].
    #[inline(always)]
    pub fn restore<S: Simd>(
        &self,
        codes: Codes,
        predictions: f64x4<S>,
        exact: impl FnOnce() -> [f64; LANES],
    ) -> f64x4<S> {
        let simd = predictions.simd;
        let numbers = f64x4::load_array(simd, from_fn(|lane| codes[lane].into()));
        let sizes = round(numbers * 0.5 - 0.25);
        let steps = (sizes + sizes).simd_eq(numbers).select(-sizes, sizes);
        let restored = self.storable(predictions + steps * self.step);
        let is_exact = numbers.simd_eq(f64::from(EXACT));
        if is_exact.all_false() {
            return restored;
        }
        is_exact.select(self.stand_in(f64x4::load_array(simd, exact()), predictions), restored)
    }

    /// The nearest values that are in range and of the chunk's precision. None of `values` may be -0,
    /// since instruction sets differ in which of two zeros is the larger. No sum with +0 is.
    #[inline(always)]
    fn storable<S: Simd>(&self, values: f64x4<S>) -> f64x4<S> {
        let values = values.max(self.min).min(self.max);
        match self.precision {
            Precision::F32 => values.narrow(values).widen().0,
            Precision::F64 => values,
        }
    }

    /// What neighbours see of exact values: a NaN or an infinity hides behind its prediction.
    #[inline(always)]
    fn stand_in<S: Simd>(&self, values: f64x4<S>, predictions: f64x4<S>) -> f64x4<S> {
        values.is_finite().select(values, self.storable(predictions + 0.0))
    }
}

/// Running totals for each lane, by which an encoder chooses between predictions.
pub struct Tally<S: Simd> {
    /// In fixed point, read off the floats' bits, so that no platform's logarithm is involved.
    logs: u64x4<S>,
    squares: f64x4<S>,
}

impl<S: Simd> Tally<S> {
    /// Bits of fraction in `logs`.
    const FRACTION: u32 = 20;

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { logs: u64x4::splat(simd, 0), squares: f64x4::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn add(&mut self, cells: &Quantized<S>) {
        self.add_steps(cells.steps);
        self.squares += cells.error * cells.error;
    }

    /// Adds what quantizing these differences, in steps, would give if no code were [`EXACT`].
    #[inline(always)]
    pub fn add_differences(&mut self, differences: f64x4<S>) {
        let steps = round(differences);
        self.add_steps(steps.abs());
        self.squares += (differences - steps) * (differences - steps);
    }

    /// Counts whole numbers that are not negative.
    #[inline(always)]
    pub fn add_steps(&mut self, steps: f64x4<S>) {
        let log = (steps + 1.0).to_bits() - 1f64.to_bits();
        self.logs += log >> (f64::MANTISSA_DIGITS - 1 - Self::FRACTION);
    }

    /// About the sum of `log2(1 + steps)`, to which the codes' size is roughly proportional.
    #[inline(always)]
    pub fn logs(&self) -> f64x4<S> {
        let whole = f64x4::from_bits(self.logs + ROUNDER.to_bits()) - ROUNDER;
        whole * (1.0 / f64::from(1 << Self::FRACTION))
    }

    /// The sum of the squared errors, in steps.
    #[inline(always)]
    pub fn squares(&self) -> f64x4<S> {
        self.squares
    }
}

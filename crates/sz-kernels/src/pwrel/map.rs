//! The map under which a mixed bound becomes an absolute one.
//!
//! An error of `e` in `y = log2(m)` multiplies the magnitude `m` by at most `2^e`, which keeps a
//! relative bound `p` if `e = log2(1 + p)`. Below one knee and above another, the map leaves the
//! logarithm along its tangent, and the same `e` there is a fixed distance of `knee * ln(1 + p)`:
//!
//! | Knee | Lies at | Because |
//! |---|---|---|
//! | Low | `floor / p` | The error grows with the magnitude, and at the knee it is `p * knee`. |
//! | High | `ceiling / ln(1 + p)` | The tangent is steeper than the logarithm, so both bounds hold. |
//!
//! The lower tangent reaches zero. The map is then shifted to pass through the origin, and mirrored
//! for negative values, so that a field which changes sign stays smooth.

use super::binary_log::{exp2, log2};
use crate::settings::Mixed;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Precision, Real};
use std::f64::consts::{LN_2, LOG2_E};

/// A looser relative bound would gain nothing.
const LOOSEST: f64 = 1e300;
/// A relative allowance for the roundings in placing the high knee.
const KNEE_MARGIN: f64 = 1.0 / (1 << 20) as f64;

/// What a precision adds to the errors.
struct Rounding {
    /// The least normal magnitude, below which rounding has no relative error.
    least: f64,
    /// In `y`: several times what the logarithm, its inverse and the rounding to it add together.
    margin: f64,
    /// In a restored value above the high knee, as a fraction of its magnitude.
    linear: f64,
    /// The most of the ceiling that the last may use up. Larger values are stored exactly.
    share_of_ceiling: f64,
}

impl Rounding {
    const fn of<T: Real>() -> Self {
        const fn half_to_the(power: u32) -> f64 {
            1.0 / (1u64 << power) as f64
        }
        match T::PRECISION {
            Precision::F32 => Self {
                least: f32::MIN_POSITIVE as f64,
                margin: half_to_the(22),
                linear: half_to_the(24) + half_to_the(48),
                share_of_ceiling: half_to_the(2),
            },
            Precision::F64 => Self {
                least: f64::MIN_POSITIVE,
                margin: half_to_the(38),
                linear: half_to_the(48),
                share_of_ceiling: half_to_the(10),
            },
        }
    }
}

/// The magnitudes between which the map is the logarithm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Knees {
    pub low: f64,
    pub high: f64,
}

impl Knees {
    /// Those of the plain logarithm.
    pub const NONE: Self = Self { low: 0.0, high: f64::MAX };

    /// Whether `y` carries the value's sign.
    pub fn is_signed(&self) -> bool {
        self.low > 0.0
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_real(self.low);
        out.put_real(self.high);
    }

    pub fn read(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        let (low, high): (f64, f64) = (input.real()?, input.real()?);
        let valid =
            (low == 0.0 || low.is_normal()) && high.is_normal() && (0.0..=high).contains(&low);
        valid.then_some(Self { low, high }).ok_or(Malformed("the knees of the map are invalid"))
    }

    /// What is taken from the logarithm, so that the lower tangent passes through the origin.
    fn offset(&self) -> f64 {
        if self.is_signed() { log2(self.low) - LOG2_E } else { 0.0 }
    }

    /// Maps each value. One that the map does not [serve](Map::serves) gives anything.
    #[inline(always)]
    pub fn forward<T: Real>(self, values: &[T], mapped: &mut [f64]) {
        let pairs = values.iter().map(|value| value.to_f64()).zip(mapped);
        if self == Self::NONE {
            for (value, y) in pairs {
                *y = log2(value.abs());
            }
            return;
        }
        let (low_slope, high_slope) = (LOG2_E / self.low, LOG2_E / self.high);
        let (offset, signed) = (self.offset(), self.is_signed());
        for (value, y) in pairs {
            let magnitude = value.abs();
            let curved = if magnitude < self.high { magnitude } else { self.high };
            let upper = (log2(curved) - offset) + (magnitude - curved) * high_slope;
            let size = if magnitude < self.low { magnitude * low_slope } else { upper };
            *y = if signed & (value < 0.0) { -size } else { size };
        }
    }

    /// Replaces each `y` by its value, or by its magnitude unless the map is signed.
    #[inline(always)]
    pub fn inverse(self, mapped: &mut [f64]) {
        if self == Self::NONE {
            for y in mapped {
                *y = exp2(*y);
            }
            return;
        }
        let (low_slope, high_slope) = (self.low * LN_2, self.high * LN_2);
        let (offset, signed) = (self.offset(), self.is_signed());
        let top = log2(self.high);
        for y in mapped {
            let negative = signed & (*y < 0.0);
            let size = if negative { -*y } else { *y };
            let power = size + offset;
            let curved = if power < top { power } else { top };
            let upper = exp2(curved) + (power - curved) * high_slope;
            let magnitude = if signed & (size < LOG2_E) { size * low_slope } else { upper };
            *y = if negative { -magnitude } else { magnitude };
        }
    }
}

/// The map for one bound, as the encoder needs it.
#[derive(Clone, Copy, Debug)]
pub struct Map {
    pub knees: Knees,
    /// The absolute bound on `y`.
    pub bound: f64,
    /// The magnitudes that the map serves.
    least: f64,
    greatest: f64,
}

impl Map {
    /// The map for values of at most the magnitude `largest`, unless the bound is too tight for one.
    pub fn new<T: Real>(bound: Mixed, largest: f64) -> Option<Self> {
        let rounding = Rounding::of::<T>();
        // With a floor, a looser bound would let values above it change their signs.
        let relative = bound.relative.min(if bound.floor > 0.0 { 1.0 } else { LOOSEST });
        let octaves = log2(1.0 + relative);
        let greatest = (bound.ceiling / rounding.linear * rounding.share_of_ceiling).min(f64::MAX);
        let ceiling = bound.ceiling - largest.min(greatest) * rounding.linear;
        let high = (ceiling * (1.0 - KNEE_MARGIN) / (octaves * LN_2)).min(f64::MAX);
        // Lowering a knee only tightens the bound.
        let low = Some((bound.floor / relative).min(high)).filter(|&low| low >= rounding.least);
        let map = Self {
            knees: Knees { low: low.unwrap_or(0.0), high },
            bound: octaves - rounding.margin,
            least: if low.is_some() { 0.0 } else { rounding.least },
            greatest,
        };
        (map.bound > rounding.margin && high >= rounding.least).then_some(map)
    }

    /// Whether `value` can be restored from its `y`.
    #[inline(always)]
    pub fn serves<T: Real>(&self, value: T) -> bool {
        (self.least..=self.greatest).contains(&value.to_f64().abs())
    }
}

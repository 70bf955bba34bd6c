//! Maps values to whole numbers that `f32` holds exactly. All prediction works on those, at twice
//! the lanes of `f64`, and keeps the bound by construction.

use crate::codec::Tolerance;
use amr_core::{Precision, Range};

/// The most units that the range may span. Up to here, a residual times the `f32` reciprocal of a
/// step still rounds to the nearest multiple.
pub const MAX_SPAN: i32 = 1 << 21;
/// The most units that the bound is divided into; finer ones would gain nothing.
const MAX_SLACK: f64 = 4095.0;
/// A relative allowance for the roundings of `f64` arithmetic.
const MARGIN: f64 = 1.0 / (1 << 20) as f64;
/// A unit below this would have an inexact or infinite reciprocal.
const MIN_UNIT: f64 = 1e-300;
/// Adding this leaves no bits for a fraction.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The points `origin + n × unit`.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    origin: f64,
    unit: f64,
    per_unit: f64,
    range: Range,
    /// How many units a point may be moved without breaking the bound.
    pub slack: i32,
}

impl Lattice {
    /// The lattice of a chunk, unless its bound is too tight for this arithmetic.
    pub fn new(tolerance: Tolerance, precision: Precision) -> Option<Self> {
        let Tolerance { bound, range } = tolerance;
        let largest = range.min.abs().max(range.max.abs());
        // What rounding to the stored precision can add to the error.
        let rounding = match precision {
            Precision::F32 => largest.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON / 2.0),
            Precision::F64 => largest * (f64::EPSILON / 2.0),
        };
        let usable = (bound - rounding) * (1.0 - MARGIN);
        let span = range.max - range.min;
        let slack = (usable / span * f64::from(MAX_SPAN) - 0.5).floor();
        let unit = usable / (slack.min(MAX_SLACK) + 0.5);
        let fits = span > 0.0 && slack >= 0.0 && usable >= rounding;
        (fits && (MIN_UNIT..1.0 / MIN_UNIT).contains(&unit)).then(|| Self {
            origin: 0f64.max(range.min).min(range.max),
            unit,
            per_unit: 1.0 / unit,
            range,
            slack: slack.min(MAX_SLACK) as i32,
        })
    }

    /// The nearest point. It is not finite if `value` is not.
    #[inline(always)]
    pub fn point(&self, value: f64) -> f32 {
        (((value - self.origin) * self.per_unit + ROUNDER) - ROUNDER) as f32
    }

    /// The value of a point, held inside the range.
    #[inline(always)]
    pub fn value(&self, point: f32) -> f64 {
        let value = f64::from(point) * self.unit + self.origin;
        // Unlike `f64::max`, these are one instruction each, and settle which zero wins.
        let value = if value > self.range.min { value } else { self.range.min };
        if value < self.range.max { value } else { self.range.max }
    }

    /// The points of the smallest and the largest value.
    pub fn ends(&self) -> [f32; 2] {
        [self.point(self.range.min), self.point(self.range.max)]
    }
}

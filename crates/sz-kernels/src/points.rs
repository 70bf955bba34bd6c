//! Maps values to whole numbers that `f32` holds exactly. All prediction works on those, at twice
//! the lanes of `f64`, and keeps the bound by construction.

use crate::contract::Tolerance;
use crate::simd::{ROUNDER, greater, hold, lesser};
use amric_core::{Precision, Range, Real};
use fearless_simd::{f32x8, f64x8, prelude::*};

/// The most units that the range may span. Up to here, a residual times the `f32` reciprocal of a
/// step still rounds to the nearest multiple.
pub const MAX_SPAN: i32 = 1 << 21;
/// The most units that the bound is divided into; finer ones would gain nothing.
const MAX_SLACK: f64 = 4095.0;
/// The slack of a lattice that is fixed before the range is known.
const FIXED_SLACK: i32 = 1023;
/// A relative allowance for the roundings of `f64` arithmetic.
const MARGIN: f64 = 1.0 / (1 << 20) as f64;
/// A unit below this would have an inexact or infinite reciprocal.
const MIN_UNIT: f64 = 1e-300;

/// The points `origin + n × unit`.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    /// The value of the point 0.
    pub origin: f64,
    /// From one point to the next.
    pub unit: f64,
    /// The reciprocal of that.
    pub per_unit: f64,
    range: Range,
    /// How many units a point may be moved without breaking the bound.
    pub slack: i32,
}

impl Lattice {
    /// The lattice of a chunk, unless its bound is too tight for this arithmetic.
    ///
    /// Rounding to a point errs by half a unit, and coding moves it by at most `slack` more. So the
    /// unit is `bound / (slack + 1/2)`, with the largest slack at which the range fits [`MAX_SPAN`].
    pub fn new(tolerance: Tolerance, precision: Precision) -> Option<Self> {
        let Tolerance { bound, range } = tolerance;
        let rounding = rounding(range, precision);
        let usable = (bound - rounding) * (1.0 - MARGIN);
        let span = range.max - range.min;
        let slack = (usable / span * f64::from(MAX_SPAN) - 0.5).floor();
        let unit = usable / (slack.min(MAX_SLACK) + 0.5);
        let fits = span > 0.0 && slack >= 0.0 && usable >= rounding;
        (fits && (MIN_UNIT..1.0 / MIN_UNIT).contains(&unit)).then(|| Self {
            origin: nearest_to_zero(range),
            unit,
            per_unit: 1.0 / unit,
            range,
            slack: slack.min(MAX_SLACK) as i32,
        })
    }

    /// A lattice whose points depend on the bound alone, so that values can be mapped to them while
    /// their range is being found. It serves a range that is within about 2,000 bounds of zero.
    ///
    /// The bound is `slack + 1` units: half of one for rounding to a point, and the other half for
    /// rounding to the stored precision.
    pub fn fixed(Tolerance { bound, range }: Tolerance, precision: Precision) -> Option<Self> {
        let unit = bound * (1.0 - MARGIN) / f64::from(FIXED_SLACK + 1);
        let span = range.max.max(0.0) - range.min.min(0.0);
        let fits = span <= unit * f64::from(MAX_SPAN) && rounding(range, precision) <= unit / 2.0;
        (fits && (MIN_UNIT..1.0 / MIN_UNIT).contains(&unit)).then(|| Self {
            origin: 0.0,
            unit,
            per_unit: 1.0 / unit,
            range,
            slack: FIXED_SLACK,
        })
    }

    /// The nearest point. It is not finite if `value` is not.
    #[inline(always)]
    pub fn point(&self, value: f64) -> f32 {
        (((value - self.origin) * self.per_unit + ROUNDER) - ROUNDER) as f32
    }

    /// [`Self::point`] for eight values.
    #[inline(always)]
    pub fn points<S: Simd>(&self, values: f64x8<S>) -> f32x8<S> {
        let (low, high) = (((values - self.origin) * self.per_unit + ROUNDER) - ROUNDER).split();
        low.narrow(high)
    }

    /// The value of a point, held inside the range.
    #[inline(always)]
    pub fn value(&self, point: f32) -> f64 {
        hold(f64::from(point) * self.unit + self.origin, self.range.min, self.range.max)
    }

    /// [`Self::value`] for eight points.
    #[inline(always)]
    pub fn values<S: Simd, T: Real>(&self, points: f32x8<S>, out: &mut [T]) {
        let (low, high) = points.widen();
        let values = low.combine(high) * self.unit + self.origin;
        let [min, max] =
            [f64x8::splat(points.simd, self.range.min), f64x8::splat(points.simd, self.range.max)];
        let values = lesser(greater(values, min), max);
        match T::PRECISION {
            Precision::F32 => {
                let (low, high) = values.split();
                low.narrow(high).store_slice(bytemuck::cast_slice_mut(out));
            }
            Precision::F64 => values.store_slice(bytemuck::cast_slice_mut(out)),
        }
    }

    /// Whether the values have one sign and come within the bound of zero.
    pub fn touches_zero(&self) -> bool {
        let nearest = nearest_to_zero(self.range);
        self.ends().contains(&self.point(nearest))
            && nearest.abs() <= self.unit * f64::from(self.slack)
    }

    /// The points of the smallest and the largest value.
    pub fn ends(&self) -> [f32; 2] {
        [self.point(self.range.min), self.point(self.range.max)]
    }
}

/// Eight values of either precision.
#[inline(always)]
pub fn widened<S: Simd, T: Real>(simd: S, values: &[T]) -> f64x8<S> {
    match T::PRECISION {
        Precision::F32 => {
            let (low, high) = f32x8::from_slice(simd, bytemuck::cast_slice(values)).widen();
            low.combine(high)
        }
        Precision::F64 => f64x8::from_slice(simd, bytemuck::cast_slice(values)),
    }
}

fn nearest_to_zero(range: Range) -> f64 {
    0f64.max(range.min).min(range.max)
}

/// What rounding to the stored precision can add to the error of a value in `range`.
fn rounding(range: Range, precision: Precision) -> f64 {
    let largest = range.min.abs().max(range.max.abs());
    match precision {
        Precision::F32 => largest.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON / 2.0),
        Precision::F64 => largest * (f64::EPSILON / 2.0),
    }
}

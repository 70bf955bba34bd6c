//! Every bound in one form.

use crate::settings::{Bound, Invalid};

/// A looser relative bound could change a sign, and would gain little.
const LOOSEST_RELATIVE: f64 = 0.5;
/// Keeps every step finite.
const LOOSEST: f64 = 1e300;

/// A value x may move by `relative` * |x|, held between `floor` and `ceiling`.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub relative: f64,
    pub floor: f64,
    pub ceiling: f64,
}

impl Tolerance {
    /// None if the bound allows no error.
    pub fn new(bound: Bound) -> Result<Option<Self>, Invalid> {
        let [relative, floor, ceiling] = match bound {
            Bound::Exact => [0.0; 3],
            Bound::Abs(abs) => [0.0, abs, abs],
            Bound::PwRel(pwrel) => [pwrel, 0.0, LOOSEST],
            Bound::Both { abs, pwrel } => [pwrel, 0.0, abs],
            Bound::Floored { pwrel, floor } => [pwrel, floor, LOOSEST],
        };
        if !(relative >= 0.0 && floor >= 0.0 && ceiling >= 0.0) {
            return Err(Invalid("a bound is negative or not a number"));
        }
        let tolerance = Self {
            relative: relative.min(LOOSEST_RELATIVE),
            floor: floor.min(LOOSEST),
            ceiling: ceiling.min(LOOSEST),
        };
        Ok((ceiling > 0.0 && (relative > 0.0 || floor > 0.0)).then_some(tolerance))
    }

    /// How far a value may move, rounded to nearest.
    #[inline(always)]
    pub fn at(&self, value: f64) -> f64 {
        let share = self.relative * value.abs();
        let raised = if share > self.floor { share } else { self.floor };
        if raised < self.ceiling { raised } else { self.ceiling }
    }

    /// Whether `restored` may stand for a finite `value`. A zero must stay one, and keep its sign
    /// too unless there is a floor.
    #[inline(always)]
    pub fn allows(&self, value: f64, restored: f64) -> bool {
        // Rounding never reverses an order, so `<` between rounded numbers proves it of the true.
        let near = (restored - value).abs() < self.at(value);
        let same_sign = 1f64.copysign(restored) == 1f64.copysign(value);
        (near & (value != 0.0)) | ((restored == value) & (same_sign | (self.floor > 0.0)))
    }
}

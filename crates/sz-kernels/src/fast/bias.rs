//! Keeps the sum of a heavy-tailed field, most of whose values round to zero.
//!
//! Values of one sign that round to zero lie between zero and the bound, and so may be restored to
//! anything in between. They are restored to the end of the range, so moving that end is enough.

use super::body::Body;
use super::lattice::Lattice;
use crate::scan;
use crate::simd::{Isa, ROUNDER, dispatch, hold};
use amric_core::{Range, Real, View};

/// Errors are summed as integers, this many to a step, so that their order does not matter.
pub const UNITS_PER_STEP: f64 = (1 << 20) as f64;

/// Sums over the uncovered cells that fit the lattice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bias {
    /// The original less the restored values, in units.
    pub all: i64,
    /// The part of that from values that round to zero.
    pub own: i64,
    /// How many values round to zero.
    pub zeros: i64,
}

impl Bias {
    /// Whether values in this range have an end that can move.
    pub fn matters(bound: f64, range: Range) -> bool {
        (0.0..=bound).contains(&range.min) || (0.0..=bound).contains(&-range.max)
    }

    pub(super) fn measure<T: Real>(isa: Isa, body: &Body, uncovered: &[View<'_, T>]) -> Self {
        let mut bias = Self::default();
        scan::for_each_slice(uncovered, &mut |values| {
            bias = if body.exact.runs().is_empty() {
                dispatch!(isa, _ => bias.with::<T, true>(body.lattice, body.range, values))
            } else {
                dispatch!(isa, _ => bias.with::<T, false>(body.lattice, body.range, values))
            };
        });
        bias
    }

    #[inline(always)]
    fn with<T: Real, const ALL_FIT: bool>(
        mut self,
        lattice: Lattice,
        range: Range,
        values: &[T],
    ) -> Self {
        for value in values {
            let value = value.to_f64();
            let number = lattice.number(value);
            let error = value - hold(lattice.point::<T>(number), range.min, range.max);
            let rounded = error * lattice.inverse() * UNITS_PER_STEP + ROUNDER;
            let fits = -i64::from(ALL_FIT || lattice.fits::<T>(value, number));
            let units = rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i64 & fits;
            let zero = -i64::from(number == 0.0) & fits;
            self.all = self.all.wrapping_add(units);
            self.own = self.own.wrapping_add(units & zero);
            self.zeros = self.zeros.wrapping_sub(zero);
        }
        self
    }

    /// The range to restore to, for values in a range that [matters](Self::matters).
    pub fn cancel<T: Real>(self, lattice: &Lattice, range: Range) -> Range {
        if range.min < 0.0 {
            let mirror = |range: Range| Range { min: 0.0 - range.max, max: 0.0 - range.min };
            let mirrored = Self { all: -self.all, own: -self.own, ..self };
            return mirror(mirrored.cancel::<T>(lattice, mirror(range)));
        }
        // Beyond the mean of the values that move, their squared error would grow again.
        let units = self.all.min(self.own) as f64 / self.zeros as f64;
        let min = T::from_f64(range.min + units / UNITS_PER_STEP * lattice.step()).to_f64();
        let allowed = units > 0.0 && min <= lattice.bound.min(range.max);
        if allowed { Range { min, ..range } } else { range }
    }
}

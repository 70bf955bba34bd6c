//! The lattice that values are rounded to, one value at a time. The vector and GPU kernels must
//! agree with this file bit for bit.

use crate::lorenzo::Axes;
use crate::simd::{ROUNDER, hold};
use amric_core::{Range, Real};

/// The largest origin. So far below 2^53, a lattice point always rounds to its own number.
pub const MAX_ORIGIN: i64 = 1 << 47;
/// A lattice point is in reach if it is fewer than this many steps from the origin.
pub const REACH: f64 = (1u64 << 31) as f64;

/// The multiples of twice the bound, and how their numbers are predicted. Only the bound affects
/// the restored values of cells in reach.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    /// The largest error.
    pub bound: f64,
    /// The number of the point that is stored as 0.
    pub origin: i64,
    /// The axes of the Lorenzo differences.
    pub axes: Axes,
}

/// A value's place on the lattice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounded {
    /// Steps from the origin; 0 if out of reach.
    pub steps: i32,
    /// Whether that point restores the value within the bound.
    pub fits: bool,
}

impl Lattice {
    /// The lattice for values with this sample: those at the corners of each site, with NaN where
    /// the box has no such cell.
    pub fn choose<T: Real>(bound: f64, sample: &[[T; 8]]) -> Self {
        let mut lattice = Self { bound, origin: 0, axes: Axes(0) };
        let numbers = sample.iter().map(|corners| lattice.number(corners[0].to_f64()));
        let mut numbers: Vec<_> =
            numbers.filter(|n| n.abs() <= MAX_ORIGIN as f64).map(|n| n as i64).collect();
        if !numbers.is_empty() {
            // The median is the commonest point of a quiet field, and no outlier moves it.
            let middle = numbers.len() / 2;
            lattice.origin = *numbers.select_nth_unstable(middle).1;
        }
        let steps = |corners: &[T; 8]| corners.map(|value| lattice.round(value).steps.into());
        Self { axes: Axes::choose(sample.iter().map(steps)), ..lattice }
    }

    /// The distance between points.
    #[inline(always)]
    pub fn step(&self) -> f64 {
        (2.0 * self.bound).min(f64::MAX)
    }

    /// Points per unit.
    #[inline(always)]
    pub fn inverse(&self) -> f64 {
        1.0 / self.step()
    }

    /// The number of the point nearest to `value`.
    #[inline(always)]
    pub fn number(&self, value: f64) -> f64 {
        (value * self.inverse() + ROUNDER) - ROUNDER
    }

    /// The point of this number, in the precision of `T`.
    #[inline(always)]
    pub fn point<T: Real>(&self, number: f64) -> f64 {
        T::from_f64(number * self.step()).to_f64()
    }

    /// Whether the point of this number is in reach.
    #[inline(always)]
    pub fn reaches(&self, number: f64) -> bool {
        (number - self.origin as f64).abs() < REACH
    }

    /// Whether `value` can be stored as the point of this number. NaN and infinities cannot.
    #[inline(always)]
    pub fn fits<T: Real>(&self, value: f64, number: f64) -> bool {
        self.reaches(number) & ((value - self.point::<T>(number)).abs() <= self.bound)
    }

    /// Rounds a value.
    #[inline(always)]
    pub fn round<T: Real>(&self, value: T) -> Rounded {
        let number = self.number(value.to_f64());
        let steps = if self.reaches(number) { (number - self.origin as f64) as i32 } else { 0 };
        Rounded { steps, fits: self.fits::<T>(value.to_f64(), number) }
    }

    /// The value that these steps stand for. Holding it to the range only brings it closer.
    #[inline(always)]
    pub fn restore<T: Real>(&self, steps: i32, range: Range) -> T {
        let point = (f64::from(steps) + self.origin as f64) * self.step();
        T::from_f64(hold(point, range.min, range.max))
    }
}

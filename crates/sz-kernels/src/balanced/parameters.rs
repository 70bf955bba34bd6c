//! The stored parameters of a pass, and the arithmetic that follows from them.

use super::spline::Terms;
use crate::entropy::binary::{BinaryCoder, Lengths};
use crate::points::Lattice;
use crate::simd::{Floats, InstructionSet};

/// The weights of the spline: those of curvature and slope.
pub const SPLINE_WEIGHTS: usize = 2;
/// Neighbours in the same pass whose residuals predict a target's.
pub const TAPS: usize = 4;
/// A pass uses a share of the slack, counted in these parts.
pub const WHOLE_SHARE: i32 = 16;
/// What the stored weights are divided by: curvature, slope, then the taps.
pub const DIVISORS: [f32; SPLINE_WEIGHTS + TAPS] = [256.0, 16.0, 32.0, 32.0, 32.0, 32.0];
/// The stored lift counts these parts of the slack.
pub const LIFT_DIVISOR: f32 = 256.0;
/// The largest size of a stored number.
pub const MAX_PARAMETER: i32 = 127;

/// The parameters of a pass. Each is stored as its change from the pass before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    /// How much of the slack the errors may take.
    pub share: i32,
    /// What is added to every interpolated value, to keep the sum of the field.
    pub lift: i32,
    /// See [`DIVISORS`].
    pub weights: [i32; SPLINE_WEIGHTS + TAPS],
}

impl Parameters {
    /// What the parameters of the first pass are changes from.
    pub const FIRST: Self = Self { share: WHOLE_SHARE / 2, lift: 0, weights: [8, 2, 0, 4, 4, 0] };

    /// Writes `next`, or reads it, and becomes it.
    pub fn exchange(&mut self, side: &mut impl BinaryCoder, lengths: &mut Lengths, next: Self) {
        let mut change =
            |old: i32, new: i32| old + side.signed(lengths, new - old, 2 * MAX_PARAMETER);
        self.share = change(self.share, next.share).clamp(0, WHOLE_SHARE);
        self.lift = change(self.lift, next.lift).clamp(-MAX_PARAMETER, MAX_PARAMETER);
        for (old, new) in self.weights.iter_mut().zip(next.weights) {
            *old = change(*old, new).clamp(-MAX_PARAMETER, MAX_PARAMETER);
        }
    }

    /// The largest error, in lattice units.
    pub fn limit(&self, slack: i32) -> i32 {
        slack * self.share / WHOLE_SHARE
    }

    /// Quantizing whole numbers in steps of `2 * limit + 1` errs by at most `limit`.
    ///
    /// A miss may pass the limit by the share `leeway` of it and still get the code 0, as far as the
    /// slack has room.
    pub fn rule(&self, lattice: &Lattice, leeway: f32) -> Rule {
        let (slack, ends) = (lattice.slack, lattice.ends());
        let [curvature, slope, taps @ ..]: [f32; SPLINE_WEIGHTS + TAPS] =
            std::array::from_fn(|i| self.weights[i] as f32 / DIVISORS[i]);
        let limit = self.limit(slack) as f32;
        let step = 2.0 * limit + 1.0;
        let lift = (self.lift * slack) as f32 / LIFT_DIVISOR;
        let dead_zone = (limit + (limit * leeway).floor()).min(slack as f32);
        Rule { curvature, slope, lift, taps, dead_zone, step, per_step: 1.0 / step, ends }
    }
}

/// Parameters in the form that the kernels use.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    curvature: f32,
    slope: f32,
    lift: f32,
    /// For the target before on the line, the line before, the plane before, and both of those.
    pub taps: [f32; TAPS],
    /// The largest miss to which the encoder gives the code 0.
    pub dead_zone: f32,
    pub step: f32,
    pub per_step: f32,
    ends: [f32; 2],
}

impl Rule {
    /// The interpolated value, not yet rounded. A weight of 1/16 on the curvature gives the cubic
    /// `(-a + 9b + 9c - d) / 16`, and one of 0 the straight line.
    #[inline(always)]
    pub fn spline<S: InstructionSet>(&self, terms: &Terms<S>) -> Floats<S> {
        let mut correction = terms.curvature * self.curvature;
        if let Some(slope) = terms.slope {
            correction += slope * self.slope;
        }
        (terms.middle + self.lift) + correction
    }

    /// `points`, held inside the range. A missing point stays so.
    #[inline(always)]
    pub fn hold<S: InstructionSet>(&self, points: Floats<S>) -> Floats<S> {
        points.max(self.ends[0]).min(self.ends[1])
    }

    /// The nearest point inside the range.
    #[inline(always)]
    pub fn settle<S: InstructionSet>(&self, values: Floats<S>) -> Floats<S> {
        self.hold(values).round()
    }
}

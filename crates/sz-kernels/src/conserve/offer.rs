//! What some cells can do for a deficit, and the amount at which they make it up.

use super::cells::{Cell, Cells, WAYS};
use super::shift::{FRACTION_BITS, Motion};
use crate::pwrel::log2;
use crate::settings::Mixed;
use crate::simd::{Isa, dispatch};
use amric_core::{Precision, Real};

/// The most rounds of solving for an amount.
const SOLVING_ROUNDS: usize = 24;

/// What some cells offer, if they move together.
#[derive(Clone, Copy)]
pub struct Offer {
    /// The largest amount that keeps them within their bounds.
    pub slack: f64,
    /// How much the sum moves for an amount of 1.
    pub leverage: f64,
    /// Their own deficit, in the direction of the motion. Only those that have one are moved, which
    /// leaves alone whatever was restored exactly.
    pub deficit: f64,
    /// How many of them can move.
    pub movable: f64,
}

impl Offer {
    /// That of no cells.
    pub const NONE: Self = Self { slack: f64::INFINITY, leverage: 0.0, deficit: 0.0, movable: 0.0 };

    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self {
            slack: if other.slack < self.slack { other.slack } else { self.slack },
            leverage: self.leverage + other.leverage,
            deficit: self.deficit + other.deficit,
            movable: self.movable + other.movable,
        }
    }

    /// Whether the cells can and should move by this amount.
    pub fn accepts(&self, amount: f64) -> bool {
        self.slack >= amount && self.deficit > 0.0 && self.leverage > 0.0
    }
}

/// A deficit to make up.
#[derive(Clone, Copy)]
pub struct Demand {
    pub isa: Isa,
    pub bound: Mixed,
    /// With the largest amount that is worth trying, in the direction of the deficit.
    pub motion: Motion,
    /// The magnitude of the deficit.
    pub needed: f64,
    /// How much of it may be left or overdone.
    pub tolerance: f64,
}

impl Demand {
    /// The motion by an amount of this magnitude.
    pub fn motion_by(&self, amount: f64) -> Motion {
        Motion { amount: amount.copysign(self.motion.amount), ..self.motion }
    }

    /// It has no branches, so that a loop of it runs in vectors.
    #[inline(always)]
    pub fn offer_of_cell<T: Real>(&self, Cell { original, restored, weight }: Cell<T>) -> Offer {
        // Several times what rounding the moved value can add to its error.
        let rounding = match T::PRECISION {
            Precision::F32 => 2.0 * f64::from(f32::EPSILON),
            Precision::F64 => 4.0 * f64::EPSILON,
        };
        let (direction, restored) = (1f64.copysign(self.motion.amount), restored.to_f64());
        let unit = self.motion.unit(restored);
        let deficit = direction * (original - restored);
        let allowed = self.bound.at(original);
        let room = (allowed - (original.abs() + allowed) * rounding) + deficit;
        let to_end = direction * (self.motion.end - restored);
        let finite = original.abs() <= f64::MAX;
        let movable = finite & (unit > 0.0) & (to_end > 0.0);
        Offer {
            slack: if movable & (to_end > room) { room / unit } else { f64::INFINITY },
            leverage: if movable { weight * unit } else { 0.0 },
            deficit: if finite { weight * deficit } else { 0.0 },
            movable: if movable { 1.0 } else { 0.0 },
        }
    }

    pub fn offer<T: Real>(&self, cells: Cells<'_, T>) -> Offer {
        if cells.weights.len() <= WAYS {
            let offers = (0..cells.weights.len()).map(|i| self.offer_of_cell(cells.get(i)));
            return offers.fold(Offer::NONE, Offer::join);
        }
        let demand = *self;
        let [slack, leverage, deficit, movable] = dispatch!(self.isa, _ => {
            let mut slack = [f64::INFINITY; WAYS];
            let [mut leverage, mut deficit, mut movable] = [[0.0; WAYS]; 3];
            cells.for_each(#[inline(always)] |way, cell| {
                let offer = demand.offer_of_cell(cell);
                slack[way] = if offer.slack < slack[way] { offer.slack } else { slack[way] };
                leverage[way] += offer.leverage;
                deficit[way] += offer.deficit;
                movable[way] += offer.movable;
            });
            [slack, leverage, deficit, movable]
        });
        let of_way = |i: usize| Offer {
            slack: slack[i],
            leverage: leverage[i],
            deficit: deficit[i],
            movable: movable[i],
        };
        (0..WAYS).map(of_way).fold(Offer::NONE, Offer::join)
    }

    /// How far a motion moves the sum of some cells, towards the deficit. It is NaN if any of them,
    /// as rounded to its precision, would break its bound.
    pub fn gain<T: Real>(&self, cells: Cells<'_, T>, motion: Motion) -> f64 {
        let bound = self.bound;
        let gains = dispatch!(self.isa, _ => {
            let mut gains = [0.0; WAYS];
            cells.for_each(#[inline(always)] |way, Cell { original, restored, weight }| {
                let moved = motion.apply(restored).to_f64();
                let change = moved - restored.to_f64();
                // A value that comes no further from its original is as good as the codec left it.
                let error = (original - moved).abs();
                let within = (error <= bound.at(original)) | (error <= (original - restored.to_f64()).abs());
                let gain = if within { weight * change } else { f64::NAN };
                gains[way] += if original.abs() <= f64::MAX { gain } else { 0.0 };
            });
            gains
        });
        gains.iter().sum::<f64>() * 1f64.copysign(motion.amount)
    }

    /// The motion of `cells` by at most `amount` that comes nearest to the need, and its gain. That
    /// rises with the amount, in a straight line but for rounding and the cells that reach the end.
    pub fn solve<T: Real>(&self, cells: Cells<'_, T>, amount: f64) -> (Motion, f64) {
        // So many digits of the amount are enough, and each more would cost a bit.
        let digits =
            (log2(self.needed) - log2(self.tolerance) + 2.0).clamp(0.0, FRACTION_BITS.into());
        let kept_bits = u64::MAX << (FRACTION_BITS - digits as u32);
        let try_amount = |amount: f64| {
            let motion = self.motion_by(f64::from_bits(amount.to_bits() & kept_bits));
            (motion, self.gain(cells, motion))
        };
        let (mut motion, mut gain) = try_amount(amount);
        // Regula falsi, in the Illinois form. Each end is an amount, and its gain less the need.
        let mut ends = [[0.0, -self.needed], [motion.amount.abs(), gain - self.needed]];
        for _ in 0..SOLVING_ROUNDS {
            let [[low, under], [high, over]] = ends;
            if !((gain - self.needed).abs() > self.tolerance && over > 0.0) {
                break;
            }
            (motion, gain) = try_amount(low + (high - low) * (under / (under - over)));
            let side = usize::from(gain > self.needed);
            ends[side] = [motion.amount.abs(), gain - self.needed];
            ends[1 - side][1] *= 0.5;
        }
        (motion, gain)
    }
}

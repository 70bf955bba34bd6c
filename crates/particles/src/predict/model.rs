//! The prediction of a group's heads, and the contexts of what it leaves.
//!
//! A head is predicted as that of the base, plus a weighted sum of how the corners differ from the
//! base. Each pattern of corners has its own weights. Every operation works lane by lane, in a
//! fixed order, so all instruction sets give the same bits.

use crate::entropy::bits::{BitReader, BitWriter};
use crate::entropy::stream::CONTEXTS;
use crate::predict::links::{CORNERS, Neighbours, PATTERNS, patterns};
use amric_core::wire::Malformed;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8};

/// The most columns in a group.
pub const LANES: usize = 8;
/// The contexts of each lane.
pub const LANE_CONTEXTS: usize = CONTEXTS / LANES;

/// The terms of the sum: a constant, the way from the base to the run's mean, and the corners.
pub const TERMS: usize = FIRST_CORNER + CORNERS;
pub const FIRST_CORNER: usize = 2;
/// Weights are whole multiples of these.
pub const UNITS: [f32; TERMS] = {
    let mut units = [1.0 / 128.0; TERMS];
    units[0] = 1.0 / 8.0;
    units
};
const WEIGHT_ORDER: u32 = 4;
/// A partner's factor is in units of 2 to minus this.
pub const FACTOR_BITS: u32 = 12;
const COARSEST: usize = 3;

/// One particle's numbers, a column in each lane.
pub type Row = [i32; LANES];
pub type Weights = [[f32; LANES]; TERMS];

/// The terms that are not always 0 under a pattern. The first corner that is there is the base.
pub fn terms(pattern: usize) -> impl Iterator<Item = usize> {
    let corners = (0..CORNERS).filter(move |k| (pattern >> k) & 1 == 1).skip(1);
    (0..FIRST_CORNER).chain(corners.map(|k| FIRST_CORNER + k))
}

/// An earlier lane whose residual foretells some of this one's. A particle that is farther along
/// than its neighbours suggest is usually faster too.
#[derive(Clone, Copy, Default)]
pub struct Partner {
    pub lane: usize,
    pub factor: i32,
}

impl Partner {
    #[inline(always)]
    pub fn share(self, residuals: &Row) -> i32 {
        let product = i64::from(residuals[self.lane % LANES]) * i64::from(self.factor);
        ((product + (1 << (FACTOR_BITS - 1))) >> FACTOR_BITS) as i32
    }
}

pub struct Model {
    pub lanes: usize,
    /// Contexts lie half an octave apart, times 2 to this power. Few particles pay for few tables.
    pub coarseness: u32,
    pub weights: Box<[Weights; PATTERNS]>,
    pub partners: [Partner; LANES],
}

/// For each pattern, what turns the sum in `contexts` into four times a mean.
const SCALES: [f32; PATTERNS] = {
    let (mut scales, mut pattern) = ([0.0; PATTERNS], 0);
    while pattern < PATTERNS {
        let weight = 1 + 2 * (pattern & 0b111).count_ones() + (pattern & 0b11_1000).count_ones();
        scales[pattern] = 4.0 / weight as f32;
        pattern += 1;
    }
    scales
};

impl Model {
    /// One that predicts each head as the base's.
    pub fn new(lanes: usize, coarseness: u32) -> Self {
        let weights = Box::new([[[0.0; LANES]; TERMS]; PATTERNS]);
        Self { lanes, coarseness, weights, partners: Default::default() }
    }

    /// `heads` have had their run's mean taken off.
    #[inline(always)]
    pub fn predict<S: Simd>(&self, simd: S, heads: &[Row], near: &Neighbours) -> i32x8<S> {
        const REACH: f32 = (1 << 30) as f32;
        let weights = &self.weights[near.pattern % PATTERNS];
        let base = i32x8::from_slice(simd, &heads[near.base]);
        let mut sum = f32x8::from_slice(simd, &weights[0])
            - f32x8::from_slice(simd, &weights[1]) * base.to_float::<f32x8<S>>();
        // The nearest corner comes last, since the decoder has only just found it.
        for k in (0..CORNERS).rev() {
            let difference = i32x8::from_slice(simd, &heads[near.corners[k]]) - base;
            sum += f32x8::from_slice(simd, &weights[FIRST_CORNER + k])
                * difference.to_float::<f32x8<S>>();
        }
        base + sum.max(-REACH).min(REACH).round_ties_even().to_int::<i32x8<S>>()
    }

    /// The context of each lane: how large the neighbours' coded numbers were, on a logarithmic
    /// scale, and whether there are neighbours along two axes or more.
    #[inline(always)]
    pub fn contexts<S: Simd>(&self, simd: S, sizes: &[[f32; LANES]], near: &Neighbours) -> Row {
        const HALF_OCTAVE: u32 = f32::MANTISSA_DIGITS - 2;
        const LEVELS: i32 = LANE_CONTEXTS as i32 / 2;
        let [a, b, c, ab, ac, bc, _] = near.corners;
        let [base, a, b, c, ab, ac, bc] = [
            f32x8::from_slice(simd, &sizes[near.base]),
            f32x8::from_slice(simd, &sizes[a]),
            f32x8::from_slice(simd, &sizes[b]),
            f32x8::from_slice(simd, &sizes[c]),
            f32x8::from_slice(simd, &sizes[ab]),
            f32x8::from_slice(simd, &sizes[ac]),
            f32x8::from_slice(simd, &sizes[bc]),
        ];
        let sum = ((ab + ac + bc) + (b + c) * 2.0) + (a * 2.0 + base);
        let activity = sum * SCALES[near.pattern % PATTERNS] + 1.0;
        // The bits of a float are its logarithm, near enough.
        let log = activity.bitcast::<i32x8<S>>() - 1f32.to_bits() as i32;
        let level = (log >> (HALF_OCTAVE + self.coarseness)).min(LEVELS - 1);
        let axes = near.pattern & 0b111;
        let flanked = i32::from((axes & axes.wrapping_sub(1) != 0) & (self.coarseness < 2));
        let firsts: Row = std::array::from_fn(|lane| (lane * LANE_CONTEXTS) as i32);
        (i32x8::from_slice(simd, &firsts) + flanked * LEVELS + level).into()
    }

    pub fn write(&self, out: &mut BitWriter) {
        out.golomb(self.coarseness.into(), 0);
        for partner in &self.partners[1..self.lanes] {
            out.golomb(partner.lane as u64, 0);
            out.signed(partner.factor.into(), WEIGHT_ORDER);
        }
        for pattern in patterns() {
            let weights = &self.weights[pattern];
            let used = weights.as_flattened().iter().any(|&weight| weight != 0.0);
            out.put(used.into(), 1);
            for term in terms(pattern).filter(|_| used) {
                for weight in &weights[term][..self.lanes] {
                    out.signed((weight / UNITS[term]) as i64, WEIGHT_ORDER);
                }
            }
        }
    }

    pub fn read(input: &mut BitReader<'_>, lanes: usize) -> Result<Self, Malformed> {
        let mut model = Self::new(lanes, input.at_most(COARSEST)? as u32);
        for lane in 1..lanes {
            model.partners[lane] = Partner {
                lane: input.at_most(lane - 1)?,
                factor: input.signed(WEIGHT_ORDER)? as i32,
            };
        }
        for pattern in patterns() {
            let used = input.take(1) == 1;
            for term in terms(pattern).filter(|_| used) {
                for weight in &mut model.weights[pattern][term][..lanes] {
                    *weight = input.signed(WEIGHT_ORDER)? as f32 * UNITS[term];
                }
            }
        }
        Ok(model)
    }
}

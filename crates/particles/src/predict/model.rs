//! The prediction of a group's heads, and the contexts of what it leaves.
//!
//! A head is predicted as that of the base, plus a weighted sum of how the corners differ from the
//! base. Each pattern of corners has its own weights. Every operation works lane by lane, in a
//! fixed order, so all instruction sets give the same bits.

use crate::entropy::bits::{BitReader, BitWriter};
use crate::lanes::{LANES, Row, float, load, whole};
use crate::predict::links::{CORNERS, Neighbours, PATTERNS, patterns};
use amric_core::wire::Malformed;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u8x32};

/// The contexts of each lane: half of them for particles that are flanked.
pub const LANE_CONTEXTS: usize = 128;
pub const CONTEXTS: usize = LANES * LANE_CONTEXTS;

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
/// A partner's factor is a whole multiple of this.
pub const FACTOR_UNIT: f32 = 1.0 / 4096.0;
const COARSEST: usize = 3;

pub type Weights = [[f32; LANES]; TERMS];

/// The terms that are not always 0 under a pattern. The first corner that is there is the base.
pub fn terms(pattern: usize) -> impl Iterator<Item = usize> {
    let corners = (0..CORNERS).filter(move |k| (pattern >> k) & 1 == 1).skip(1);
    (0..FIRST_CORNER).chain(corners.map(|k| FIRST_CORNER + k))
}

/// An earlier lane whose coded residual foretells some of this one's. A particle that is farther along
/// than its neighbours suggest is usually faster too.
#[derive(Clone, Copy, Default)]
pub struct Partner {
    pub lane: usize,
    pub factor: i32,
}

/// The partners of all lanes, as vectors.
pub struct Partners<S: Simd> {
    /// For each byte of a row, the byte of its lane's partner.
    bytes: u8x32<S>,
    factors: f32x8<S>,
}

impl<S: Simd> Partners<S> {
    #[inline(always)]
    pub fn new(simd: S, partners: &[Partner; LANES]) -> Self {
        let bytes: [u8; 32] = std::array::from_fn(|at| (4 * partners[at / 4].lane + at % 4) as u8);
        let factors = partners.map(|partner| partner.factor as f32 * FACTOR_UNIT);
        Self { bytes: u8x32::from_slice(simd, &bytes), factors: f32x8::from_slice(simd, &factors) }
    }

    /// What each lane's partner foretells.
    #[inline(always)]
    pub fn shares(&self, coded: i32x8<S>) -> i32x8<S> {
        whole(float(coded.swizzle_dyn(self.bytes)) * self.factors)
    }
}

pub struct Model {
    pub lanes: usize,
    /// Contexts lie half an octave apart, times 2 to this power. Few particles pay for few tables.
    pub coarseness: u32,
    pub weights: Box<[Weights; PATTERNS]>,
    pub partners: [Partner; LANES],
}

/// For each pattern, what turns the sum in `contexts` into twice a mean.
const SCALES: [f32; PATTERNS] = {
    let (mut scales, mut pattern) = ([0.0; PATTERNS], 0);
    while pattern < PATTERNS {
        let weight = 2 + 2 * (pattern & 0b110).count_ones() + (pattern & 0b11_1000).count_ones();
        scales[pattern] = 2.0 / weight as f32;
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
        let weights = &self.weights[near.pattern()];
        let base = load(simd, &heads[near.corners[0] as usize]);
        // Two sums wait less for one another than one would for itself.
        let mut sums = [
            f32x8::from_slice(simd, &weights[0]),
            f32x8::from_slice(simd, &weights[1]) * float(i32x8::splat(simd, 0) - base),
        ];
        for k in 1..CORNERS {
            let difference = float(load(simd, &heads[near.corners[k] as usize]) - base);
            sums[k % 2] += f32x8::from_slice(simd, &weights[FIRST_CORNER + k]) * difference;
        }
        base + whole(sums[0] + sums[1])
    }

    /// The context of each lane: how large the neighbours' `numbers` were, on a logarithmic scale,
    /// and whether the particle is *flanked*, by neighbours along two axes or more.
    #[inline(always)]
    pub fn contexts<S: Simd>(&self, simd: S, numbers: &[Row], near: &Neighbours) -> i32x8<S> {
        const HALF_OCTAVE: u32 = f32::MANTISSA_DIGITS - 2;
        const LEVELS: i32 = LANE_CONTEXTS as i32 / 2;
        const FIRSTS: Row = [0, 128, 256, 384, 512, 640, 768, 896];
        let [base, b, c, ab, ac, bc, _] = near.corners.map(|corner| corner as usize);
        let faces = load(simd, &numbers[ab]) + load(simd, &numbers[ac]) + load(simd, &numbers[bc]);
        let edges = load(simd, &numbers[b]) + load(simd, &numbers[c]) + load(simd, &numbers[base]);
        let activity = float(faces + edges + edges).abs() * SCALES[near.pattern()] + 1.0;
        // The bits of a float are its logarithm, near enough.
        let log = activity.bitcast::<i32x8<S>>() - 1f32.to_bits() as i32;
        let level = (log >> (HALF_OCTAVE + self.coarseness)).min(LEVELS - 1);
        let axes = near.pattern() & 0b111;
        let flanked = i32::from((axes & axes.wrapping_sub(1) != 0) & (self.coarseness < 2));
        load(simd, &FIRSTS) + flanked * LEVELS + level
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

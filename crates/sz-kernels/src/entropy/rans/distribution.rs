//! Picks the distribution of each code from an estimate of its size.

use super::state::MAX_SHIFT;
use super::tables::CONTEXTS;
use crate::simd::{Floats, InstructionSet, Ints, Mask};

/// Sizes of 2 to this power or more have their low bits stored raw, since those are noise.
const SHIFTED_FROM: i32 = 3;
const CONTEXTS_PER_OCTAVE: i32 = 3;
const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: i32 = f32::MAX_EXP - 1;

/// How the codes of one row are coded: the low `shift` bits raw, the rest as a token of `context`.
#[derive(Clone, Copy)]
pub struct Distribution<S: InstructionSet> {
    /// Below [`CONTEXTS`]. Context 0 holds only the code 0, at no cost.
    pub context: Ints<S>,
    /// From 0 to 15. `None` is 0 in all lanes, and saves a step.
    pub shift: Option<Ints<S>>,
}

impl<S: InstructionSet> Distribution<S> {
    /// The distribution for codes whose mean magnitude is `size`, which is positive. Lanes outside
    /// `coded` get the empty context.
    ///
    /// The context is about `3 * log2(size) + 23`. The bits of a float stand in for its logarithm:
    /// they are within 0.09 of it, and the same on every machine.
    #[inline(always)]
    pub fn for_size(size: Floats<S>, coded: Mask<S>) -> Self {
        const TOP: i32 = EXPONENT_BIAS + SHIFTED_FROM;
        const LARGEST: i32 = ((TOP + MAX_SHIFT as i32) << FRACTION_BITS) - 1;
        let zero = Ints::splat(size.simd, 0);
        let mut bits = size.bits();
        let mut shift = None;
        if (coded & bits.above((TOP << FRACTION_BITS) - 1)).any() {
            // Each raw bit halves the size that is left for the token.
            bits = coded.select(bits.min(LARGEST), zero);
            let octaves = ((bits >> FRACTION_BITS) - (TOP - 1)).max(0);
            bits = bits - (octaves << FRACTION_BITS);
            shift = Some(octaves);
        }
        // Two bits are dropped first, so that the product does not overflow.
        let rank = ((bits >> 2) * CONTEXTS_PER_OCTAVE) >> (FRACTION_BITS - 2);
        let context = (rank - (TOP * CONTEXTS_PER_OCTAVE - CONTEXTS as i32)).max(1);
        Self { context: coded.select(context, zero), shift }
    }
}

/// Half of `1 << shift`, which centres the codes of the token 0 on zero.
#[inline(always)]
pub(super) fn centre<S: InstructionSet>(shift: Ints<S>) -> Ints<S> {
    (Ints::splat(shift.simd, 1) << shift) >> 1
}

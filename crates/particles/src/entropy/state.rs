//! What both ends of a stream agree on.
//!
//! A state `x` takes a token of frequency `f` and first slot `s`, out of `M` slots in all, as
//! `(x / f) * M + s + x % f`. That grows it by `M / f`, so the token costs `log2(M / f)` bits. The
//! decoder finds the token from the remainder by `M`, and undoes the step.

use crate::entropy::frequencies::{PROBABILITY_BITS, Share, TOTAL};
use crate::entropy::token::shape;
use fearless_simd::i32x8;
use fearless_simd::prelude::*;

/// Contexts are numbered below this.
pub const CONTEXTS: usize = 1 << 10;
pub const WORD_BITS: u32 = u16::BITS;
/// States stay below 2 to this power, so they fit signed lanes.
pub const STATE_BITS: u32 = 31;
/// The most raw bits that a state takes at once.
pub const STEP_BITS: i32 = (STATE_BITS - WORD_BITS) as i32;
/// The smallest state, with which the encoder starts and the decoder ends.
pub const LOWEST: i32 = 1 << STEP_BITS;

const WIDTH_BITS: u32 = 5;

/// Where the second half of a stream's rows begins.
///
/// Reading a row is one long chain, from its context through a table to the next row's. So the halves
/// take turns, each with states and contexts of its own, and a processor works on both at once.
pub fn second_half(rows: usize) -> usize {
    rows.div_ceil(2)
}

/// Calls `visit` with each row's half and its number, in the order of reading.
#[inline(always)]
pub fn in_turns(rows: usize, mut visit: impl FnMut(usize, usize)) {
    let second = second_half(rows);
    for row in 0..second {
        visit(0, row);
        if second + row < rows {
            visit(1, second + row);
        }
    }
}

/// All that a lane needs to know of its token, in one number.
#[derive(Clone, Copy)]
pub struct Entries<S: Simd>(pub i32x8<S>);

/// The entry of a token, with 0 as its slot. Adding to it sets the slot.
pub fn entry(token: usize, share: Share) -> i32 {
    let shape = shape(token);
    let shape = ((shape.leading << WIDTH_BITS) | shape.width) as i32;
    ((shape << PROBABILITY_BITS) | (i32::from(share.frequency) - 1)) << PROBABILITY_BITS
}

impl<S: Simd> Entries<S> {
    /// For the encoder the token's first slot, and for the decoder how far past that it is.
    #[inline(always)]
    pub fn slot(self) -> i32x8<S> {
        self.0 & (TOTAL as i32 - 1)
    }

    #[inline(always)]
    pub fn frequency(self) -> i32x8<S> {
        ((self.0 >> PROBABILITY_BITS) & (TOTAL as i32 - 1)) + 1
    }

    #[inline(always)]
    pub fn width(self) -> i32x8<S> {
        (self.0 >> (2 * PROBABILITY_BITS)) & ((1 << WIDTH_BITS) - 1)
    }

    #[inline(always)]
    pub fn leading(self) -> i32x8<S> {
        self.0 >> (2 * PROBABILITY_BITS + WIDTH_BITS)
    }

    /// The raw bits that go in the first, second or third step.
    #[inline(always)]
    pub fn step_width(self, step: i32) -> i32x8<S> {
        (self.width() - step * STEP_BITS).max(0).min(STEP_BITS)
    }

    /// Whether any lane has raw bits for later steps than the first.
    #[inline(always)]
    pub fn is_wide(self) -> bool {
        self.width().simd_gt(STEP_BITS).any_true()
    }
}

/// The low `width` bits of each lane.
#[inline(always)]
pub fn low_bits<S: Simd>(numbers: i32x8<S>, width: i32x8<S>) -> i32x8<S> {
    numbers & ((i32x8::splat(width.simd, 1) << width) - 1)
}

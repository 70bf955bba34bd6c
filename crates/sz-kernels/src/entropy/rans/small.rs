//! The table entries of the tokens 0, 1 and -1, found without a gather.
//!
//! They are nearly all the tokens of a smooth field, and have the first slots of every context. So
//! two frequencies for each context give them, and those fit in two registers of AVX-512. A row that
//! has other tokens costs a mispredicted branch, so each end tries this only while such rows are rare.

use super::tables::{FIELD, FIELD_BITS, Tables};
use crate::simd::{InstructionSet, Ints, gather};

/// The frequency of 0, and that of 1 and of -1, in each lane's context.
pub struct SmallTokens<S: InstructionSet> {
    zero: Ints<S>,
    one: Ints<S>,
}

impl<S: InstructionSet> SmallTokens<S> {
    #[inline(always)]
    pub fn of(tables: &Tables, context: Ints<S>) -> Self {
        let both =
            Ints::load(context.simd, &gather(context.simd, &tables.small, context.to_array()));
        Self { zero: both & FIELD, one: both >> FIELD_BITS }
    }

    /// The frequency and place that [`Tables::by_token`] has for `tokens`, which are all small.
    #[inline(always)]
    pub fn by_token(&self, tokens: Ints<S>) -> Ints<S> {
        let plus = (self.zero << FIELD_BITS) | self.one;
        let minus = plus + (self.one << FIELD_BITS);
        tokens.below(0).select(minus, tokens.above(0).select(plus, self.zero))
    }

    /// The frequency, place and token that [`Tables::by_slot`] has for `slots`, if they are all those
    /// of small tokens.
    #[inline(always)]
    pub fn by_slot(&self, slots: Ints<S>) -> Option<[Ints<S>; 3]> {
        let past_zero = slots - self.zero;
        let past_plus = past_zero - self.one;
        if (past_plus - self.one).above(-1).any() {
            return None;
        }
        let (zero, plus) = (past_zero.below(0), past_plus.below(0));
        let sign = plus.select(Ints::splat(slots.simd, 1), Ints::splat(slots.simd, -1));
        Some([
            zero.select(self.zero, self.one),
            zero.select(slots, plus.select(past_zero, past_plus)),
            zero.select(Ints::splat(slots.simd, 0), sign),
        ])
    }
}

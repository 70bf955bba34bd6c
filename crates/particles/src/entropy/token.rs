//! A number as a token and raw bits. Below 8 a number is its own token. Above, the token gives its
//! length and its two leading bits, and the rest are near enough to uniform. From 2^30 on, it gives
//! the length alone.

use crate::lanes::{float, halve};
use crate::log::log2;
use fearless_simd::i32x8;
use fearless_simd::prelude::*;

pub const TOKEN_BITS: u32 = 6;
pub const TOKENS: usize = 1 << TOKEN_BITS;
const LITERALS: usize = 8;
/// The token of the numbers of 31 bits. The next has those of 32.
const LONG: usize = TOKENS - 2;

/// How often each token occurs.
pub type Counts = [u32; TOKENS];

/// The numbers of a token are `leading`, followed by `width` raw bits.
pub struct Shape {
    pub leading: usize,
    pub width: usize,
}

pub fn shape(token: usize) -> Shape {
    match token {
        0..LITERALS => Shape { leading: token, width: 0 },
        LITERALS..LONG => Shape { leading: 2 + token % 2, width: token / 2 - 2 },
        _ => Shape { leading: 1, width: 30 + token - LONG },
    }
}

/// The tokens of numbers that are taken as unsigned.
#[inline(always)]
pub fn tokens<S: Simd>(numbers: i32x8<S>) -> i32x8<S> {
    // A float's exponent and first bit of mantissa are the length and the second bit. Clearing a
    // bit farther down keeps the conversion from rounding up into them.
    const SHIFT: u32 = f32::MANTISSA_DIGITS - 2;
    let half = halve(numbers);
    let top = float(half & !(half >> 8)).bitcast::<i32x8<S>>() >> SHIFT;
    let token = top + (LITERALS as i32 - (4f32.to_bits() >> SHIFT) as i32);
    half.simd_lt(LITERALS as i32 / 2).select(numbers, token.min(LONG as i32) - (numbers >> 31))
}

/// About how many bits the numbers with these tokens take.
pub fn cost(counts: &Counts) -> f64 {
    let total = f64::from(counts.iter().sum::<u32>());
    let bits = |(token, &count): (usize, &u32)| match f64::from(count) {
        0.0 => 0.0,
        count => count * (log2(total / count) + shape(token).width as f64),
    };
    counts.iter().enumerate().map(bits).sum()
}

/// About how many bits each of these residuals takes in one context: the entropy of their lengths,
/// and the lengths themselves, in which the sign stands for the leading bit.
pub fn mean_cost(residuals: impl Iterator<Item = i32>) -> f64 {
    let mut counts = [0u32; i32::BITS as usize + 1];
    for magnitude in residuals.map(i32::unsigned_abs) {
        counts[(u32::BITS - magnitude.leading_zeros()) as usize] += 1;
    }
    let total = f64::from(counts.iter().sum::<u32>().max(1));
    let bits = |(length, &count): (usize, &u32)| match f64::from(count) / total {
        0.0 => 0.0,
        share => share * (length as f64 - log2(share)),
    };
    counts.iter().enumerate().map(bits).sum()
}

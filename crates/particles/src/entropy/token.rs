//! A number as a token and raw bits. Below 8 a number is its own token. Above, the token gives its
//! length and its two leading bits, and the rest are near enough to uniform.

use crate::entropy::bits::{BitReader, BitWriter, mask};
use crate::log::log2;

pub const TOKENS: usize = 64;
/// The token of the numbers from 3 * 2^29 on. The place of their leading bit is raw too.
const ESCAPE: usize = TOKENS - 1;
const PLACE_BITS: u32 = 6;
const LITERALS: usize = 8;

/// How often each token occurs.
pub type Counts = [u32; TOKENS];

/// The raw bits of each token but the escape.
const WIDTHS: [u8; TOKENS] = {
    let (mut widths, mut token) = ([0; TOKENS], LITERALS);
    while token < TOKENS {
        widths[token] = (token / 2 - 2) as u8;
        token += 1;
    }
    widths
};

/// The least number of each token.
const BASES: [u32; TOKENS] = {
    let (mut bases, mut token) = ([0; TOKENS], 0);
    while token < TOKENS {
        let leading = if token < LITERALS { token } else { 2 + token % 2 };
        bases[token] = (leading as u32) << WIDTHS[token];
        token += 1;
    }
    bases
};

#[inline(always)]
fn token_of(number: u64) -> usize {
    let width = (number | LITERALS as u64).ilog2() - 1;
    let token = (2 * width + 2) as usize + (number >> width) as usize;
    std::hint::select_unpredictable(number < LITERALS as u64, number as usize, token).min(ESCAPE)
}

/// Writes the raw bits of a number, and returns its token.
#[inline(always)]
pub fn split(number: u64, raw: &mut BitWriter) -> usize {
    let token = token_of(number);
    if token == ESCAPE {
        escape(number, raw);
    } else {
        raw.put(number - u64::from(BASES[token]), WIDTHS[token].into());
    }
    token
}

#[cold]
fn escape(number: u64, raw: &mut BitWriter) {
    let place = number.ilog2();
    raw.put(place.into(), PLACE_BITS);
    raw.put_wide(number & mask(place), place);
}

/// The inverse of [`split`].
#[inline(always)]
pub fn join(token: usize, raw: &mut BitReader<'_>) -> u64 {
    if token == ESCAPE {
        let place = raw.take(PLACE_BITS) as u32;
        return (1 << place) | raw.take_wide(place);
    }
    u64::from(BASES[token]) + raw.take(WIDTHS[token].into())
}

/// About how many bits the numbers with these tokens take.
pub fn cost(counts: &Counts) -> f64 {
    let total = f64::from(counts.iter().sum::<u32>());
    let bits = |(&count, width): (&u32, u8)| match f64::from(count) {
        0.0 => 0.0,
        count => count * (log2(total / count) + f64::from(width)),
    };
    counts.iter().zip(WIDTHS).map(bits).sum()
}

/// About how many bits each of these numbers takes, in one context.
pub fn mean_cost(numbers: impl Iterator<Item = u64>) -> f64 {
    let mut counts = [0; TOKENS];
    numbers.for_each(|number| counts[token_of(number)] += 1);
    cost(&counts) / f64::from(counts.iter().sum::<u32>().max(1))
}

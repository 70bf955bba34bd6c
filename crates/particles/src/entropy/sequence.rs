//! A list of numbers as a stream. It is cut into eight equal parts, one for each lane, and each
//! number takes its context from those before it in its half of its part.

use crate::entropy::sink::{Sink, symbols};
use crate::entropy::source::Stream;
use crate::entropy::state::in_turns;
use crate::entropy::token::tokens;
use crate::lanes::{Isa, LANES, Row, load};
use amric_core::wire::{Malformed, Reader};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i32x8};

const CONTEXTS: usize = 64;

/// What foretells a number.
#[derive(Clone, Copy)]
pub enum Context {
    /// The two before it, with all tokens from 7 on taken as one.
    LastTwo,
    /// How large numbers have lately become, and whether the last was below 64.
    Size,
}

/// The tokens of the last two rows, and a peak that sinks by a token in four rows.
struct Memory<S: Simd> {
    last: i32x8<S>,
    before: i32x8<S>,
    peak: i32x8<S>,
}

impl<S: Simd> Memory<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = i32x8::splat(simd, 0);
        Self { last: zero, before: zero, peak: zero }
    }

    #[inline(always)]
    fn contexts(&self, context: Context) -> i32x8<S> {
        const TOKEN_OF_64: i32 = 14;
        match context {
            Context::LastTwo => (self.last.min(7) << 3) | self.before.min(7),
            Context::Size => ((self.peak >> 3) << 1) - ((self.last - TOKEN_OF_64) >> 31),
        }
    }

    #[inline(always)]
    fn note(&mut self, numbers: i32x8<S>) {
        self.before = self.last;
        self.last = tokens(numbers);
        self.peak = (self.peak - 1).max(self.last << 2);
    }
}

/// Appends the stream of a list, which does not hold its length.
pub fn encode(isa: Isa, context: Context, list: &[u32], sink: &mut Sink, out: &mut Vec<u8>) {
    let mut rows = vec![Row::default(); list.len().div_ceil(LANES)];
    for (lane, part) in list.chunks(rows.len().max(1)).enumerate() {
        rows.iter_mut().zip(part).for_each(|(row, &number)| row[lane % LANES] = number as i32);
    }
    sink.symbols.resize(rows.len(), [0; LANES]);
    dispatch!(isa.0, simd => {
        let mut memories = [Memory::new(simd), Memory::new(simd)];
        in_turns(rows.len(), #[inline(always)] |half, row| {
            let numbers = load(simd, &rows[row]);
            sink.symbols[row] = symbols(memories[half].contexts(context), numbers);
            memories[half].note(numbers);
        });
    });
    sink.finish(isa, CONTEXTS, &rows, out);
}

/// Takes a list of `length` numbers from `input`.
pub fn decode(
    isa: Isa,
    context: Context,
    length: usize,
    input: &mut Reader<'_>,
    stream: &mut Stream,
) -> Result<Vec<u32>, Malformed> {
    stream.read(input)?;
    let mut rows = vec![Row::default(); length.div_ceil(LANES)];
    dispatch!(isa.0, simd => {
        let (mut source, mut memories) = (stream.source(simd), [Memory::new(simd), Memory::new(simd)]);
        in_turns(rows.len(), #[inline(always)] |half, row| {
            let numbers = source.take(half, memories[half].contexts(context));
            memories[half].note(numbers);
            rows[row] = numbers.into();
        });
        source.finish()
    })?;
    let mut list = Vec::with_capacity(rows.len() * LANES);
    for lane in 0..LANES {
        list.extend(rows.iter().map(|row| row[lane] as u32));
    }
    list.truncate(length);
    Ok(list)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(context: Context, list: &[u32]) -> usize {
        let (isa, mut bytes) = (Isa::default(), Vec::new());
        encode(isa, context, list, &mut Sink::default(), &mut bytes);
        let mut input = Reader::new(&bytes);
        assert_eq!(
            decode(isa, context, list.len(), &mut input, &mut Stream::default()).unwrap(),
            list
        );
        input.finish().unwrap();
        bytes.len()
    }

    #[test]
    fn numbers_around_every_token_s_edges_come_back_in_lists_of_any_length() {
        let edges = (0..31).flat_map(|shift| [2u32 << shift, 3 << shift]);
        let list: Vec<_> =
            edges.flat_map(|edge| [edge - 1, edge, edge + 1]).chain([0, u32::MAX]).collect();
        for start in (0..=list.len()).rev().take(20).chain([0]) {
            round_trip(Context::LastTwo, &list[start..]);
            round_trip(Context::Size, &list[start..]);
        }
    }

    #[test]
    fn a_stream_is_near_its_entropy() {
        // The trailing zeros of random numbers are geometric, with an entropy of two bits.
        let random = |n: u32| {
            crc32fast::hash(&n.wrapping_mul(n).to_le_bytes()).wrapping_mul(0x9e37_79b9) >> 8
        };
        let list: Vec<_> = (1..=40_000).map(|n| random(n).trailing_zeros()).collect();
        let bytes = round_trip(Context::Size, &list);
        assert!((9_900..10_300).contains(&bytes), "{bytes}");
    }
}

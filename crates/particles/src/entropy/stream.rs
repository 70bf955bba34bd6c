//! A stream of numbers, each in a context that both ends know.
//!
//! Tokens go through rANS with 32-bit states and 16-bit words. Two states take turns, so that one
//! token's look-up need not wait for the last one's.

use crate::entropy::bits::{BitReader, BitWriter};
use crate::entropy::frequencies::{Grades, PROBABILITY_BITS, Share, TOTAL};
use crate::entropy::token::{self, Counts, TOKENS};
use amric_core::wire::{Malformed, Put, Reader};
use std::hint::select_unpredictable;

/// Contexts are numbered below this.
pub const CONTEXTS: usize = 1 << 10;
const WORD_BITS: u32 = u16::BITS;
/// The smallest state, with which the encoder starts and the decoder ends.
const LOWEST: u32 = 1 << WORD_BITS;

/// The writing end. Tables need all counts, and rANS works backwards, so tokens wait for `finish`.
#[derive(Default)]
pub struct Sink {
    /// Each is context * TOKENS + token.
    symbols: Vec<u16>,
    raw: BitWriter,
    counts: Vec<Counts>,
    shares: Vec<[Share; TOKENS]>,
}

impl Sink {
    #[inline(always)]
    pub fn put(&mut self, context: usize, number: u64) {
        let token = token::split(number, &mut self.raw);
        self.symbols.push((context * TOKENS + token) as u16);
    }

    /// Appends the stream, and starts another.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        let contexts = usize::from(self.symbols.iter().copied().max().unwrap_or(0)) / TOKENS + 1;
        self.counts.clear();
        self.counts.resize(contexts, [0; TOKENS]);
        let counts = self.counts.as_flattened_mut();
        for &symbol in &self.symbols {
            counts[usize::from(symbol)] += 1;
        }
        self.write_tables(out);
        self.raw.finish(out);
        self.write_tokens(out);
        self.symbols.clear();
    }

    /// About how many bits each context took in the stream that was finished last.
    pub fn costs(&self) -> impl Iterator<Item = f64> {
        self.counts.iter().map(|counts| if is_used(counts) { token::cost(counts) } else { 0.0 })
    }

    fn write_tables(&mut self, out: &mut Vec<u8>) {
        let used: Vec<_> = (0..self.counts.len()).filter(|&c| is_used(&self.counts[c])).collect();
        self.shares.resize(self.counts.len(), [Share::default(); TOKENS]);
        let (mut bits, mut next) = (BitWriter::default(), 0);
        bits.golomb(used.len() as u64, 0);
        for context in used {
            bits.golomb((context - next) as u64, 0);
            next = context + 1;
            let grades = Grades::of(&self.counts[context]);
            grades.write(&mut bits);
            self.shares[context] = grades.shares();
        }
        bits.finish(out);
    }

    fn write_tokens(&mut self, out: &mut Vec<u8>) {
        let (symbols, shares) = (&mut self.symbols[..], self.shares.as_flattened());
        let (mut latest, mut other) = (LOWEST, LOWEST);
        // A token makes at most one word, so words can take the places of the tokens already coded.
        let mut first_word = symbols.len();
        for at in (0..symbols.len()).rev() {
            let Share { start, frequency } = shares[usize::from(symbols[at])];
            let frequency = u32::from(frequency);
            let full = other >> (u32::BITS - PROBABILITY_BITS) >= frequency;
            symbols[first_word - 1] = other as u16;
            first_word -= usize::from(full);
            let state = select_unpredictable(full, other >> WORD_BITS, other);
            other = latest;
            latest =
                ((state / frequency) << PROBABILITY_BITS) + state % frequency + u32::from(start);
        }
        out.extend(latest.to_le_bytes());
        out.extend(other.to_le_bytes());
        out.put_varint(2 * (symbols.len() - first_word) as u64);
        out.extend(symbols[first_word..].iter().flat_map(|word| word.to_le_bytes()));
    }
}

fn is_used(counts: &Counts) -> bool {
    counts.iter().fold(0, |any, count| any | count) != 0
}

struct Table {
    tokens: [u8; TOTAL],
    shares: [Share; TOKENS],
}

/// Stands for the table of a context that has none. Every number in it is 0.
static ZEROS: Table =
    Table { tokens: [0; TOTAL], shares: [Share { start: 0, frequency: TOTAL as u16 }; TOKENS] };

/// The memory of the reading end.
#[derive(Default)]
pub struct Tables(Vec<Table>);

impl Tables {
    /// Takes a stream from `input`.
    pub fn open<'a, 'b: 'a>(&'a mut self, input: &mut Reader<'b>) -> Result<Source<'a>, Malformed> {
        let mut bits = BitReader::open(input)?;
        let (mut contexts, mut next) = (Vec::new(), 0);
        self.0.clear();
        for _ in 0..bits.at_most(CONTEXTS)? {
            let context = next + bits.at_most(CONTEXTS)?;
            next = context + 1;
            let mut table = Table { tokens: [0; TOTAL], shares: Grades::read(&mut bits)?.shares() };
            for (token, share) in table.shares.iter().enumerate() {
                table.tokens[share.start.into()..][..share.frequency.into()].fill(token as u8);
            }
            self.0.push(table);
            contexts.push(context);
        }
        bits.finish()?;
        let mut by_context = Box::new([&ZEROS; CONTEXTS]);
        for (context, table) in contexts.into_iter().zip(&self.0) {
            *by_context.get_mut(context).ok_or(Malformed("a context is beyond its limit"))? = table;
        }
        let raw = BitReader::open(input)?;
        let states = [input.real::<f32>()?.to_bits(), input.real::<f32>()?.to_bits()];
        let (words, odd) = input.block()?.as_chunks();
        Reader::new(odd).finish()?;
        Ok(Source { by_context, raw, states, words, taken: 0 })
    }
}

/// The reading end. Damage gives wrong numbers, which `finish` then reports.
pub struct Source<'a> {
    by_context: Box<[&'a Table; CONTEXTS]>,
    raw: BitReader<'a>,
    /// The state of the next token, and of the one after it.
    states: [u32; 2],
    words: &'a [[u8; 2]],
    taken: usize,
}

impl Source<'_> {
    #[inline(always)]
    pub fn take(&mut self, context: usize) -> u64 {
        let (table, state) = (self.by_context[context % CONTEXTS], self.states[0]);
        let slot = state % TOTAL as u32;
        let token = usize::from(table.tokens[slot as usize]) % TOKENS;
        let Share { start, frequency } = table.shares[token];
        let state = u32::from(frequency) * (state >> PROBABILITY_BITS) + (slot - u32::from(start));
        let word = self.words.get(self.taken).map_or(0, |word| u16::from_le_bytes(*word));
        let low = state < LOWEST;
        self.taken += usize::from(low);
        let refilled = select_unpredictable(low, (state << WORD_BITS) | u32::from(word), state);
        self.states = [self.states[1], refilled];
        token::join(token, &mut self.raw)
    }

    /// Succeeds if the stream ends just here.
    #[inline(always)]
    pub fn finish(self) -> Result<(), Malformed> {
        self.raw.finish()?;
        let spent = self.states == [LOWEST; 2] && self.taken == self.words.len();
        spent.then_some(()).ok_or(Malformed("the codes do not fit the particles"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(numbers: &[(usize, u64)]) -> usize {
        let (mut sink, mut bytes, mut tables) = (Sink::default(), Vec::new(), Tables::default());
        numbers.iter().for_each(|&(context, number)| sink.put(context, number));
        sink.finish(&mut bytes);
        let mut source = tables.open(&mut Reader::new(&bytes)).unwrap();
        for &(context, number) in numbers {
            assert_eq!(source.take(context), number);
        }
        source.finish().unwrap();
        bytes.len()
    }

    #[test]
    fn numbers_around_every_token_s_edges_come_back() {
        let edges = (0..63).flat_map(|shift| [2u64 << shift, 3 << shift]);
        let numbers = edges.flat_map(|edge| [edge - 1, edge, edge + 1]).chain([0, u64::MAX]);
        round_trip(&(0..CONTEXTS).rev().step_by(93).cycle().zip(numbers).collect::<Vec<_>>());
        round_trip(&[]);
    }

    #[test]
    fn a_stream_is_near_its_entropy() {
        // Trailing zeros are geometric, with an entropy of two bits.
        let numbers: Vec<_> = (1..=40_000u64).map(|n| (5, n.trailing_zeros().into())).collect();
        assert!((9_900..10_200).contains(&round_trip(&numbers)));
    }
}

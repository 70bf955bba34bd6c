//! The writing end of a stream. Tables need all counts, and rANS works from the last row to the
//! first, so rows wait for `finish`.

use crate::entropy::bits::BitWriter;
use crate::entropy::frequencies::{Grades, PROBABILITY_BITS, TOTAL};
use crate::entropy::state::{
    CONTEXTS, Entries, LOWEST, STATE_BITS, STEP_BITS, WORD_BITS, entry, low_bits, second_half,
};
use crate::entropy::token::{self, TOKEN_BITS, TOKENS, tokens};
use crate::lanes::{Isa, LANES, Row, float, gather, load, zeroed};
use amric_core::wire::Put;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i32x8, mask32x8};

/// A symbol is context * TOKENS + token.
const SYMBOLS: usize = CONTEXTS * TOKENS;

pub type Symbols = [u16; LANES];

/// The symbols of a row of numbers in their contexts.
#[inline(always)]
pub fn symbols<S: Simd>(contexts: i32x8<S>, numbers: i32x8<S>) -> Symbols {
    Row::from((contexts << TOKEN_BITS) | tokens(numbers)).map(|symbol| symbol as u16)
}

pub struct Sink {
    /// The rows of the next stream.
    pub symbols: Vec<Symbols>,
    /// By symbol. They are 0 between streams.
    counts: Box<[u32; SYMBOLS]>,
    entries: Box<[i32; SYMBOLS]>,
    words: Vec<i32>,
}

impl Default for Sink {
    fn default() -> Self {
        let (counts, entries) = (zeroed(), zeroed());
        Self { symbols: Vec::new(), counts, entries, words: Vec::new() }
    }
}

impl Sink {
    /// Appends the stream of `symbols` and their `numbers`, in contexts below `contexts`. Returns
    /// about how many bits each context took.
    pub fn finish(
        &mut self,
        isa: Isa,
        contexts: usize,
        numbers: &[Row],
        out: &mut Vec<u8>,
    ) -> Vec<f64> {
        for row in &self.symbols {
            row.iter().for_each(|&symbol| self.counts[usize::from(symbol)] += 1);
        }
        let costs = self.write_tables(contexts, out);
        let (states, length) = dispatch!(isa.0, simd => self.drain(simd, numbers));
        for &state in states.as_flattened() {
            out.put_varint((state - LOWEST) as u64);
        }
        out.put_varint(length as u64);
        let start = out.len();
        out.resize(start + 2 * length, 0);
        for (bytes, &word) in out[start..].as_chunks_mut().0.iter_mut().zip(&self.words) {
            *bytes = (word as u16).to_le_bytes();
        }
        costs
    }

    fn write_tables(&mut self, contexts: usize, out: &mut Vec<u8>) -> Vec<f64> {
        let counts = &mut self.counts.as_chunks_mut::<TOKENS>().0[..contexts];
        let is_used =
            |&context: &usize| counts[context].iter().fold(0, |any, count| any | count) != 0;
        let used: Vec<_> = (0..contexts).filter(is_used).collect();
        let (mut bits, mut next, mut costs) = (BitWriter::default(), 0, vec![0.0; contexts]);
        bits.golomb(used.len() as u64, 0);
        for context in used {
            bits.golomb((context - next) as u64, 0);
            next = context + 1;
            let grades = Grades::of(&counts[context]);
            grades.write(&mut bits);
            for (token, share) in grades.shares().into_iter().enumerate() {
                self.entries[context * TOKENS + token] =
                    entry(token, share) + i32::from(share.start);
            }
            costs[context] = token::cost(&counts[context]);
            counts[context].fill(0);
        }
        bits.finish(out);
        costs
    }

    /// Codes the rows from the last. Returns the states, and the number of words.
    #[inline(always)]
    fn drain<S: Simd>(&mut self, simd: S, numbers: &[Row]) -> ([Row; 4], usize) {
        let [mut token_states, mut raw_states] = [[i32x8::splat(simd, LOWEST); 2]; 2];
        let (rows, mut length) = (self.symbols.len(), 0);
        let second = second_half(rows);
        for first in (0..second).rev() {
            if self.words.len() < length + ROOM {
                self.words.resize(length + length / 4 + 16 * ROOM, 0);
            }
            let mut spill = Spill { words: &mut self.words[length..][..ROOM], length: 0 };
            let (symbols, entries) = (&self.symbols, &*self.entries);
            if let Some(row) = symbols.get(second + first) {
                let states = [&mut token_states[1], &mut raw_states[1]];
                spill.put_row(states, entries, row, load(simd, &numbers[second + first]));
            }
            let states = [&mut token_states[0], &mut raw_states[0]];
            spill.put_row(states, entries, &symbols[first], load(simd, &numbers[first]));
            length += spill.length;
        }
        ([token_states[0], token_states[1], raw_states[0], raw_states[1]].map(Row::from), length)
    }
}

/// The most words that two rows can give: one from each lane in each of four steps.
const ROOM: usize = 2 * 4 * LANES;

/// The words of a row from each half.
struct Spill<'a> {
    words: &'a mut [i32],
    length: usize,
}

impl Spill<'_> {
    #[inline(always)]
    fn put_row<S: Simd>(
        &mut self,
        [token_states, raw_states]: [&mut i32x8<S>; 2],
        entries: &[i32; SYMBOLS],
        symbols: &Symbols,
        numbers: i32x8<S>,
    ) {
        let entries = Entries(gather(entries, load(numbers.simd, &symbols.map(i32::from))));
        if entries.is_wide() {
            for step in [2, 1] {
                let bits = numbers >> (step * STEP_BITS) as u32;
                *raw_states = self.put_raw(*raw_states, bits, entries.step_width(step));
            }
        }
        *raw_states = self.put_raw(*raw_states, numbers, entries.step_width(0));
        *token_states = self.put_tokens(*token_states, entries);
    }

    /// Takes a word from each state that is `full`.
    #[inline(always)]
    fn make_room<S: Simd>(&mut self, states: i32x8<S>, full: mask32x8<S>) -> i32x8<S> {
        states.compress(full).store_slice(&mut self.words[self.length..][..LANES]);
        self.length += (full.to_bitmask() as u8).count_ones() as usize;
        full.select(states >> WORD_BITS, states)
    }

    #[inline(always)]
    fn put_raw<S: Simd>(&mut self, states: i32x8<S>, bits: i32x8<S>, width: i32x8<S>) -> i32x8<S> {
        let full = (states >> (i32x8::splat(states.simd, STATE_BITS as i32) - width)).simd_gt(0);
        (self.make_room(states, full) << width) | low_bits(bits, width)
    }

    #[inline(always)]
    fn put_tokens<S: Simd>(&mut self, states: i32x8<S>, entries: Entries<S>) -> i32x8<S> {
        let frequency = entries.frequency();
        let full = (states >> (STATE_BITS - PROBABILITY_BITS)).simd_ge(frequency);
        let states = self.make_room(states, full);
        // The quotient is below 2^21, so three roundings move it by less than a half, and this is
        // it or one less.
        let under: i32x8<S> = (float(states) / float(frequency) - 0.5).to_int();
        let rest = states - under * frequency;
        let moved = (under << PROBABILITY_BITS) + entries.slot() + rest;
        rest.simd_lt(frequency).select(moved, moved - frequency + TOTAL as i32)
    }
}

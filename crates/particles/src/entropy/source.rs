//! The reading end of a stream. Damage gives wrong numbers, which `finish` then reports.

use crate::entropy::bits::BitReader;
use crate::entropy::frequencies::{Grades, PROBABILITY_BITS, TOTAL};
use crate::entropy::state::{CONTEXTS, Entries, LOWEST, STEP_BITS, WORD_BITS, entry, low_bits};
use crate::lanes::{LANES, Row, gather, load, zeroed};
use amric_core::wire::{Malformed, Reader};
use fearless_simd::i32x8;
use fearless_simd::prelude::*;

const SLOTS: usize = CONTEXTS * TOTAL;

/// A stream that is ready to be read.
pub struct Stream {
    /// The entry of each slot of each context, and 0 in the contexts that are not `used`.
    entries: Box<[i32; SLOTS]>,
    used: Vec<usize>,
    /// Those for the tokens of each half, and then those for raw bits.
    states: [Row; 4],
    /// With a row of zeros after them.
    words: Vec<i32>,
}

impl Default for Stream {
    fn default() -> Self {
        let (entries, states) = (zeroed(), Default::default());
        Self { entries, used: Vec::new(), states, words: Vec::new() }
    }
}

impl Stream {
    /// Replaces itself with the next stream of `input`.
    pub fn read(&mut self, input: &mut Reader<'_>) -> Result<(), Malformed> {
        self.read_tables(BitReader::open(input)?)?;
        for state in self.states.as_flattened_mut() {
            *state = LOWEST + input.at_most((i32::MAX - LOWEST) as usize)? as i32;
        }
        let length = input.count()?;
        let words = input.take(2 * length)?.as_chunks().0;
        self.words.clear();
        self.words.extend(words.iter().map(|&word| i32::from(u16::from_le_bytes(word))));
        self.words.extend([0; LANES]);
        Ok(())
    }

    fn read_tables(&mut self, mut bits: BitReader<'_>) -> Result<(), Malformed> {
        let tables = self.entries.as_chunks_mut::<TOTAL>().0;
        self.used.drain(..).for_each(|context| tables[context].fill(0));
        for _ in 0..bits.at_most(CONTEXTS)? {
            let context = self.used.last().map_or(0, |last| last + 1) + bits.at_most(CONTEXTS)?;
            let table =
                tables.get_mut(context).ok_or(Malformed("a context is beyond its limit"))?;
            self.used.push(context);
            let shares = Grades::read(&mut bits)?.shares().into_iter().enumerate();
            for (token, share) in shares.filter(|(_, share)| share.frequency > 0) {
                let slots = &mut table[share.start.into()..][..share.frequency.into()];
                let first = entry(token, share);
                slots.iter_mut().enumerate().for_each(|(past, slot)| *slot = first + past as i32);
            }
        }
        bits.finish()
    }

    #[inline(always)]
    pub fn source<S: Simd>(&self, simd: S) -> Source<'_, S> {
        Source {
            entries: &self.entries,
            words: &self.words,
            left: self.words.len() - LANES,
            token_states: [load(simd, &self.states[0]), load(simd, &self.states[1])],
            raw_states: [load(simd, &self.states[2]), load(simd, &self.states[3])],
        }
    }
}

pub struct Source<'a, S: Simd> {
    entries: &'a [i32; SLOTS],
    words: &'a [i32],
    /// Words are taken from the end. This wraps if too many are.
    left: usize,
    token_states: [i32x8<S>; 2],
    raw_states: [i32x8<S>; 2],
}

impl<S: Simd> Source<'_, S> {
    /// The next row, which belongs to this half.
    #[inline(always)]
    pub fn take(&mut self, half: usize, contexts: i32x8<S>) -> i32x8<S> {
        let states = self.token_states[half];
        let slots = (contexts << PROBABILITY_BITS) | (states & (TOTAL as i32 - 1));
        let entries = Entries(gather(self.entries, slots));
        let undone = entries.frequency() * (states >> PROBABILITY_BITS) + entries.slot();
        self.token_states[half] = self.refill(undone);
        let mut numbers =
            (entries.leading() << entries.width()) | self.take_raw(half, entries.step_width(0));
        if entries.is_wide() {
            for step in [1, 2] {
                numbers |=
                    self.take_raw(half, entries.step_width(step)) << (step * STEP_BITS) as u32;
            }
        }
        numbers
    }

    #[inline(always)]
    fn take_raw(&mut self, half: usize, width: i32x8<S>) -> i32x8<S> {
        let bits = low_bits(self.raw_states[half], width);
        self.raw_states[half] = self.refill(self.raw_states[half] >> width);
        bits
    }

    /// Gives a word to each state that has fallen too low.
    #[inline(always)]
    fn refill(&mut self, states: i32x8<S>) -> i32x8<S> {
        let low = states.simd_lt(LOWEST);
        self.left = self.left.wrapping_sub((low.to_bitmask() as u8).count_ones() as usize);
        let words = &self.words[self.left.min(self.words.len() - LANES)..][..LANES];
        let words = i32x8::from_slice(states.simd, words).expand(low);
        low.select(states << WORD_BITS, states) | words
    }

    /// Succeeds if the stream ends just here.
    #[inline(always)]
    pub fn finish(self) -> Result<(), Malformed> {
        let states = [self.token_states, self.raw_states].map(|both| both.map(Row::from));
        let spent = states == [[[LOWEST; LANES]; 2]; 2] && self.left == 0;
        spent.then_some(()).ok_or(Malformed("the codes do not fit the particles"))
    }
}

//! The reading end.

use super::channel::{Buffers, Channel, Escapes, Rows};
use super::distribution::{Distribution, centre};
use super::parts::Parts;
use super::small::SmallTokens;
use super::state::{LOWEST, States, WORD_BITS};
use super::tables::{FIELD, FIELD_BITS, PROBABILITY_BITS, TABLES, TOTAL, Tables};
use crate::buffer::room;
use crate::entropy::binary::{BinaryCoder, BinaryReader};
use crate::simd::{InstructionSet, Ints, LANES, expand, gather};
use amric_core::wire::{Malformed, Reader};

/// Rows that take fewer bits than this on average mostly have only small tokens.
const CALM_BITS: usize = 16;

/// How far a decoder has come.
#[derive(Clone, Copy)]
struct Position {
    states: States,
    taken: usize,
}

/// The reading end. Damaged streams give wrong codes, and [`Self::finish`] then fails.
pub struct RansReader<'a> {
    escapes: Escapes<BinaryReader<'a>>,
    /// The words, followed by a row of zeros.
    words: &'a [u16],
    position: Position,
    /// The rows that have been asked for.
    rows: usize,
}

impl<'a> RansReader<'a> {
    /// Takes both streams from `input`.
    pub fn new<'b: 'a>(
        input: &mut Reader<'b>,
        buffers: &'a mut Buffers,
    ) -> Result<Self, Malformed> {
        let Parts { side, states, words: bytes } = Parts::read(input)?;
        let (escapes, count) = (Escapes::new(BinaryReader::new(side)), bytes.len() / 2);
        let words = room(&mut buffers.words, count + LANES);
        bytemuck::cast_slice_mut(&mut words[..count]).copy_from_slice(bytes);
        words[count..].fill(0);
        Ok(Self { escapes, words, position: Position { states, taken: 0 }, rows: 0 })
    }

    /// The number of tokens that have escaped to the side stream.
    pub fn escapes(&self) -> usize {
        self.escapes.count
    }

    /// Succeeds if both streams end just here.
    pub fn finish(self) -> Result<(), Malformed> {
        let Position { states, taken } = self.position;
        let spent = states == [[LOWEST; LANES]; 2] && taken + LANES == self.words.len();
        (spent && self.escapes.side.is_at_end())
            .then_some(())
            .ok_or(Malformed("the codes do not fit the boxes"))
    }
}

impl Channel for RansReader<'_> {
    const WRITES: bool = false;

    fn side(&mut self) -> &mut impl BinaryCoder {
        &mut self.escapes.side
    }

    #[inline(always)]
    fn rows(&mut self, count: usize) -> impl Rows {
        let calm = self.position.taken * (WORD_BITS as usize) < self.rows * CALM_BITS;
        self.rows += count;
        Reading {
            calm,
            tables: &TABLES,
            escapes: &mut self.escapes,
            words: self.words,
            position: self.position,
            home: &mut self.position,
        }
    }
}

struct Reading<'a, 'b> {
    calm: bool,
    tables: &'a Tables,
    escapes: &'a mut Escapes<BinaryReader<'b>>,
    words: &'a [u16],
    position: Position,
    home: &'a mut Position,
}

impl Reading<'_, '_> {
    /// Gives a word to each lane of a used state that has fallen too low, and lets the other state
    /// have its turn.
    #[inline(always)]
    fn refill<S: InstructionSet>(&mut self, state: Ints<S>) {
        let simd = state.simd;
        let Position { states, taken } = &mut self.position;
        let low = state.below(LOWEST);
        let lanes = low.lanes();
        let next = self.words[(*taken).min(self.words.len() - LANES)..].first_chunk();
        let words = Ints::load(simd, &expand(simd, next.expect("a row of zeros follows"), lanes));
        *taken += lanes.count_ones() as usize;
        states[0] = Ints::load(simd, &states[1]).to_array();
        states[1] = low.select((state << WORD_BITS) | words, state).to_array();
    }
}

impl Rows for Reading<'_, '_> {
    #[inline(always)]
    fn codes<S: InstructionSet>(
        &mut self,
        Distribution { context, shift }: Distribution<S>,
        _: Ints<S>,
    ) -> Ints<S> {
        let simd = context.simd;
        let state = Ints::load(simd, &self.position.states[0]);
        let slots = state & (TOTAL - 1);
        let [frequency, place, tokens] = if S::AVX512
            && self.calm
            && let Some(found) = SmallTokens::of(self.tables, context).by_slot(slots)
        {
            found
        } else {
            let at = (context << PROBABILITY_BITS) | slots;
            let entries = Ints::load(simd, &gather(simd, &self.tables.by_slot, at.to_array()));
            let tokens = self.escapes.exchange(entries, entries >> (2 * FIELD_BITS));
            [entries & FIELD, (entries >> FIELD_BITS) & FIELD, tokens]
        };
        // x = f * (x / M) + (x % M - s), and the place is the bracket.
        self.refill(frequency * (state >> PROBABILITY_BITS) + place);
        let Some(shift) = shift else { return tokens };
        let state = Ints::load(simd, &self.position.states[0]);
        let rest = state >> shift;
        self.refill(rest);
        (tokens << shift) + (state - (rest << shift)) - centre(shift)
    }

    #[inline(always)]
    fn close(self) {
        *self.home = self.position;
    }
}

//! The residual stream: one rANS state for each lane, all sharing one sequence of 16-bit words.

use super::lattice::MAX_SPAN;
use super::side::{Lengths, Side, SideReader, SideWriter};
use super::simd::{Floats, Ints, LANES, LaneSet, Mask, compress, expand, gather, on_simd};
use super::tables::{
    ESCAPE, FIELD, FIELD_BITS, PROBABILITY_BITS, REACH, TABLES, TOKEN_BITS, TOTAL, Tables,
};
use amr_core::wire::{Malformed, Put, Reader};
use fearless_simd::{Level, prelude::*};

const WORD_BITS: u32 = u16::BITS;
/// States stay below 2 to this power, so they fit signed lanes.
const STATE_BITS: u32 = 31;
/// The smallest state, with which the encoder starts and the decoder ends.
const LOWEST: i32 = 1 << (STATE_BITS - WORD_BITS);
/// The most low bits of a code that are stored as they are.
pub const MAX_SHIFT: u32 = STATE_BITS - WORD_BITS;
/// Marks a queued row that holds raw bits, with their count in the high half, instead of entries.
const RAW: i32 = 1 << 30;

/// How the codes of one row are coded: the low `shift` bits raw, the rest as a token of `context`.
#[derive(Clone, Copy)]
pub struct Choice<S: Simd> {
    pub context: Ints<S>,
    pub shift: Ints<S>,
}

/// Either end of a chunk's two streams.
pub trait Channel {
    const WRITES: bool;
    fn side(&mut self) -> &mut impl Side;
    /// Writes `codes`, or reads and returns others. Lanes of context 0 have the code 0.
    fn codes<S: Simd>(&mut self, simd: S, choice: Choice<S>, codes: Ints<S>) -> Ints<S>;
}

/// Half of `1 << shift`, which centres the codes of the token 0 on zero.
#[inline(always)]
fn centre<S: Simd>(shift: Ints<S>) -> Ints<S> {
    (Ints::splat(shift.simd, 1) << shift) >> 1
}

/// Writes or reads the tokens of `lanes`, which their contexts do not hold.
#[cold]
fn escape(side: &mut impl Side, lengths: &mut Lengths, lanes: LaneSet, tokens: &mut [i32; LANES]) {
    let mut left = lanes;
    while left != 0 {
        let token = &mut tokens[left.trailing_zeros() as usize];
        *token = side.signed(lengths, *token, 2 * MAX_SPAN);
        left &= left - 1;
    }
}

/// The buffers of both ends.
#[derive(Default)]
pub struct Buffers {
    queue: Vec<[i32; LANES]>,
    words: Vec<u16>,
}

/// The writing end. ANS works last in, first out, so rows wait in a queue until all are known.
pub struct Writer<'a> {
    side: SideWriter,
    escapes: Lengths,
    tables: &'static Tables,
    buffers: &'a mut Buffers,
}

impl<'a> Writer<'a> {
    pub fn new(buffers: &'a mut Buffers) -> Self {
        buffers.queue.clear();
        Self { side: SideWriter::default(), escapes: Lengths::default(), tables: &TABLES, buffers }
    }

    pub fn finish(self, level: Level, out: &mut Vec<u8>) {
        let Buffers { queue, words } = self.buffers;
        words.resize(words.len().max((queue.len() + 1) * LANES), 0);
        let (states, count) = on_simd!(level, simd => drain(simd, queue, words));
        out.put_block(&self.side.finish());
        // States are spread evenly over their logarithm, so high halves are often short.
        let used =
            (0..LANES).fold(0, |used, lane| used | LaneSet::from(states[lane] != LOWEST) << lane);
        out.extend(used.to_le_bytes());
        for state in states.into_iter().filter(|&state| state != LOWEST) {
            out.extend((state as u16).to_le_bytes());
            out.put_varint((state >> WORD_BITS) as u64);
        }
        out.put_varint(count as u64);
        words[..count].reverse();
        out.extend_from_slice(bytemuck::cast_slice(&words[..count]));
    }
}

/// Codes the queue from its end. Returns the states and the count of words, which are backwards.
#[inline(always)]
fn drain<S: Simd>(simd: S, queue: &[[i32; LANES]], words: &mut [u16]) -> ([i32; LANES], usize) {
    // The lanes are mirrored, so that their words come out backwards too.
    let mut state = Ints::splat(simd, LOWEST);
    let mut count = 0;
    for row in queue.iter().rev() {
        let entry = Ints::load_array_ref(simd, row).reverse();
        if row[0] & RAW != 0 {
            let shift = (entry ^ RAW) >> WORD_BITS;
            let spill = state >> (Ints::splat(simd, STATE_BITS as i32) - shift);
            state = make_room(state, spill.simd_gt(0), words, &mut count) << shift
                | entry & i32::from(u16::MAX);
            continue;
        }
        let (frequency, start) = (entry & FIELD, entry >> FIELD_BITS);
        let reciprocal = Floats::splat(simd, 1.0) / frequency.to_float::<Floats<S>>();
        let ceiling = (frequency << (STATE_BITS - PROBABILITY_BITS)) - 1;
        state = make_room(state, state.simd_gt(ceiling), words, &mut count);
        // The quotient is below 2^20, so three roundings move it by less than a half.
        let under: Ints<S> = (state.to_float::<Floats<S>>() * reciprocal - 0.5).to_int();
        let rest = state - under * frequency;
        let moved = (under << PROBABILITY_BITS) + start + rest;
        state =
            rest.simd_lt(frequency).select(moved, moved + (Ints::splat(simd, TOTAL) - frequency));
    }
    (state.reverse().to_array(), count)
}

/// Moves a word from each state of `full` to `words`, of which `count` are in use.
#[inline(always)]
fn make_room<S: Simd>(
    state: Ints<S>,
    full: Mask<S>,
    words: &mut [u16],
    count: &mut usize,
) -> Ints<S> {
    let lanes = full.to_bitmask() as LaneSet;
    let room = words[*count..].first_chunk_mut().expect("there is room for every lane's word");
    compress(state.simd, state.to_array(), lanes, room);
    *count += lanes.count_ones() as usize;
    full.select(state >> WORD_BITS, state)
}

impl Channel for Writer<'_> {
    const WRITES: bool = true;

    fn side(&mut self) -> &mut impl Side {
        &mut self.side
    }

    #[inline(always)]
    fn codes<S: Simd>(&mut self, simd: S, choice: Choice<S>, codes: Ints<S>) -> Ints<S> {
        let Choice { context, shift } = choice;
        let centred = codes + centre(shift);
        let tokens = centred >> shift;
        let at = (context << TOKEN_BITS) + tokens.max(-REACH).min(REACH) + REACH;
        let entries = Ints::load_array(simd, gather(simd, &self.tables.by_token, at.to_array()));
        self.buffers.queue.push((entries & (FIELD << FIELD_BITS | FIELD)).to_array());
        let escaped = (entries >> (2 * FIELD_BITS)).simd_eq(ESCAPE).to_bitmask() as LaneSet;
        if escaped != 0 {
            escape(&mut self.side, &mut self.escapes, escaped, &mut tokens.to_array());
        }
        if shift.simd_gt(0).any_true() {
            let raw = (shift << WORD_BITS) | (centred - (tokens << shift)) | RAW;
            self.buffers.queue.push(raw.to_array());
        }
        codes
    }
}

/// The reading end.
pub struct Source<'a> {
    side: SideReader<'a>,
    escapes: Lengths,
    tables: &'static Tables,
    states: [i32; LANES],
    /// The words, followed by a row of zeros.
    words: &'a [u16],
    taken: usize,
}

impl<'a> Source<'a> {
    pub fn new<'b: 'a>(
        input: &mut Reader<'b>,
        buffers: &'a mut Buffers,
    ) -> Result<Self, Malformed> {
        let side = SideReader::new(input.block()?);
        let word = |input: &mut Reader<'_>| input.take(2).map(bytemuck::pod_read_unaligned::<u16>);
        let (used, mut states) = (word(input)?, [LOWEST; LANES]);
        for lane in (0..LANES).filter(|lane| used >> lane & 1 == 1) {
            let low = i32::from(word(input)?);
            states[lane] = low | (input.at_most(LOWEST as usize - 1)? as i32) << WORD_BITS;
        }
        let count = input.count()?;
        let bytes = input.take(2 * count)?;
        buffers.words.resize(buffers.words.len().max(count + LANES), 0);
        let words = &mut buffers.words[..count + LANES];
        bytemuck::cast_slice_mut(&mut words[..count]).copy_from_slice(bytes);
        words[count..].fill(0);
        Ok(Self { side, escapes: Lengths::default(), tables: &TABLES, states, words, taken: 0 })
    }

    /// Succeeds if both streams end just here.
    pub fn finish(self) -> Result<(), Malformed> {
        let spent = self.states == [LOWEST; LANES] && self.taken + LANES == self.words.len();
        (spent && self.side.is_at_end())
            .then_some(())
            .ok_or(Malformed("the codes do not fit the boxes"))
    }

    /// Gives a word to each state that has fallen too low.
    #[inline(always)]
    fn refill<S: Simd>(&mut self, state: Ints<S>) -> Ints<S> {
        let low = state.simd_lt(LOWEST);
        let lanes = low.to_bitmask() as LaneSet;
        let next =
            self.words.get(self.taken..).and_then(<[u16]>::first_chunk).unwrap_or(&[0; LANES]);
        self.taken += lanes.count_ones() as usize;
        low.select(
            state << WORD_BITS | Ints::load_array(state.simd, expand(state.simd, next, lanes)),
            state,
        )
    }
}

impl Channel for Source<'_> {
    const WRITES: bool = false;

    fn side(&mut self) -> &mut impl Side {
        &mut self.side
    }

    #[inline(always)]
    fn codes<S: Simd>(&mut self, simd: S, choice: Choice<S>, _: Ints<S>) -> Ints<S> {
        let Choice { context, shift } = choice;
        let mut state = Ints::load_array(simd, self.states);
        let at = context << PROBABILITY_BITS | state & (TOTAL - 1);
        let entries = Ints::load_array(simd, gather(simd, &self.tables.by_slot, at.to_array()));
        let place = entries >> FIELD_BITS & FIELD;
        state = self.refill((entries & FIELD) * (state >> PROBABILITY_BITS) + place);
        let mut codes = entries >> (2 * FIELD_BITS);
        let escaped = codes.simd_eq(ESCAPE).to_bitmask() as LaneSet;
        if escaped != 0 {
            let mut tokens = codes.to_array();
            escape(&mut self.side, &mut self.escapes, escaped, &mut tokens);
            codes = Ints::load_array(simd, tokens);
        }
        if shift.simd_gt(0).any_true() {
            let rest = state >> shift;
            codes = (codes << shift) + (state - (rest << shift)) - centre(shift);
            state = self.refill(rest);
        }
        self.states = state.to_array();
        codes
    }
}

//! The residual stream: rANS states side by side, all sharing one sequence of 16-bit words.
//!
//! Each lane has two states, and successive rows take turns with them, so that one row's table
//! look-up need not wait for the last one's.

use super::lattice::MAX_SPAN;
use super::side::{Lengths, Side, SideReader, SideWriter};
use super::simd::{
    Floats, Ints, LANES, LaneSet, Mask, Row, Simd, compress, expand, gather, on_simd,
};
use super::tables::{
    ESCAPE, FIELD, FIELD_BITS, PROBABILITY_BITS, REACH, TABLES, TOKEN_BITS, TOTAL, Tables,
};
use crate::vector::{Isa, room};
use amric_core::wire::{Malformed, Put, Reader};

const WORD_BITS: u32 = u16::BITS;
/// States stay below 2 to this power, so they fit signed lanes.
const STATE_BITS: u32 = 31;
/// The smallest state, with which the encoder starts and the decoder ends.
const LOWEST: i32 = 1 << (STATE_BITS - WORD_BITS);
/// The most low bits of a code that are stored as they are.
pub const MAX_SHIFT: u32 = STATE_BITS - WORD_BITS;
/// Marks a queued row that holds raw bits, with their count in the high half, instead of entries.
const RAW: i32 = 1 << 30;

/// The states for the next row, and for the one after it.
type States = [[i32; LANES]; 2];

/// How the codes of one row are coded: the low `shift` bits raw, the rest as a token of `context`.
#[derive(Clone, Copy)]
pub struct Choice<S: Simd> {
    pub context: Ints<S>,
    pub shift: Option<Ints<S>>,
}

/// Either end of a chunk's two streams.
pub trait Channel {
    const WRITES: bool;
    fn side(&mut self) -> &mut impl Side;
    /// The residual stream, for at most this many rows.
    fn rows(&mut self, count: usize) -> impl Rows;
}

/// Either end of the residual stream, for as long as a kernel keeps its place in registers.
pub trait Rows {
    /// Writes `codes`, or reads and returns others. Lanes of context 0 have the code 0.
    fn codes<S: Simd>(&mut self, choice: Choice<S>, codes: Ints<S>) -> Ints<S>;
    /// Hands the place back to the channel.
    fn close(self);
}

/// Half of `1 << shift`, which centres the codes of the token 0 on zero.
#[inline(always)]
fn centre<S: Simd>(shift: Ints<S>) -> Ints<S> {
    (Ints::splat(shift.simd, 1) << shift) >> 1
}

/// The side stream, and what is known of the tokens that escape to it.
struct Escapes<T> {
    side: T,
    lengths: Lengths,
}

impl<T: Side> Escapes<T> {
    /// Writes or reads the tokens of the lanes whose table entries are escapes.
    #[inline(always)]
    fn exchange<S: Simd>(&mut self, entries: Ints<S>, tokens: Ints<S>) -> Ints<S> {
        match entries.below((ESCAPE + 1) << (2 * FIELD_BITS)).lanes() {
            0 => tokens,
            lanes => Ints::load(tokens.simd, &self.each(lanes, tokens.to_array())),
        }
    }

    #[cold]
    #[inline(never)]
    fn each(&mut self, mut lanes: LaneSet, mut tokens: [i32; LANES]) -> [i32; LANES] {
        while lanes != 0 {
            let token = &mut tokens[lanes.trailing_zeros() as usize];
            *token = self.side.signed(&mut self.lengths, *token, 2 * MAX_SPAN);
            lanes &= lanes - 1;
        }
        tokens
    }
}

/// The buffers of both ends.
#[derive(Default)]
pub struct Buffers {
    queue: Vec<Row>,
    words: Vec<u16>,
}

/// The writing end. ANS works last in, first out, so rows wait in a queue until all are known.
pub struct Writer<'a> {
    escapes: Escapes<SideWriter>,
    buffers: &'a mut Buffers,
    queued: usize,
}

impl<'a> Writer<'a> {
    pub fn new(buffers: &'a mut Buffers) -> Self {
        let escapes = Escapes { side: SideWriter::default(), lengths: Lengths::default() };
        Self { escapes, buffers, queued: 0 }
    }

    pub fn finish(self, isa: Isa, out: &mut Vec<u8>) {
        let queue = bytemuck::cast_slice(&self.buffers.queue[..self.queued]);
        let words = room(&mut self.buffers.words, (self.queued + 1) * LANES);
        let (states, count) = on_simd!(isa, simd => drain(simd, queue, words));
        out.put_block(&self.escapes.side.finish());
        for states in states {
            let used = (0..LANES)
                .fold(0, |used, lane| used | LaneSet::from(states[lane] != LOWEST) << lane);
            out.extend(used.to_le_bytes());
            // States are spread evenly over their logarithm, so high halves are often short.
            for state in states.into_iter().filter(|&state| state != LOWEST) {
                out.extend((state as u16).to_le_bytes());
                out.put_varint((state >> WORD_BITS) as u64);
            }
        }
        out.put_varint(count as u64);
        words[..count].reverse();
        out.extend_from_slice(bytemuck::cast_slice(&words[..count]));
    }
}

/// Codes the queue from its end. Returns the states and the count of words, which are backwards.
#[inline(always)]
fn drain<S: Simd>(simd: S, queue: &[[i32; LANES]], words: &mut [u16]) -> (States, usize) {
    // The lanes are mirrored, so that their words come out backwards too.
    let [mut latest, mut other] = [Ints::splat(simd, LOWEST); 2];
    let mut count = 0;
    for row in queue.iter().rev() {
        let entry = Ints::load(simd, row).reverse();
        let state = std::mem::replace(&mut other, latest);
        if row[0] & RAW != 0 {
            let shift = (entry - RAW) >> WORD_BITS;
            let spill = state >> (Ints::splat(simd, STATE_BITS as i32) - shift);
            latest = (make_room(state, spill.above(0), words, &mut count) << shift)
                | (entry & i32::from(u16::MAX));
            continue;
        }
        let (frequency, start) = (entry & FIELD, entry >> FIELD_BITS);
        let reciprocal = Floats::splat(simd, 1.0) / frequency.float();
        let ceiling = (frequency << (STATE_BITS - PROBABILITY_BITS)) - 1;
        let state = make_room(state, state.above(ceiling), words, &mut count);
        // The quotient is below 2^21, so three roundings move it by less than a half.
        let under: Ints<S> = (state.float() * reciprocal - 0.5).truncate();
        let rest = state - under * frequency;
        let moved = (under << PROBABILITY_BITS) + start + rest;
        latest =
            rest.below(frequency).select(moved, moved + (Ints::splat(simd, TOTAL) - frequency));
    }
    ([latest.reverse().to_array(), other.reverse().to_array()], count)
}

/// Moves a word from each state of `full` to `words`, of which `count` are in use.
#[inline(always)]
fn make_room<S: Simd>(
    state: Ints<S>,
    full: Mask<S>,
    words: &mut [u16],
    count: &mut usize,
) -> Ints<S> {
    let lanes = full.lanes();
    let room = words[*count..].first_chunk_mut().expect("there is room for every lane's word");
    compress(state.simd, state.to_array(), lanes, room);
    *count += lanes.count_ones() as usize;
    full.select(state >> WORD_BITS, state)
}

impl Channel for Writer<'_> {
    const WRITES: bool = true;

    fn side(&mut self) -> &mut impl Side {
        &mut self.escapes.side
    }

    #[inline(always)]
    fn rows(&mut self, count: usize) -> impl Rows {
        // A row of codes takes two of the queue if it has raw bits.
        let queue = room(&mut self.buffers.queue, self.queued + 2 * count);
        Writing {
            tables: &TABLES,
            escapes: &mut self.escapes,
            queue,
            next: self.queued,
            queued: &mut self.queued,
        }
    }
}

struct Writing<'a> {
    tables: &'a Tables,
    escapes: &'a mut Escapes<SideWriter>,
    queue: &'a mut [Row],
    next: usize,
    queued: &'a mut usize,
}

impl Writing<'_> {
    #[inline(always)]
    fn push<S: Simd>(&mut self, row: Ints<S>) {
        self.queue[self.next] = bytemuck::cast(row.to_array());
        self.next += 1;
    }
}

impl Rows for Writing<'_> {
    #[inline(always)]
    fn codes<S: Simd>(&mut self, Choice { context, shift }: Choice<S>, codes: Ints<S>) -> Ints<S> {
        let simd = codes.simd;
        let tokens = if let Some(shift) = shift { (codes + centre(shift)) >> shift } else { codes };
        let at = (context << TOKEN_BITS) + tokens.max(-REACH).min(REACH) + REACH;
        let entries = Ints::load(simd, &gather(simd, &self.tables.by_token, at.to_array()));
        self.push(entries & (FIELD << FIELD_BITS | FIELD));
        if let Some(shift) = shift {
            self.push((shift << WORD_BITS) | (codes + centre(shift) - (tokens << shift)) | RAW);
        }
        self.escapes.exchange(entries, tokens);
        codes
    }

    #[inline(always)]
    fn close(self) {
        *self.queued = self.next;
    }
}

/// How far a decoder has come.
#[derive(Clone, Copy)]
struct Place {
    states: States,
    taken: usize,
}

/// The reading end.
pub struct Source<'a> {
    escapes: Escapes<SideReader<'a>>,
    /// The words, followed by a row of zeros.
    words: &'a [u16],
    place: Place,
}

impl<'a> Source<'a> {
    pub fn new<'b: 'a>(
        input: &mut Reader<'b>,
        buffers: &'a mut Buffers,
    ) -> Result<Self, Malformed> {
        let escapes =
            Escapes { side: SideReader::new(input.block()?), lengths: Lengths::default() };
        let word = |input: &mut Reader<'_>| input.take(2).map(bytemuck::pod_read_unaligned::<u16>);
        let mut states = [[LOWEST; LANES]; 2];
        for states in &mut states {
            let used = word(input)?;
            for lane in (0..LANES).filter(|lane| used >> lane & 1 == 1) {
                let low = i32::from(word(input)?);
                states[lane] = low | (input.at_most(LOWEST as usize - 1)? as i32) << WORD_BITS;
            }
        }
        let count = input.count()?;
        let bytes = input.take(2 * count)?;
        let words = room(&mut buffers.words, count + LANES);
        bytemuck::cast_slice_mut(&mut words[..count]).copy_from_slice(bytes);
        words[count..].fill(0);
        Ok(Self { escapes, words, place: Place { states, taken: 0 } })
    }

    /// Succeeds if both streams end just here.
    pub fn finish(self) -> Result<(), Malformed> {
        let Place { states, taken } = self.place;
        let spent = states == [[LOWEST; LANES]; 2] && taken + LANES == self.words.len();
        (spent && self.escapes.side.is_at_end())
            .then_some(())
            .ok_or(Malformed("the codes do not fit the boxes"))
    }
}

impl Channel for Source<'_> {
    const WRITES: bool = false;

    fn side(&mut self) -> &mut impl Side {
        &mut self.escapes.side
    }

    #[inline(always)]
    fn rows(&mut self, _: usize) -> impl Rows {
        Reading {
            tables: &TABLES,
            escapes: &mut self.escapes,
            words: self.words,
            place: self.place,
            home: &mut self.place,
        }
    }
}

struct Reading<'a, 'b> {
    tables: &'a Tables,
    escapes: &'a mut Escapes<SideReader<'b>>,
    words: &'a [u16],
    place: Place,
    home: &'a mut Place,
}

impl Reading<'_, '_> {
    /// Gives a word to each lane of a used state that has fallen too low, and lets the other state
    /// have its turn.
    #[inline(always)]
    fn refill<S: Simd>(&mut self, state: Ints<S>) {
        let (simd, Place { states, taken }) = (state.simd, &mut self.place);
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
    fn codes<S: Simd>(&mut self, Choice { context, shift }: Choice<S>, _: Ints<S>) -> Ints<S> {
        let simd = context.simd;
        let state = Ints::load(simd, &self.place.states[0]);
        let at = (context << PROBABILITY_BITS) | (state & (TOTAL - 1));
        let entries = Ints::load(simd, &gather(simd, &self.tables.by_slot, at.to_array()));
        self.refill(
            (entries & FIELD) * (state >> PROBABILITY_BITS) + ((entries >> FIELD_BITS) & FIELD),
        );
        let tokens = self.escapes.exchange(entries, entries >> (2 * FIELD_BITS));
        let Some(shift) = shift else { return tokens };
        let state = Ints::load(simd, &self.place.states[0]);
        let rest = state >> shift;
        self.refill(rest);
        (tokens << shift) + (state - (rest << shift)) - centre(shift)
    }

    #[inline(always)]
    fn close(self) {
        *self.home = self.place;
    }
}

//! The writing end.

use super::channel::{Buffers, Channel, Escapes, Rows};
use super::distribution::{Distribution, centre};
use super::parts::Parts;
use super::small::SmallTokens;
use super::state::{LOWEST, STATE_BITS, States, WORD_BITS};
use super::tables::{
    FIELD, FIELD_BITS, PROBABILITY_BITS, REACH, TABLES, TOKEN_BITS, TOTAL, Tables,
};
use crate::buffer::room;
use crate::entropy::binary::{BinaryCoder, BinaryWriter};
use crate::simd::{
    Floats, InstructionSet, Ints, Isa, LANES, Mask, Row, compress, dispatch, gather,
};

/// Marks a queued row that holds raw bits, with their count in the high half, instead of entries.
const RAW: i32 = 1 << 30;

/// So many rows of small tokens must come in a row before the next is expected to be one too.
const CALM_ROWS: u32 = 4;

/// The writing end. ANS works last in, first out, so rows wait in a queue until all are known.
pub struct RansWriter<'a> {
    escapes: Escapes<BinaryWriter>,
    buffers: &'a mut Buffers,
    queued: usize,
}

impl<'a> RansWriter<'a> {
    /// Starts both streams.
    pub fn new(buffers: &'a mut Buffers) -> Self {
        Self { escapes: Escapes::new(BinaryWriter::default()), buffers, queued: 0 }
    }

    /// The number of tokens that have escaped to the side stream.
    pub fn escapes(&self) -> usize {
        self.escapes.count
    }

    /// Appends the side stream, the final states and the words to `out`.
    pub fn finish(self, isa: Isa, out: &mut Vec<u8>) {
        let queue = bytemuck::cast_slice(&self.buffers.queue[..self.queued]);
        let words = room(&mut self.buffers.words, (self.queued + 1) * LANES);
        let (states, count) = dispatch!(isa, simd => drain(simd, queue, words));
        words[..count].reverse();
        let words = bytemuck::cast_slice(&words[..count]);
        Parts { side: &self.escapes.side.finish(), states, words }.write(out);
    }
}

/// Codes the queue from its end. Returns the states and the count of words, which are backwards.
#[inline(always)]
fn drain<S: InstructionSet>(simd: S, queue: &[[i32; LANES]], words: &mut [u16]) -> (States, usize) {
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
        // Vectors cannot divide integers. The quotient is below 2^21, so three roundings of floats
        // move it by less than a half: `under` is right or one short, and `rest` tells which.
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
fn make_room<S: InstructionSet>(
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

impl Channel for RansWriter<'_> {
    const WRITES: bool = true;

    fn side(&mut self) -> &mut impl BinaryCoder {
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
            large: 0,
            queued: &mut self.queued,
        }
    }
}

struct Writing<'a> {
    tables: &'a Tables,
    escapes: &'a mut Escapes<BinaryWriter>,
    queue: &'a mut [Row],
    next: usize,
    /// A bit for each row so far, the latest lowest: whether it had a token that is not small.
    large: u32,
    queued: &'a mut usize,
}

impl Writing<'_> {
    #[inline(always)]
    fn push<S: InstructionSet>(&mut self, row: Ints<S>) {
        self.queue[self.next] = bytemuck::cast(row.to_array());
        self.next += 1;
    }
}

impl Rows for Writing<'_> {
    #[inline(always)]
    fn codes<S: InstructionSet>(
        &mut self,
        Distribution { context, shift }: Distribution<S>,
        codes: Ints<S>,
    ) -> Ints<S> {
        let simd = codes.simd;
        let tokens = if let Some(shift) = shift { (codes + centre(shift)) >> shift } else { codes };
        if S::AVX512 && shift.is_none() {
            self.large = self.large << 1 | u32::from((tokens.above(1) | tokens.below(-1)).any());
            if self.large.trailing_zeros() >= CALM_ROWS {
                self.push(SmallTokens::of(self.tables, context).by_token(tokens));
                return codes;
            }
        }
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

//! What the two ends share. They have one interface, so one kernel describes both directions.

use super::distribution::Distribution;
use super::tables::{ESCAPE, FIELD_BITS};
use crate::entropy::binary::{BinaryCoder, Lengths};
use crate::simd::{InstructionSet, Ints, LANES, LaneSet, Row};

/// The largest magnitude of a code, less its raw bits.
pub const MAX_TOKEN: i32 = 1 << 22;

/// Either end of a pair of streams: the rANS stream, and a side stream for all that is rare.
pub trait Channel {
    /// Whether this is the writing end.
    const WRITES: bool;
    /// The side stream.
    fn side(&mut self) -> &mut impl BinaryCoder;
    /// The rANS stream, for at most this many rows.
    fn rows(&mut self, count: usize) -> impl Rows;
}

/// Either end of the rANS stream, for as long as a kernel keeps its position in registers.
pub trait Rows {
    /// Writes `codes`, or reads and returns others. Lanes of context 0 have the code 0.
    fn codes<S: InstructionSet>(
        &mut self,
        distribution: Distribution<S>,
        codes: Ints<S>,
    ) -> Ints<S>;
    /// Hands the position back to the channel.
    fn close(self);
}

/// The side stream, and what is known of the tokens that escape to it.
pub(super) struct Escapes<T> {
    pub side: T,
    pub count: usize,
    lengths: Lengths,
}

impl<T: BinaryCoder> Escapes<T> {
    pub fn new(side: T) -> Self {
        Self { side, count: 0, lengths: Lengths::default() }
    }

    /// Writes or reads the tokens of the lanes whose table entries are escapes.
    #[inline(always)]
    pub fn exchange<S: InstructionSet>(&mut self, entries: Ints<S>, tokens: Ints<S>) -> Ints<S> {
        match entries.below((ESCAPE + 1) << (2 * FIELD_BITS)).lanes() {
            0 => tokens,
            lanes => Ints::load(tokens.simd, &self.each(lanes, tokens.to_array())),
        }
    }

    #[cold]
    #[inline(never)]
    fn each(&mut self, mut lanes: LaneSet, mut tokens: [i32; LANES]) -> [i32; LANES] {
        self.count += lanes.count_ones() as usize;
        while lanes != 0 {
            let token = &mut tokens[lanes.trailing_zeros() as usize];
            *token = self.side.signed(&mut self.lengths, *token, MAX_TOKEN);
            lanes &= lanes - 1;
        }
        tokens
    }
}

/// The buffers of both ends.
#[derive(Default)]
pub struct Buffers {
    pub(super) queue: Vec<Row>,
    pub(super) words: Vec<u16>,
}

//! The stored form of a pair of streams.

use super::state::{LOWEST, States, WORD_BITS};
use crate::simd::{LANES, LaneSet};
use amric_core::wire::{Malformed, Put, Reader};

/// A pair of streams, found but not decoded.
#[derive(Clone, Copy, Debug)]
pub struct Parts<'a> {
    /// The side stream.
    pub side: &'a [u8],
    /// The states with which the decoder starts.
    pub states: States,
    /// The words in the decoder's order, each little-endian.
    pub words: &'a [u8],
}

impl<'a> Parts<'a> {
    /// Appends them to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_block(self.side);
        for states in self.states {
            let used = (0..LANES)
                .fold(0, |used, lane| used | LaneSet::from(states[lane] != LOWEST) << lane);
            out.extend(used.to_le_bytes());
            // States are spread evenly over their logarithm, so high halves are often short.
            for state in states.into_iter().filter(|&state| state != LOWEST) {
                out.extend((state as u16).to_le_bytes());
                out.put_varint((state >> WORD_BITS) as u64);
            }
        }
        out.put_varint(self.words.len() as u64 / 2);
        out.extend_from_slice(self.words);
    }

    /// Takes them from `input`.
    pub fn read(input: &mut Reader<'a>) -> Result<Self, Malformed> {
        let side = input.block()?;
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
        Ok(Self { side, states, words: input.take(2 * count)? })
    }
}

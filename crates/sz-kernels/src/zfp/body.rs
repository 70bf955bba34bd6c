//! The stored form of a `zfp` chunk's body.

use super::blocks::total_words;
use crate::contract::{read_range, write_range};
use crate::exact_runs::ExactRuns;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{IndexBox, Range, Real};

/// A `zfp` body, taken apart.
#[derive(Clone, Debug)]
pub struct Body<'a> {
    /// The bits for each value of a whole block.
    pub rate: f64,
    /// What restored values are held to.
    pub range: Range,
    /// The values that blocks cannot carry.
    pub exact: ExactRuns,
    /// The words of each box's blocks, box after box.
    pub blocks: &'a [u8],
}

impl<'a> Body<'a> {
    /// Appends it to `out`.
    pub fn write<T: Real>(&self, out: &mut Vec<u8>) {
        out.put_real(self.rate);
        write_range::<T>(self.range, out);
        self.exact.write::<T>(out);
        out.extend_from_slice(self.blocks);
    }

    /// Takes the body of these boxes from `input`.
    pub fn read<T: Real>(input: &mut Reader<'a>, boxes: &[IndexBox]) -> Result<Self, Malformed> {
        let rate = input.real()?;
        let words = total_words(boxes, rate, T::PRECISION);
        let words = words.ok_or(Malformed("the rate is out of range"))?;
        let range = read_range::<T>(input)?;
        let exact = ExactRuns::read::<T>(input, boxes.iter().map(IndexBox::cells).sum())?;
        Ok(Self { rate, range, exact, blocks: input.take(words * size_of::<u64>())? })
    }
}

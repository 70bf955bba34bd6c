//! The values of a lossy column that are stored exactly, because their codes would break a promise.

use crate::layout::Kind;
use crate::squeeze::{Expander, Squeezer};
use amric_core::wire::{Malformed, Put, Reader};

/// The longest varint of a gap between two particles of a chunk.
const GAP_BYTES: usize = 3;

/// Appends the values of the particles `missed`, which rise.
pub fn write(kind: Kind, missed: &[u32], bits: &[u64], squeezer: &mut Squeezer, out: &mut Vec<u8>) {
    out.put_varint(missed.len() as u64);
    if missed.is_empty() {
        return;
    }
    let (mut bytes, mut next) = (Vec::new(), 0);
    for &particle in missed {
        kind.append(bits[particle as usize], &mut bytes);
    }
    for &particle in missed {
        bytes.put_varint((particle - next).into());
        next = particle + 1;
    }
    out.put_block(&squeezer.squeeze(&bytes));
}

pub struct Misses<'a> {
    count: u64,
    frame: &'a [u8],
}

impl<'a> Misses<'a> {
    pub fn read(input: &mut Reader<'a>) -> Result<Self, Malformed> {
        let count = input.varint()?;
        Ok(Self { count, frame: if count == 0 { &[] } else { input.block()? } })
    }

    /// Puts them in their places.
    pub fn patch(
        &self,
        kind: Kind,
        expander: &mut Expander,
        bits: &mut [u64],
    ) -> Result<(), Malformed> {
        const OUTSIDE: Malformed = Malformed("an exact value lies beyond the particles");
        if self.count == 0 {
            return Ok(());
        }
        let count = usize::try_from(self.count).ok().filter(|&n| n <= bits.len()).ok_or(OUTSIDE)?;
        let mut bytes = Vec::new();
        expander.expand(self.frame, count * (kind.bytes() + GAP_BYTES), &mut bytes)?;
        let (mut input, mut next) = (Reader::new(&bytes), 0);
        for value in input.take(count * kind.bytes())?.chunks_exact(kind.bytes()) {
            let particle = next + input.at_most(bits.len())?;
            *bits.get_mut(particle).ok_or(OUTSIDE)? = kind.load(value);
            next = particle + 1;
        }
        input.finish()
    }
}

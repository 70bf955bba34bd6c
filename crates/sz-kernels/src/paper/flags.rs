//! Sections of single bits.

use crate::entropy::section::{self, Effort};
use amric_core::wire::{Malformed, Reader};

/// A section of bits, lowest first, being written or being read.
#[derive(Default)]
pub struct Flags {
    bytes: Vec<u8>,
    /// Bits written or read so far.
    count: usize,
}

impl Flags {
    #[inline]
    pub fn push(&mut self, flag: bool) {
        if self.count.is_multiple_of(8) {
            self.bytes.push(0);
        }
        self.bytes[self.count / 8] |= u8::from(flag) << (self.count % 8);
        self.count += 1;
    }

    #[inline]
    pub fn pull(&mut self) -> Result<bool, Malformed> {
        let byte = self.bytes.get(self.count / 8).ok_or(Malformed("there are too few flags"))?;
        let flag = byte >> (self.count % 8) & 1 != 0;
        self.count += 1;
        Ok(flag)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        section::write(&self.bytes, Effort::Least, out);
    }

    /// Takes a section of at most `limit` flags.
    pub fn read(input: &mut Reader<'_>, limit: usize) -> Result<Self, Malformed> {
        Ok(Self { bytes: section::read(input, limit.div_ceil(8))?, count: 0 })
    }
}

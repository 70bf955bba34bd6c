//! Sections: runs of bytes that go through zstd apart, since their statistics differ.

use amr_core::wire::{Malformed, Put, Reader};

/// Higher levels gain under 2% on Huffman-coded bytes, at twice the time.
const ZSTD_LEVEL: i32 = 1;

/// Appends the length of `bytes`, then a block: their zstd frame if that is shorter, or else them.
pub fn write(bytes: &[u8], out: &mut Vec<u8>) {
    out.put_varint(bytes.len() as u64);
    let frame = (!bytes.is_empty()).then(|| zstd::bulk::compress(bytes, ZSTD_LEVEL));
    match frame {
        Some(Ok(frame)) if frame.len() < bytes.len() => out.put_block(&frame),
        _ => out.put_block(bytes),
    }
}

/// Takes a section of at most `limit` bytes.
pub fn read(input: &mut Reader<'_>, limit: usize) -> Result<Vec<u8>, Malformed> {
    let length = input.at_most(limit)?;
    let stored = input.block()?;
    if stored.len() == length {
        return Ok(stored.to_vec());
    }
    let bytes = zstd::bulk::decompress(stored, length).ok();
    bytes.filter(|bytes| bytes.len() == length).ok_or(Malformed("a zstd frame is damaged"))
}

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
        write(&self.bytes, out);
    }

    /// Takes a section of at most `limit` flags.
    pub fn read(input: &mut Reader<'_>, limit: usize) -> Result<Self, Malformed> {
        Ok(Self { bytes: read(input, limit.div_ceil(8))?, count: 0 })
    }
}

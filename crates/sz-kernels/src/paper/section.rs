//! Sections: runs of bytes that go through zstd apart, since their statistics differ.

use amric_core::wire::{Malformed, Put, Reader};
use std::cell::RefCell;
use zstd::zstd_safe::{CCtx, DCtx};

/// Huffman-coded bytes hold few repeats for a higher level to find.
const ZSTD_LEVEL: i32 = 1;

thread_local! {
    // Making a context takes longer than coding a small section does. No frame depends on the last.
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::default();
}

/// Appends the length of `bytes`, then a block: their zstd frame if that is shorter, or else them.
pub fn write(bytes: &[u8], out: &mut Vec<u8>) {
    out.put_varint(bytes.len() as u64);
    let mut frame = Vec::with_capacity(zstd::zstd_safe::compress_bound(bytes.len()));
    let done = COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(&mut frame, bytes, ZSTD_LEVEL));
    out.put_block(if done.is_ok() && frame.len() < bytes.len() { &frame } else { bytes });
}

/// Takes a section of at most `limit` bytes.
pub fn read(input: &mut Reader<'_>, limit: usize) -> Result<Vec<u8>, Malformed> {
    let length = input.at_most(limit)?;
    let stored = input.block()?;
    if stored.len() == length {
        return Ok(stored.to_vec());
    }
    let mut bytes = Vec::with_capacity(length);
    let done = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(&mut bytes, stored));
    if done == Ok(length) { Ok(bytes) } else { Err(Malformed("a zstd frame is damaged")) }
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

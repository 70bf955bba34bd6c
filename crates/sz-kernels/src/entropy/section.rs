//! Sections: runs of bytes that go through zstd apart, since their statistics differ.

use amric_core::wire::{Malformed, Put, Reader};
use std::cell::RefCell;
use zstd::zstd_safe::{CCtx, DCtx};

/// How hard zstd looks for repeats. The numbers are its levels.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// For bytes that are entropy coded already, and hold few repeats.
    Least = 1,
    /// Enough to tell whether there are many.
    Quick = 3,
    /// A tenth to a fifth smaller than that where repeats are short, and several times slower.
    Thorough = 9,
}

thread_local! {
    // Making a context takes longer than coding a small section does. No frame depends on the last.
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::default();
}

/// Appends the length of `bytes`, then a block: their zstd frame if that is shorter, or else them.
pub fn write(bytes: &[u8], effort: Effort, out: &mut Vec<u8>) {
    out.put_varint(bytes.len() as u64);
    let mut frame = Vec::with_capacity(zstd::zstd_safe::compress_bound(bytes.len()));
    let done = COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(&mut frame, bytes, effort as i32));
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

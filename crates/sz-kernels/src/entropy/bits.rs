//! Streams of bits, filled from the lowest bit of each byte.

use amric_core::wire::{Malformed, Reader};

/// The most bits that one call moves: what is left of 64 at any position inside a byte.
pub const MAX_BITS: u32 = 57;

/// At least [`MAX_BITS`] bits from bit `position` on, with zeros beyond the end.
#[inline(always)]
pub fn peek(bytes: &[u8], position: usize) -> u64 {
    #[cold]
    fn near_end(bytes: &[u8], at: usize) -> u64 {
        bytes.iter().skip(at).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
    let at = position / 8;
    let word = match bytes.get(at..at + 8).and_then(<[u8]>::first_chunk) {
        Some(word) => u64::from_le_bytes(*word),
        None => near_end(bytes, at),
    };
    word >> (position % 8)
}

/// Writes bits into a buffer.
#[derive(Default)]
pub struct Packer<'a> {
    room: &'a mut [u8],
    at: usize,
    word: u64,
    held: u32,
}

impl<'a> Packer<'a> {
    /// Appends what `write` packs, at most `most` bytes, to `out`, padded with zero bits.
    #[inline(always)]
    pub fn append(out: &mut Vec<u8>, most: usize, write: impl FnOnce(&mut Packer<'_>)) {
        let start = out.len();
        out.resize(start + most + size_of::<u64>(), 0);
        let mut packer = Packer { room: &mut out[start..], at: 0, word: 0, held: 0 };
        write(&mut packer);
        let end = start + packer.align();
        out.truncate(end);
    }

    /// Writes the `count` bits of `value`, which has no others: fewer than [`MAX_BITS`].
    #[inline(always)]
    pub fn put(&mut self, value: u64, count: u32) {
        debug_assert!(count < MAX_BITS);
        let written = self.store(value, count);
        self.word >>= written;
    }

    /// Like [`Self::put`], but a little slower, for up to [`MAX_BITS`].
    #[inline(always)]
    pub fn put_long(&mut self, value: u64, count: u32) {
        let written = self.store(value, count);
        self.word = self.word.unbounded_shr(written);
    }

    /// Adds bits to the word and stores it. Returns how many of its bits made whole bytes.
    #[inline(always)]
    fn store(&mut self, value: u64, count: u32) -> u32 {
        debug_assert!(count <= MAX_BITS && value >> count == 0);
        self.word |= value << self.held;
        self.room[self.at..self.at + 8].copy_from_slice(&self.word.to_le_bytes());
        let total = self.held + count;
        self.at += total as usize / 8;
        self.held = total % 8;
        total & !7
    }

    /// Pads to a whole byte, and returns the number of bytes so far.
    #[inline(always)]
    pub fn align(&mut self) -> usize {
        self.at += usize::from(self.held > 0);
        (self.word, self.held) = (0, 0);
        self.at
    }

    /// Writes `value + 1` in Elias's gamma code: `n` zeros, a one, and its `n` lowest bits.
    pub fn gamma(&mut self, value: u64) {
        let n = (value + 1).ilog2();
        self.put(1 << n, n + 1);
        self.put(value + 1 - (1 << n), n);
    }

    /// Writes the zigzag of `value` in the gamma code.
    pub fn signed(&mut self, value: i64) {
        self.gamma(((value << 1) ^ (value >> 63)) as u64);
    }
}

/// The most bytes of one number in the gamma code.
pub const MAX_GAMMA_BYTES: usize = 2 * MAX_GAMMA_ZEROS as usize / 8 + 1;
const MAX_GAMMA_ZEROS: u32 = 40;

/// Reads untrusted bits.
#[derive(Clone)]
pub struct Unpacker<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Unpacker<'a> {
    /// Runs `read` on the bits at the front of `input`, and takes the bytes that it touched.
    #[inline(always)]
    pub fn take<R>(
        input: &mut Reader<'a>,
        read: impl FnOnce(&mut Self) -> Result<R, Malformed>,
    ) -> Result<R, Malformed> {
        let mut bits = Self { bytes: input.rest(), position: 0 };
        let result = read(&mut bits)?;
        input.take(bits.position.div_ceil(8))?;
        Ok(result)
    }

    /// The next `count` bits, at most [`MAX_BITS`].
    #[inline(always)]
    pub fn get(&mut self, count: u32) -> u64 {
        let value = peek(self.bytes, self.position) & ((1 << count) - 1);
        self.position += count as usize;
        value
    }

    /// See [`Packer::gamma`]. Fails at the end of the bytes, so a loop of these is bounded by them.
    #[inline]
    pub fn gamma(&mut self) -> Result<u64, Malformed> {
        let n = peek(self.bytes, self.position).trailing_zeros();
        if n > MAX_GAMMA_ZEROS {
            return Err(Malformed("a number is too long"));
        }
        self.position += n as usize + 1;
        Ok((1 << n | self.get(n)) - 1)
    }

    /// See [`Packer::signed`].
    #[inline]
    pub fn signed(&mut self) -> Result<i64, Malformed> {
        let value = self.gamma()?;
        Ok((value >> 1) as i64 ^ -((value & 1) as i64))
    }
}

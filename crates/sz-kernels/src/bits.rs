//! Streams of bits, filled from the lowest bit of each byte.

use amr_core::wire::{Malformed, Reader};

/// The most bits that one call moves: what is left of 64 at any position inside a byte.
pub const MAX_BITS: u32 = 56;

/// Room that a packer may write over beyond its last byte.
const OVERRUN: usize = 16;

/// `N` bytes from byte `at` on, with zeros beyond the end.
#[inline(always)]
fn window<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    #[cold]
    #[inline(never)]
    fn near_end<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
        std::array::from_fn(|i| bytes.get(at + i).copied().unwrap_or(0))
    }
    match bytes.get(at..at + N).and_then(<[u8]>::first_chunk) {
        Some(window) => *window,
        None => near_end(bytes, at),
    }
}

/// At least [`MAX_BITS`] bits from bit `position` on, with zeros beyond the end.
#[inline(always)]
pub fn peek(bytes: &[u8], position: usize) -> u64 {
    u64::from_le_bytes(window(bytes, position / 8)) >> (position % 8)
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
        out.resize(start + most + OVERRUN, 0);
        let mut packer = Packer { room: &mut out[start..], at: 0, word: 0, held: 0 };
        write(&mut packer);
        let end = start + packer.align();
        out.truncate(end);
    }

    /// Writes the `count` bits of `value`, which has no others.
    #[inline(always)]
    pub fn put(&mut self, value: u64, count: u32) {
        debug_assert!(count <= MAX_BITS && value >> count == 0);
        self.word |= value << self.held;
        self.held += count;
        self.room[self.at..self.at + 8].copy_from_slice(&self.word.to_le_bytes());
        self.at += self.held as usize / 8;
        self.word >>= self.held & !7;
        self.held &= 7;
    }

    /// Like [`Self::put`], for up to 63 bits.
    #[inline(always)]
    pub fn put_long(&mut self, value: u64, count: u32) {
        let (low, high) = (self.word | value << self.held, value >> 1 >> (63 - self.held));
        let room = &mut self.room[self.at..self.at + OVERRUN];
        room[..8].copy_from_slice(&low.to_le_bytes());
        room[8..].copy_from_slice(&high.to_le_bytes());
        self.held += count;
        self.at += self.held as usize / 8;
        self.word = if self.held < u64::BITS { low.wrapping_shr(self.held & !7) } else { high };
        self.held &= 7;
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

    /// Like [`Self::get`], for up to 63 bits.
    #[inline(always)]
    pub fn get_long(&mut self, count: u32) -> u64 {
        let bits =
            u128::from_le_bytes(window(self.bytes, self.position / 8)) >> (self.position % 8);
        self.position += count as usize;
        bits as u64 & ((1 << count) - 1)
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

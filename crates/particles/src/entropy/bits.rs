//! Bit streams. Bits fill each byte from its lowest, and a number's lowest bit comes first.

use amric_core::wire::{Malformed, Put, Reader};

/// The most bits that one unaligned word always holds.
const WIDEST: u32 = u64::BITS - 8;
/// The most zeros that start a Golomb code.
const MOST_ZEROS: u32 = 40;

/// A mask of the low `width` bits, for a width below 64.
#[inline(always)]
pub fn mask(width: u32) -> u64 {
    (1 << width) - 1
}

/// 0, -1, 1, -2 become 0, 1, 2, 3.
#[inline(always)]
pub fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

#[inline(always)]
pub fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    /// The whole bytes so far, and the bits that follow them.
    length: usize,
    pending: u64,
    pending_bits: u32,
}

impl BitWriter {
    /// `number` must fit in `width` bits, at most 56.
    #[inline(always)]
    pub fn put(&mut self, number: u64, width: u32) {
        if self.bytes.len() < self.length + 8 {
            self.grow();
        }
        // Storing a whole word every time is quicker than a branch that cannot be predicted.
        let (word, bits) =
            (self.pending | (number << self.pending_bits), self.pending_bits + width);
        self.bytes[self.length..self.length + 8].copy_from_slice(&word.to_le_bytes());
        self.length += (bits / 8) as usize;
        self.pending = word >> (bits & !7);
        self.pending_bits = bits % 8;
    }

    #[cold]
    fn grow(&mut self) {
        self.bytes.resize(self.length + self.length / 2 + 64, 0);
    }

    /// As `put`, for any width up to 64.
    #[inline(always)]
    pub fn put_wide(&mut self, number: u64, width: u32) {
        if width <= WIDEST {
            return self.put(number, width);
        }
        self.put(number & mask(WIDEST), WIDEST);
        self.put(number >> WIDEST, width - WIDEST);
    }

    /// The exponential Golomb code of an order, for a number below 2^40.
    pub fn golomb(&mut self, number: u64, order: u32) {
        let shifted = number + (1 << order);
        let width = shifted.ilog2();
        self.put(1 << (width - order), width - order + 1);
        self.put(shifted & mask(width), width);
    }

    pub fn signed(&mut self, number: i64, order: u32) {
        self.golomb(zigzag(number), order);
    }

    /// Appends the stream as a block, and starts another.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        self.put(0, (8 - self.pending_bits) % 8);
        out.put_block(&self.bytes[..self.length]);
        self.length = 0;
    }
}

/// Gives zeros beyond the end, which `finish` then reports.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    taken: usize,
}

impl<'a> BitReader<'a> {
    /// Takes a block from `input`.
    pub fn open(input: &mut Reader<'a>) -> Result<Self, Malformed> {
        Ok(Self { bytes: input.block()?, taken: 0 })
    }

    #[inline(always)]
    fn peek(&self) -> u64 {
        let at = self.taken / 8;
        let word = match self.bytes.get(at..at + 8).and_then(<[u8]>::first_chunk) {
            Some(word) => u64::from_le_bytes(*word),
            None => last_word(self.bytes, at),
        };
        word >> (self.taken % 8)
    }

    /// At most 56 bits.
    #[inline(always)]
    pub fn take(&mut self, width: u32) -> u64 {
        let number = self.peek() & mask(width);
        self.taken += width as usize;
        number
    }

    /// At most 64 bits.
    #[inline(always)]
    pub fn take_wide(&mut self, width: u32) -> u64 {
        if width <= WIDEST {
            return self.take(width);
        }
        self.take(WIDEST) | (self.take(width - WIDEST) << WIDEST)
    }

    pub fn golomb(&mut self, order: u32) -> Result<u64, Malformed> {
        let zeros = self.peek().trailing_zeros();
        if zeros > MOST_ZEROS {
            return Err(Malformed("a number is too long"));
        }
        self.taken += zeros as usize + 1;
        Ok((self.take(zeros + order) | (1 << (zeros + order))) - (1 << order))
    }

    /// A Golomb code of order 0 that is at most `limit`.
    pub fn at_most(&mut self, limit: usize) -> Result<usize, Malformed> {
        let number = usize::try_from(self.golomb(0)?).ok();
        number.filter(|&n| n <= limit).ok_or(Malformed("a number is beyond its limit"))
    }

    pub fn signed(&mut self, order: u32) -> Result<i64, Malformed> {
        self.golomb(order).map(unzigzag)
    }

    /// Succeeds if the last bit taken lies in the last byte.
    pub fn finish(self) -> Result<(), Malformed> {
        let fits = self.taken.div_ceil(8) == self.bytes.len();
        fits.then_some(()).ok_or(Malformed("a bit stream has the wrong length"))
    }
}

#[cold]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| (word << 8) | u64::from(byte))
}

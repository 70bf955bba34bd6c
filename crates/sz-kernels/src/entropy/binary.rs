//! An adaptive binary arithmetic coder, which needs no carry: a byte leaves once both ends of the
//! interval agree on it.
//!
//! Writer and reader have one interface. Each call takes the value to write and returns the value
//! that the stream holds, so one piece of code describes both directions.

use std::hint::select_unpredictable;

/// Probabilities are fractions of 2 to this power.
const PROBABILITY_BITS: u32 = 16;
const EVEN: u32 = 1 << (PROBABILITY_BITS - 1);
/// A settled probability moves by 2 to the minus this power of the way.
const SLOWEST_SHIFT: u32 = 5;
/// The bits of the interval that leave it at a time.
const TOP_BYTE: u32 = 0xff00_0000;

/// The learnt probability that a bit is set.
#[derive(Clone, Copy)]
pub struct Probability {
    set: u16,
    seen: u16,
}

impl Default for Probability {
    fn default() -> Self {
        Self { set: EVEN as u16, seen: 0 }
    }
}

/// The learnt probabilities that a number has more than 0, 1, 2... bits.
#[derive(Clone, Copy, Default)]
pub struct Lengths([Probability; 24]);

/// Either end of a stream.
pub trait BinaryCoder {
    /// A bit that is set with this probability, in 65536ths.
    fn bit_with(&mut self, probability: u32, value: bool) -> bool;

    /// A bit whose probability is learnt.
    #[inline]
    fn bit(&mut self, probability: &mut Probability, value: bool) -> bool {
        let value = self.bit_with(probability.set.into(), value);
        // p += (bit - p) / n, as in counting, with n cut to a power of two. Once n stops growing,
        // old bits are forgotten.
        let shift = (probability.seen + 2).ilog2();
        probability.seen += u16::from(shift < SLOWEST_SHIFT);
        let set = probability.set;
        probability.set = select_unpredictable(value, set + (!set >> shift), set - (set >> shift));
        value
    }

    /// The low `count` bits of a number, highest first, each as likely set as not.
    fn bits(&mut self, count: u32, value: u64) -> u64 {
        let next = |bits, i: u32| bits << 1 | u64::from(self.bit_with(EVEN, value >> i & 1 == 1));
        (0..count).rev().fold(0, next)
    }

    /// The length of a number in unary, then its bits below the highest.
    fn number(&mut self, lengths: &mut Lengths, value: u32) -> u32 {
        let last = lengths.0.len() - 1;
        let mut longer = |&n: &u32| self.bit(&mut lengths.0[last.min(n as usize)], value >> n != 0);
        match (0..u32::BITS).find(|n| !longer(n)).unwrap_or(u32::BITS) {
            0 => 0,
            length => 1 << (length - 1) | self.bits(length - 1, value.into()) as u32,
        }
    }

    /// The size of a number and, unless that is 0, whether it is negative. The result is held to
    /// `limit` in size.
    fn signed(&mut self, lengths: &mut Lengths, value: i32, limit: i32) -> i32 {
        let size = self.number(lengths, value.unsigned_abs()).min(limit as u32) as i32;
        if size != 0 && self.bit_with(EVEN, value < 0) { -size } else { size }
    }
}

/// The numbers from `low` to `high`, among which the rest of the stream lies.
#[derive(Clone, Copy)]
struct Interval {
    low: u32,
    high: u32,
}

impl Default for Interval {
    fn default() -> Self {
        Self { low: 0, high: u32::MAX }
    }
}

impl Interval {
    /// The last number that stands for a set bit.
    #[inline]
    fn split(&self, probability: u32) -> u32 {
        self.low
            + ((u64::from(self.high - self.low) * u64::from(probability)) >> PROBABILITY_BITS)
                as u32
    }

    /// Keeps one side of `split`, and passes on each leading byte that is then settled.
    #[inline]
    fn narrow(&mut self, split: u32, value: bool, mut settled: impl FnMut(u8)) {
        (self.low, self.high) = if value { (self.low, split) } else { (split + 1, self.high) };
        while (self.low ^ self.high) & TOP_BYTE == 0 {
            settled(self.low.to_be_bytes()[0]);
            (self.low, self.high) = (self.low << 8, self.high << 8 | 0xff);
        }
    }
}

/// The writing end.
#[derive(Default)]
pub struct BinaryWriter {
    interval: Interval,
    bytes: Vec<u8>,
}

impl BinaryWriter {
    /// The bytes of the stream.
    pub fn finish(mut self) -> Vec<u8> {
        // With the zeros that a reader supplies, this byte lies inside the interval.
        self.bytes.push(self.interval.high.to_be_bytes()[0]);
        self.bytes
    }
}

impl BinaryCoder for BinaryWriter {
    #[inline]
    fn bit_with(&mut self, probability: u32, value: bool) -> bool {
        self.interval.narrow(self.interval.split(probability), value, |byte| self.bytes.push(byte));
        value
    }
}

/// The reading end. Zeros follow the last byte.
pub struct BinaryReader<'a> {
    interval: Interval,
    window: u32,
    bytes: &'a [u8],
    taken: usize,
}

impl<'a> BinaryReader<'a> {
    /// A reader at the start of `bytes`, which may be any.
    pub fn new(bytes: &'a [u8]) -> Self {
        let window = u32::from_be_bytes(std::array::from_fn(|i| *bytes.get(i).unwrap_or(&0)));
        Self { interval: Interval::default(), window, bytes, taken: size_of::<u32>() }
    }

    /// Whether a writer that had made the same calls would have written this many bytes.
    pub fn is_at_end(&self) -> bool {
        self.taken - size_of::<u32>() + 1 == self.bytes.len()
    }
}

impl BinaryCoder for BinaryReader<'_> {
    #[inline]
    fn bit_with(&mut self, probability: u32, _: bool) -> bool {
        let split = self.interval.split(probability);
        let value = self.window <= split;
        self.interval.narrow(split, value, |_| {
            self.window = self.window << 8 | u32::from(*self.bytes.get(self.taken).unwrap_or(&0));
            self.taken += 1;
        });
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dice::Dice;

    #[test]
    fn a_stream_returns_what_was_written() {
        fn talk(side: &mut impl BinaryCoder, count: usize, knows: bool) -> Vec<i64> {
            let (mut dice, mut probability, mut lengths) =
                (Dice(count as u64), Probability::default(), Lengths::default());
            let say = |_| {
                let (rare, number) =
                    (knows & (dice.below(50) == 0), dice.of_any_size(30) * i32::from(knows));
                let heard = [
                    side.bit(&mut probability, rare).into(),
                    side.signed(&mut lengths, number, i32::MAX).into(),
                ];
                assert!(!knows || heard == [i64::from(rare), number.into()]);
                heard
            };
            (0..count).flat_map(say).collect()
        }
        for count in (0..200).chain([50_000]) {
            let mut writer = BinaryWriter::default();
            let written = talk(&mut writer, count, true);
            let bytes = writer.finish();
            let mut reader = BinaryReader::new(&bytes);
            assert_eq!(talk(&mut reader, count, false), written);
            assert!(reader.is_at_end());
        }
    }
}

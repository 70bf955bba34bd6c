//! An exact column of reals, with the bits of each split into a head and a tail.
//!
//! The head is the value cut short to a smaller floating-point format, which has `kept` bits of
//! mantissa and whose subnormals start below the exponent `knee`. With the knee at the largest
//! exponent heads are linear in the value, which suits positions; with a low knee they are nearly
//! logarithmic, which suits values that span decades. A head tells how many bits were cut, so the
//! tails need no lengths.

use crate::entropy::bits::{BitReader, BitWriter, mask};
use crate::entropy::token::mean_cost;
use crate::layout::Kind;
use crate::sample::sample;
use amric_core::wire::{Malformed, Put, Reader};

/// The magnitude of a head is at most 2 to this power.
const HEAD_BITS: u32 = 29;
const SAMPLE: usize = 512;

#[derive(Clone, Copy)]
pub struct Split {
    /// The widths of a value without its sign, and of its mantissa.
    magnitude_bits: u32,
    mantissa_bits: u32,
    /// A biased exponent, above `kept`.
    knee: u32,
    kept: u32,
    /// The low bits that are 0 in every value, as when doubles were once singles.
    zeros: u32,
}

struct Parts {
    head: i32,
    tail: u64,
    tail_bits: u32,
}

impl Split {
    fn blank(kind: Kind) -> Self {
        let digits = if kind == Kind::Double { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        let magnitude_bits = 8 * kind.bytes() as u32 - 1;
        Self { magnitude_bits, mantissa_bits: digits - 1, knee: 1, kept: 0, zeros: 0 }
    }

    fn exponent(&self, bits: u64) -> u32 {
        ((bits & mask(self.magnitude_bits)) >> self.mantissa_bits) as u32
    }

    /// The best split of two or more values, and about how many bits each then takes.
    pub fn choose(kind: Kind, bits: &[u64]) -> (Self, f64) {
        let blank = Self::blank(kind);
        let zeros =
            bits.iter().fold(1 << blank.mantissa_bits, |any, bits| any | bits).trailing_zeros();
        let highest = bits.iter().map(|&bits| blank.exponent(bits)).fold(1, u32::max);
        let sample: Vec<_> = sample(bits.len() - 1, SAMPLE).collect();
        let exponents = sample.iter().map(|&at| blank.exponent(bits[at]));
        let mut exponents: Vec<_> = exponents.filter(|&exponent| exponent > 0).collect();
        exponents.push(highest);
        exponents.sort_unstable();

        let with_knee = |knee: u32| {
            let exponent_bits = (highest - knee + 2).next_power_of_two().ilog2();
            let kept = (HEAD_BITS - exponent_bits).min(blank.mantissa_bits - zeros).min(knee - 1);
            let split = Self { knee, kept, zeros, ..blank };
            let head = |at: usize| split.split(bits[at]).head;
            let steps = mean_cost(sample.iter().map(|&at| head(at + 1) - head(at)));
            let tails: u32 = sample.iter().map(|&at| split.split(bits[at]).tail_bits).sum();
            (split, steps + f64::from(tails) / sample.len() as f64)
        };
        // Linear heads are predicted better than steps between rows show, so others must beat them
        // by a margin.
        let linear = with_knee(highest);
        let others = [2, 8, 64].map(|part| with_knee(exponents[exponents.len() / part]));
        let best = others.into_iter().min_by(|a, b| a.1.total_cmp(&b.1));
        best.filter(|best| best.1 + 0.5 < linear.1).unwrap_or(linear)
    }

    /// Head 0 is +0.0. Any other is the sign, times one more than the shortened magnitude.
    #[inline(always)]
    fn split(&self, bits: u64) -> Parts {
        let magnitude = bits & mask(self.magnitude_bits);
        let below = self.knee.saturating_sub(self.exponent(bits));
        let cut = self.mantissa_bits - self.kept + below;
        let (short, cut) = if below > self.kept {
            (0, if bits == 0 { self.zeros } else { self.magnitude_bits })
        } else {
            // This leaves the exponent 1 at or below the knee, which is the implicit leading bit.
            let lowered = magnitude - (u64::from(self.knee - below - 1) << self.mantissa_bits);
            ((lowered >> cut) as i32, cut)
        };
        let head = short + i32::from(bits != 0);
        Parts {
            head: if magnitude == bits { head } else { -head },
            tail: (magnitude & mask(cut)) >> self.zeros,
            tail_bits: cut - self.zeros,
        }
    }

    #[inline(always)]
    fn join(&self, head: i32, tails: &mut BitReader<'_>) -> u64 {
        let magnitude = match u64::from(head.unsigned_abs()) {
            0 => 0,
            1 => tails.take_wide(self.magnitude_bits - self.zeros) << self.zeros,
            more => {
                let below = self.kept.saturating_sub((more - 1).ilog2());
                let cut = self.mantissa_bits - self.kept + below;
                let lowered = ((more - 1) << cut) | (tails.take(cut - self.zeros) << self.zeros);
                lowered.wrapping_add(u64::from(self.knee - below - 1) << self.mantissa_bits)
            }
        };
        magnitude & mask(self.magnitude_bits) | (u64::from(head < 0) << self.magnitude_bits)
    }

    /// Appends itself and the tails to `out`, and fills `heads`.
    pub fn write(&self, bits: &[u64], heads: &mut [i32], out: &mut Vec<u8>) {
        for number in [self.zeros, self.kept, self.knee] {
            out.put_varint(number.into());
        }
        let mut tails = BitWriter::default();
        for (head, &bits) in heads.iter_mut().zip(bits) {
            let parts = self.split(bits);
            tails.put_wide(parts.tail, parts.tail_bits);
            *head = parts.head;
        }
        tails.finish(out);
    }

    /// Reads what precedes the tails.
    pub fn read(input: &mut Reader<'_>, kind: Kind) -> Result<Self, Malformed> {
        let blank = Self::blank(kind);
        let mut at_most = |limit: u32| input.at_most(limit as usize).map(|number| number as u32);
        let zeros = at_most(blank.mantissa_bits)?;
        let kept = at_most(blank.mantissa_bits - zeros)?;
        let knee = at_most(blank.exponent(u64::MAX))?;
        let split = Self { knee, kept, zeros, ..blank };
        (knee > kept).then_some(split).ok_or(Malformed("a column's knee is too low"))
    }

    pub fn restore(
        &self,
        heads: &[i32],
        mut tails: BitReader<'_>,
        bits: &mut [u64],
    ) -> Result<(), Malformed> {
        bits.iter_mut().zip(heads).for_each(|(bits, &head)| *bits = self.join(head, &mut tails));
        tails.finish()
    }
}

//! A column within a tolerance, as it is stored: each value's code on a map, split into a head and
//! a tail, and the values that miss.

use crate::column::map::Map;
use crate::column::misses::Misses;
use crate::entropy::bits::BitReader;
use crate::lanes::Isa;
use crate::layout::Kind;
use crate::squeeze::Expander;
use amric_core::Range;
use amric_core::wire::{Malformed, Put, Reader};
use fearless_simd::dispatch;

/// Codes are below 2 to this power in magnitude, so that `f64` holds them exactly.
pub const CODE_BITS: u32 = 50;
/// Heads are below 2 to this power, so that their differences fit in `i32`.
pub const HEAD_BITS: u32 = 30;
/// Values are taken in batches that stay in the cache, by loops simple enough to vectorize.
pub const BATCH: usize = 256;

/// How heads and tails become values.
#[derive(Clone, Copy)]
pub struct Plan {
    pub kind: Kind,
    pub map: Map,
    pub range: Range,
    /// A code is `least` + head * 2^`tail_bits` + tail.
    pub least: i64,
    pub tail_bits: u32,
    /// Whether that is only its magnitude, and its sign is one more bit of the tail.
    pub signs_apart: bool,
}

impl Plan {
    /// Fills `bits` from as many codes, which it overwrites.
    #[inline(always)]
    pub fn restore(&self, codes: &mut [f64], bits: &mut [u64]) {
        self.map.inverse(codes);
        let Range { min, max } = self.range;
        for (bits, &value) in bits.iter_mut().zip(&*codes) {
            let raised = if value > min { value } else { min };
            *bits = self.kind.nearest(if raised < max { raised } else { max });
        }
    }

    pub fn has_tails(&self) -> bool {
        self.tail_bits > 0 || self.signs_apart
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        self.map.write(out);
        self.kind.append(self.kind.nearest(self.range.min), out);
        self.kind.append(self.kind.nearest(self.range.max), out);
        out.put_signed(self.least);
        out.extend([self.tail_bits as u8, self.signs_apart.into()]);
    }

    fn read(input: &mut Reader<'_>, kind: Kind) -> Result<Self, Malformed> {
        let map = Map::read(input)?;
        let mut real = || input.take(kind.bytes()).map(|bytes| kind.value(kind.load(bytes)));
        Ok(Self {
            kind,
            map,
            range: Range { min: real()?, max: real()? },
            least: input.signed()?,
            tail_bits: input.at_most((CODE_BITS + 2 - HEAD_BITS) as usize)? as u32,
            signs_apart: input.at_most(1)? == 1,
        })
    }
}

/// A stored column, but for its heads.
pub struct Lossy<'a> {
    plan: Plan,
    tails: BitReader<'a>,
    misses: Misses<'a>,
}

impl<'a> Lossy<'a> {
    pub fn read(input: &mut Reader<'a>, kind: Kind) -> Result<Self, Malformed> {
        let plan = Plan::read(input, kind)?;
        Ok(Self { plan, tails: BitReader::open(input)?, misses: Misses::read(input)? })
    }

    pub fn restore(
        &self,
        isa: Isa,
        heads: &[i32],
        expander: &mut Expander,
        bits: &mut [u64],
    ) -> Result<(), Malformed> {
        let (plan, mut tails, mut codes) = (self.plan, self.tails, [0.0; BATCH]);
        let (least, unit) = (plan.least as f64, (1u64 << plan.tail_bits) as f64);
        dispatch!(isa.0, _ => for (bits, heads) in bits.chunks_mut(BATCH).zip(heads.chunks(BATCH)) {
            let codes = &mut codes[..bits.len()];
            for (code, &head) in codes.iter_mut().zip(heads) {
                *code = least + f64::from(head) * unit;
            }
            if plan.has_tails() {
                for code in &mut *codes {
                    let magnitude = *code + tails.take(plan.tail_bits) as i64 as f64;
                    let sign = tails.take(plan.signs_apart.into()) << 63;
                    *code = f64::from_bits(magnitude.to_bits() ^ sign);
                }
            }
            plan.restore(codes, bits);
        });
        tails.finish()?;
        self.misses.patch(plan.kind, expander, bits)
    }
}

//! A column within a tolerance. Each value is replaced by its code on a map, and the encoder checks
//! what the decoder will make of that code, in the stored precision.

use crate::column::cells::Cells;
use crate::column::map::{Linear, Logarithmic, Map};
use crate::column::misses::{self, Misses};
use crate::column::tolerance::Tolerance;
use crate::entropy::bits::{BitReader, BitWriter, mask};
use crate::layout::Kind;
use crate::log::{ROUNDER, round};
use crate::sample::sample;
use crate::squeeze::{Expander, Squeezer};
use amric_core::Range;
use amric_core::wire::{Malformed, Put, Reader};

/// Codes are below 2 to this power in magnitude, so that `f64` holds them exactly.
const CODE_BITS: u32 = 50;
/// Heads are below 2 to this power, so that their differences fit in `i32`.
const HEAD_BITS: u32 = 30;
/// Values are taken in batches that stay in the cache, by loops simple enough to vectorize.
const BATCH: usize = 512;

/// What the restored values must satisfy.
pub struct Goal {
    pub kind: Kind,
    pub range: Range,
    pub tolerance: Tolerance,
    pub cells: Option<Cells>,
}

impl Goal {
    /// None if the bound is too tight to gain anything.
    fn map(&self, bits: &[u64]) -> Option<Map> {
        let (kind, tolerance) = (self.kind, &self.tolerance);
        let magnitude = |bits: u64| kind.value(bits).abs();
        let mut magnitudes: Vec<_> = sample(bits.len(), 63).map(|at| magnitude(bits[at])).collect();
        magnitudes.sort_unstable_by(f64::total_cmp);
        let median = magnitudes[magnitudes.len() / 2];
        if self.range.span() == 0.0 || tolerance.at(median) < median * kind.epsilon() / 2.0 {
            return None;
        }
        if tolerance.relative > 0.0 {
            let normal = bits.iter().map(|&bits| magnitude(bits)).filter(|x| x.is_normal());
            let least = normal.fold(f64::MAX, f64::min);
            return Some(Map::Logarithmic(Logarithmic::new(tolerance, least, kind.epsilon())));
        }
        // Rounding to the stored precision takes some of the bound.
        let largest = self.range.min.abs().max(self.range.max.abs());
        let spare = (largest * (kind.epsilon() / 2.0 + f64::EPSILON)).min(tolerance.floor / 8.0);
        Some(Map::Linear(Linear::new(2.0 * (tolerance.floor - spare), self.cells)))
    }
}

/// How codes become values.
#[derive(Clone, Copy)]
pub struct Plan {
    kind: Kind,
    map: Map,
    range: Range,
}

impl Plan {
    /// Fills `bits` from as many codes, which it overwrites.
    fn restore(&self, codes: &mut [f64], bits: &mut [u64]) {
        self.map.inverse(codes);
        let Range { min, max } = self.range;
        for (bits, &value) in bits.iter_mut().zip(&*codes) {
            let raised = if value >= min { value } else { min };
            *bits = self.kind.nearest(if raised <= max { raised } else { max });
        }
    }
}

#[derive(Default)]
pub struct Quantizer {
    codes: Vec<i64>,
    restored: Vec<u64>,
    missed: Vec<u32>,
}

impl Quantizer {
    /// Finds the codes of a column. None if it is better stored exactly.
    pub fn quantize(&mut self, goal: &Goal, bits: &[u64]) -> Option<Plan> {
        let plan = Plan { kind: goal.kind, map: goal.map(bits)?, range: goal.range };
        self.codes.resize(bits.len(), 0);
        self.restored.resize(bits.len(), 0);
        self.missed.clear();
        for (batch, bits) in bits.chunks(BATCH).enumerate() {
            self.quantize_batch(goal, &plan, batch * BATCH, bits);
        }
        (self.missed.len() <= bits.len() / 2).then_some(plan)
    }

    fn quantize_batch(&mut self, goal: &Goal, plan: &Plan, start: usize, bits: &[u64]) {
        const LIMIT: f64 = (1u64 << CODE_BITS) as f64;
        let (kind, count) = (goal.kind, bits.len());
        let [mut values, mut numbers] = [[0.0; BATCH]; 2];
        let (values, numbers) = (&mut values[..count], &mut numbers[..count]);
        values.iter_mut().zip(bits).for_each(|(value, &bits)| *value = kind.value(bits));
        numbers.copy_from_slice(values);
        plan.map.forward(numbers);
        // A value that has no code gets 0, and fails the check below unless that happens to suit.
        for (number, code) in numbers.iter_mut().zip(&mut self.codes[start..]) {
            *number = round(if number.abs() < LIMIT { *number } else { 0.0 });
            *code = (*number + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64;
        }
        let restored = &mut self.restored[start..][..count];
        plan.restore(numbers, restored);
        numbers.iter_mut().zip(&*restored).for_each(|(number, &bits)| *number = kind.value(bits));

        let pairs = || values.iter().copied().zip(numbers.iter().copied());
        let near = |(value, restored)| goal.tolerance.allows(value, restored);
        let stays =
            |(value, restored)| goal.cells.is_none_or(|cells| cells.allows(value, restored));
        if pairs().fold(true, |all, pair| all & near(pair) & stays(pair)) {
            return;
        }
        for (at, pair) in pairs().enumerate().filter(|&(_, pair)| !(near(pair) & stays(pair))) {
            self.missed.push((start + at) as u32);
            restored[at] = bits[at];
            // Its code is never used, so it had best not disturb the prediction of others.
            if !pair.0.is_finite() && start + at > 0 {
                self.codes[start + at] = self.codes[start + at - 1];
            }
        }
    }

    /// Appends the column that was just quantized, and changes `bits` to its restored values.
    pub fn write(
        &self,
        plan: &Plan,
        bits: &mut [u64],
        heads: &mut Vec<i32>,
        squeezer: &mut Squeezer,
        out: &mut Vec<u8>,
    ) {
        let widen = |(least, most): (i64, i64), &code: &i64| (least.min(code), most.max(code));
        let (least, most) = self.codes.iter().fold((i64::MAX, i64::MIN), widen);
        let tail_bits = (i64::BITS - (most - least).leading_zeros()).saturating_sub(HEAD_BITS);
        heads.extend(self.codes.iter().map(|code| ((code - least) >> tail_bits) as i32));
        let mut tails = BitWriter::default();
        if tail_bits > 0 {
            for code in &self.codes {
                tails.put((code - least) as u64 & mask(tail_bits), tail_bits);
            }
        }
        plan.map.write(out);
        plan.kind.append(plan.kind.nearest(plan.range.min), out);
        plan.kind.append(plan.kind.nearest(plan.range.max), out);
        out.put_signed(least);
        out.put_varint(tail_bits.into());
        tails.finish(out);
        misses::write(plan.kind, &self.missed, bits, squeezer, out);
        bits.copy_from_slice(&self.restored);
    }
}

/// A stored column, but for its heads.
pub struct Lossy<'a> {
    plan: Plan,
    least: i64,
    tail_bits: u32,
    tails: BitReader<'a>,
    misses: Misses<'a>,
}

impl<'a> Lossy<'a> {
    pub fn read(input: &mut Reader<'a>, kind: Kind) -> Result<Self, Malformed> {
        let map = Map::read(input)?;
        let mut real = || input.take(kind.bytes()).map(|bytes| kind.value(kind.load(bytes)));
        let range = Range { min: real()?, max: real()? };
        Ok(Self {
            plan: Plan { kind, map, range },
            least: input.signed()?,
            tail_bits: input.at_most((CODE_BITS + 2 - HEAD_BITS) as usize)? as u32,
            tails: BitReader::open(input)?,
            misses: Misses::read(input)?,
        })
    }

    pub fn restore(
        &self,
        mut heads: impl Iterator<Item = i32>,
        expander: &mut Expander,
        bits: &mut [u64],
    ) -> Result<(), Malformed> {
        let (mut tails, mut codes) = (self.tails, [0.0; BATCH]);
        let (least, unit) = (self.least as f64, (1u64 << self.tail_bits) as f64);
        for bits in bits.chunks_mut(BATCH) {
            let codes = &mut codes[..bits.len()];
            for (code, head) in codes.iter_mut().zip(&mut heads) {
                *code = least + f64::from(head) * unit;
            }
            if self.tail_bits > 0 {
                codes.iter_mut().for_each(|code| *code += tails.take(self.tail_bits) as f64);
            }
            self.plan.restore(codes, bits);
        }
        tails.finish()?;
        self.misses.patch(self.plan.kind, expander, bits)
    }
}

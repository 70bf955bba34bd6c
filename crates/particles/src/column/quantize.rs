//! Finds the codes of a column within a tolerance. The encoder checks what the decoder will make of
//! each, in the stored precision, and keeps the value itself wherever that breaks a promise.

use crate::column::cells::Cells;
use crate::column::lossy::{BATCH, CODE_BITS, HEAD_BITS, Plan};
use crate::column::map::{Linear, Logarithmic, Map};
use crate::column::misses;
use crate::column::tolerance::Tolerance;
use crate::entropy::bits::{BitWriter, mask};
use crate::extremes::widened;
use crate::lanes::Isa;
use crate::layout::Kind;
use crate::log::{ROUNDER, round};
use crate::sample::sample;
use crate::squeeze::Squeezer;
use amric_core::Range;
use fearless_simd::dispatch;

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
            let least = normal.fold(f64::MAX, |least, x| if x < least { x } else { least });
            return Some(Map::Logarithmic(Logarithmic::new(tolerance, least, kind.epsilon())));
        }
        // Rounding to the stored precision takes some of the bound.
        let largest = self.range.min.abs().max(self.range.max.abs());
        let spare = (largest * (kind.epsilon() / 2.0 + f64::EPSILON)).min(tolerance.floor / 8.0);
        Some(Map::Linear(Linear::new(2.0 * (tolerance.floor - spare), self.cells)))
    }

    /// The plan, and the range of the codes that it can hold.
    fn plan(&self, bits: &[u64]) -> Option<(Plan, Range)> {
        let (kind, map) = (self.kind, self.map(bits)?);
        let has_code = |code: &f64| code.abs() < (1u64 << CODE_BITS) as f64;
        let mut numbers = vec![self.range.min, self.range.max];
        map.forward(&mut numbers);
        // Values that are too far out for a code are misses, and must not widen the others.
        if !numbers.iter().all(has_code) {
            numbers = bits.iter().map(|&bits| kind.value(bits)).collect();
            map.forward(&mut numbers);
        }
        let mut codes = numbers.into_iter().filter(has_code).map(round).fold(Range::EMPTY, widened);
        if codes.is_empty() {
            return None;
        }
        // On a map of logarithms a change of sign is a leap, which costs more than a bit for all.
        let flips = |&at: &usize| (kind.value(bits[at]) < 0.0) != (kind.value(bits[at + 1]) < 0.0);
        let pairs = sample(bits.len() - 1, 256);
        let signs_apart =
            self.tolerance.floor == 0.0 && 8 * pairs.clone().filter(flips).count() > pairs.count();
        if signs_apart {
            codes = Range { min: 0.0, max: codes.max.max(-codes.min) };
        }
        let tail_bits =
            (u64::BITS - (codes.span() as u64).leading_zeros()).saturating_sub(HEAD_BITS);
        Some((
            Plan { kind, map, range: self.range, least: codes.min as i64, tail_bits, signs_apart },
            codes,
        ))
    }
}

#[derive(Default)]
pub struct Quantizer {
    /// What the decoder will make of the last column.
    pub restored: Vec<u64>,
    missed: Vec<u32>,
    tails: BitWriter,
}

/// One batch on its way.
struct Batch<'a> {
    start: usize,
    bits: &'a [u64],
    heads: &'a mut [i32],
    values: &'a mut [f64],
    /// First the codes, and then the restored values.
    numbers: &'a mut [f64],
}

impl Quantizer {
    /// Fills `heads`, for two values or more. None if they are better stored exactly.
    pub fn quantize(
        &mut self,
        isa: Isa,
        goal: &Goal,
        bits: &[u64],
        heads: &mut [i32],
    ) -> Option<Plan> {
        let (plan, codes) = goal.plan(bits)?;
        self.restored.resize(bits.len(), 0);
        self.missed.clear();
        self.tails = BitWriter::default();
        let [mut values, mut numbers] = [[0.0; BATCH]; 2];
        let batches = bits.chunks(BATCH).zip(heads.chunks_mut(BATCH)).zip((0..).step_by(BATCH));
        dispatch!(isa.0, _ => for ((bits, heads), start) in batches {
            let (values, numbers) = (&mut values[..bits.len()], &mut numbers[..bits.len()]);
            let mut batch = Batch { start, bits, heads, values, numbers };
            self.find_codes(&plan, codes, &mut batch);
            self.check(goal, &plan, &mut batch);
        });
        // The head of a miss is never used, so it had best not disturb the prediction of others.
        for at in self.missed.iter().map(|&at| at as usize).filter(|&at| at > 0) {
            if !goal.kind.value(bits[at]).is_finite() {
                heads[at] = heads[at - 1];
            }
        }
        (self.missed.len() <= bits.len() / 2).then_some(plan)
    }

    #[inline(always)]
    fn find_codes(&mut self, plan: &Plan, codes: Range, batch: &mut Batch<'_>) {
        let Plan { kind, tail_bits, signs_apart, .. } = *plan;
        for ((value, number), &bits) in
            batch.values.iter_mut().zip(&mut *batch.numbers).zip(batch.bits)
        {
            *value = kind.value(bits);
            *number = *value;
        }
        plan.map.forward(batch.numbers);
        // The sum has how far a code lies above the least in its low bits.
        let offset = |code: f64| ((code - codes.min) + ROUNDER).to_bits() - ROUNDER.to_bits();
        for (number, head) in batch.numbers.iter_mut().zip(&mut *batch.heads) {
            let code = if signs_apart { number.abs() } else { *number };
            let raised = if code > codes.min { code } else { codes.min };
            let code = round(if raised < codes.max { raised } else { codes.max });
            *head = (offset(code) >> tail_bits) as i32;
            *number = if signs_apart { code.copysign(*number) } else { code };
        }
        if plan.has_tails() {
            for &code in &*batch.numbers {
                let tail = offset(if signs_apart { code.abs() } else { code }) & mask(tail_bits);
                let sign = u64::from(signs_apart & code.is_sign_negative());
                self.tails.put(tail | (sign << tail_bits), tail_bits + u32::from(signs_apart));
            }
        }
    }

    #[inline(always)]
    fn check(&mut self, goal: &Goal, plan: &Plan, batch: &mut Batch<'_>) {
        let Goal { kind, tolerance, cells, .. } = *goal;
        let restored = &mut self.restored[batch.start..][..batch.bits.len()];
        plan.restore(batch.numbers, restored);
        batch
            .numbers
            .iter_mut()
            .zip(&*restored)
            .for_each(|(number, &bits)| *number = kind.value(bits));
        let pairs = || batch.values.iter().zip(&*batch.numbers);
        let near = |(&value, &restored): (&f64, &f64)| tolerance.allows(value, restored);
        let mut good = pairs().map(|pair| u64::from(!near(pair))).sum::<u64>() == 0;
        if let Some(cells) = cells {
            good &= pairs().map(|(&x, &y)| u64::from(!cells.allows(x, y))).sum::<u64>() == 0;
        }
        if good {
            return;
        }
        for (at, pair) in pairs().enumerate() {
            if !(near(pair) && cells.is_none_or(|cells| cells.allows(*pair.0, *pair.1))) {
                self.missed.push((batch.start + at) as u32);
                restored[at] = batch.bits[at];
            }
        }
    }

    /// Appends the column that was just quantized, but for its heads.
    pub fn write(&mut self, plan: &Plan, squeezer: &mut Squeezer, out: &mut Vec<u8>) {
        plan.write(out);
        self.tails.finish(out);
        misses::write(plan.kind, &self.missed, &self.restored, squeezer, out);
    }
}

//! A shift: some segments of a chunk, and how far their restored values move. This is all that a
//! decoder needs.

use crate::entropy::bits::{MAX_GAMMA_BYTES, Packer, Unpacker};
use crate::pwrel::Knees;
use crate::scan::{self, to_bits};
use crate::simd::{Isa, hold};
use amric_core::wire::{Malformed, Reader, gcd};
use amric_core::{IndexBox, Range, Real, View};

/// The most shifts in a chunk.
pub const MAX_SHIFTS: usize = 8;
/// A segment has 8 to the power of a level below this cells.
pub const LEVELS: u32 = 5;
/// At this level a segment is one cell, and stands for its *class*: all cells of the same bits.
pub const CLASSES: u32 = LEVELS;
const LEVEL_BITS: u32 = 3;
/// The sign and the exponent of an `f64`.
const HEAD_BITS: u32 = u64::BITS - FRACTION_BITS;
pub const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// No gap has more bits than the number of cells has.
const MAX_GAP_BITS: u64 = 28;

/// The stored cells in runs of one length, which are visited in an order that spreads any first few
/// over the whole chunk.
#[derive(Clone, Copy, Debug)]
pub struct Segments {
    pub level: u32,
    pub count: usize,
    cells: usize,
    stride: u64,
}

fn segment_length(level: u32) -> usize {
    if level == CLASSES { 1 } else { 1 << (3 * level) }
}

impl Segments {
    /// There is at least one cell.
    pub fn new(cells: usize, level: u32) -> Self {
        /// 2^32 over the golden ratio, whose multiples spread most evenly.
        const GOLDEN: u64 = 0x9e37_79b9;
        let count = cells.div_ceil(segment_length(level));
        // A stride with no factor in common with the count reaches every segment once.
        let mut stride = (count as u64 * GOLDEN) >> 32;
        while gcd(stride, count as u64) != 1 {
            stride += 1;
        }
        Self { level, count, cells, stride }
    }

    /// The cells of a whole segment.
    pub fn length(&self) -> usize {
        segment_length(self.level)
    }

    /// The cells of the segment whose turn this is.
    #[inline]
    pub fn at(&self, turn: usize) -> std::ops::Range<usize> {
        let start = (turn as u64 * self.stride % self.count as u64) as usize * self.length();
        start..self.cells.min(start + self.length())
    }
}

/// How a value moves: by `amount` times its magnitude held between the knees, but not past `end`.
#[derive(Clone, Copy, Debug)]
pub struct Motion {
    pub amount: f64,
    pub knees: Knees,
    pub end: f64,
}

impl Motion {
    /// The knees under an absolute bound, with which every value moves by the amount itself.
    pub const ABSOLUTE: Knees = Knees { low: 1.0, high: 1.0 };

    /// How far `value` moves for an amount of 1.
    #[inline(always)]
    pub fn unit(&self, value: f64) -> f64 {
        hold(value.abs(), self.knees.low, self.knees.high)
    }

    #[inline(always)]
    pub fn apply<T: Real>(&self, value: T) -> T {
        let old = value.to_f64();
        let new = old + self.amount * self.unit(old);
        let past = if self.amount > 0.0 { new > self.end } else { new < self.end };
        let new = if past { self.end } else { new };
        // This leaves NaN, infinities and the sign of a zero that stays.
        if old.is_finite() & (new != old) { T::from_f64(new) } else { value }
    }
}

/// The range of the finite ones among restored values, which both ends know.
pub fn range_of<T: Real>(isa: Isa, values: &[T]) -> Range {
    scan::range(isa, &[View::dense(IndexBox::with_shape([0; 3], [values.len(), 1, 1]), values)])
}

/// The end of a range towards which this amount moves values.
pub fn end_towards(range: Range, amount: f64) -> f64 {
    if amount > 0.0 { range.max } else { range.min }
}

/// One motion of some segments.
pub struct Shift {
    pub segments: Segments,
    /// The turns of the segments that move, rising. There is at least one.
    pub turns: Vec<usize>,
    pub motion: Motion,
}

impl Shift {
    pub fn apply<T: Real>(&self, values: &mut [T]) {
        if self.segments.level == CLASSES {
            let class = |&turn| to_bits(values[self.segments.at(turn).start]);
            let mut classes: Vec<u64> = self.turns.iter().map(class).collect();
            classes.sort_unstable();
            for value in
                values.iter_mut().filter(|value| classes.binary_search(&to_bits(**value)).is_ok())
            {
                *value = self.motion.apply(*value);
            }
            return;
        }
        for &turn in &self.turns {
            for value in &mut values[self.segments.at(turn)] {
                *value = self.motion.apply(*value);
            }
        }
    }

    fn write(&self, restored: Range, bits: &mut Packer<'_>) {
        bits.put(self.segments.level.into(), LEVEL_BITS);
        put_float(self.motion.amount, bits);
        let own_end = self.motion.end != end_towards(restored, self.motion.amount);
        bits.put(own_end.into(), 1);
        if own_end {
            put_float(self.motion.end, bits);
        }
        // The gaps are geometric. An exponential Golomb code near their mean wastes a tenth.
        let mean_gap = self.turns.last().map_or(0, |last| last / self.turns.len());
        let raw = mean_gap.checked_ilog2().unwrap_or(0).saturating_sub(1);
        bits.gamma(raw.into());
        bits.gamma(self.turns.len() as u64 - 1);
        let mut next = 0;
        for &turn in &self.turns {
            let gap = (turn - next) as u64;
            bits.gamma(gap >> raw);
            bits.put(gap & ((1 << raw) - 1), raw);
            next = turn + 1;
        }
    }

    fn read(
        bits: &mut Unpacker<'_>,
        cells: usize,
        knees: Knees,
        restored: Range,
    ) -> Result<Self, Malformed> {
        const INVALID: Malformed = Malformed("a shift is invalid");
        let level = Some(bits.get(LEVEL_BITS) as u32).filter(|&level| level <= CLASSES);
        let segments = Segments::new(cells, level.ok_or(INVALID)?);
        let amount = get_float(bits)?;
        let end = if bits.get(1) == 1 { get_float(bits)? } else { end_towards(restored, amount) };
        let raw = Some(bits.gamma()?).filter(|&raw| raw <= MAX_GAP_BITS).ok_or(INVALID)? as u32;
        let (mut turns, mut next) = (Vec::new(), 0);
        for _ in 0..=bits.gamma()? {
            let high = bits.gamma()?.min(segments.count as u64);
            let turn = next + (high << raw | bits.get(raw));
            if turn >= segments.count as u64 {
                return Err(INVALID);
            }
            turns.push(turn as usize);
            next = turn + 1;
        }
        Ok(Self { segments, turns, motion: Motion { amount, knees, end } })
    }
}

/// Writes a float without the zeros that its fraction ends in.
fn put_float(value: f64, bits: &mut Packer<'_>) {
    let digits = FRACTION_BITS.saturating_sub(value.to_bits().trailing_zeros());
    bits.put(value.to_bits() >> FRACTION_BITS, HEAD_BITS);
    bits.gamma(digits.into());
    bits.put((value.to_bits() >> (FRACTION_BITS - digits)) & ((1 << digits) - 1), digits);
}

fn get_float(bits: &mut Unpacker<'_>) -> Result<f64, Malformed> {
    const INVALID: Malformed = Malformed("a shift holds an invalid number");
    let head = bits.get(HEAD_BITS);
    let digits = Some(bits.gamma()?).filter(|&n| n <= FRACTION_BITS.into()).ok_or(INVALID)? as u32;
    let value =
        f64::from_bits(head << FRACTION_BITS | bits.get(digits) << (FRACTION_BITS - digits));
    value.is_finite().then_some(value).ok_or(INVALID)
}

/// Appends one or more shifts of values that lay in the range `restored` before any.
pub fn write_all(shifts: &[Shift], restored: Range, out: &mut Vec<u8>) {
    /// A shift's other parts take less room than so many gaps.
    const HEAD_GAPS: usize = 4;
    let gaps: usize = shifts.iter().map(|shift| shift.turns.len() + HEAD_GAPS).sum();
    Packer::append(out, gaps * MAX_GAMMA_BYTES, |bits| {
        bits.gamma(shifts.len() as u64 - 1);
        shifts.iter().for_each(|shift| shift.write(restored, bits));
    });
}

/// Takes shifts from `input`, and applies them to `values`. `knees` are those of the chunk's map.
pub fn apply_all<T: Real>(
    isa: Isa,
    knees: Option<Knees>,
    input: &mut Reader<'_>,
    values: &mut [T],
) -> Result<(), Malformed> {
    if values.is_empty() {
        return Err(Malformed("there are no cells to shift"));
    }
    let (restored, knees) = (range_of(isa, values), knees.unwrap_or(Motion::ABSOLUTE));
    Unpacker::take(input, |bits| {
        let last = Some(bits.gamma()?).filter(|&last| last < MAX_SHIFTS as u64);
        for _ in 0..=last.ok_or(Malformed("there are too many shifts"))? {
            Shift::read(bits, values.len(), knees, restored)?.apply(values);
        }
        Ok(())
    })
}

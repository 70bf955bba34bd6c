//! The ranges of all columns, in one pass over their rows.

use crate::lanes::Isa;
use amric_core::Range;
use fearless_simd::dispatch;

/// So many rows side by side fill vectors, and do not wait for one another.
const ROWS: usize = 32;

/// The least and the greatest finite value so far, at each place of [`ROWS`] rows.
pub struct Extremes {
    least: Vec<f64>,
    most: Vec<f64>,
}

impl Extremes {
    pub fn new(columns: usize) -> Self {
        let Range { min, max } = Range::EMPTY;
        Self { least: vec![min; ROWS * columns], most: vec![max; ROWS * columns] }
    }

    /// Takes whole rows, of values that have `N` bytes each.
    pub fn take<const N: usize>(&mut self, rows: &[u8], value: impl Fn([u8; N]) -> f64) {
        let batches = rows.as_chunks().0.chunks(self.least.len().max(1));
        dispatch!(Isa::default().0, _ => for batch in batches {
            for ((min, max), &bytes) in self.least.iter_mut().zip(&mut self.most).zip(batch) {
                Range { min: *min, max: *max } = widened(Range { min: *min, max: *max }, value(bytes));
            }
        });
    }

    /// The range of each column.
    pub fn ranges(&self) -> impl Iterator<Item = Range> {
        let columns = self.least.len() / ROWS;
        (0..columns).map(move |column| {
            let places = (0..ROWS).map(|row| row * columns + column);
            places.flat_map(|at| [self.least[at], self.most[at]]).fold(Range::EMPTY, widened)
        })
    }
}

/// `range`, with `value` too if that is finite. Unlike `f64::min`, this picks the same one of two
/// zeros on every platform.
#[inline(always)]
pub fn widened(range: Range, value: f64) -> Range {
    let finite = value.is_finite();
    Range {
        min: if finite & (value < range.min) { value } else { range.min },
        max: if finite & (value > range.max) { value } else { range.max },
    }
}

//! The ranges of some columns, in one pass over their rows.

use crate::lanes::Isa;
use amric_core::Range;
use fearless_simd::dispatch;

/// So many rows side by side fill vectors, and do not wait for one another.
const ROWS: usize = 32;

/// The least and the greatest finite value so far, at each place of [`ROWS`] rows.
pub struct Extremes {
    isa: Isa,
    least: Vec<f64>,
    most: Vec<f64>,
}

impl Extremes {
    pub fn new(isa: Isa, columns: usize) -> Self {
        let Range { min, max } = Range::EMPTY;
        Self { isa, least: vec![min; ROWS * columns], most: vec![max; ROWS * columns] }
    }

    /// Takes whole rows of items, each of which stands for a `value`.
    pub fn take<T: Copy>(&mut self, rows: &[T], value: impl Fn(T) -> f64) {
        let batches = rows.chunks(self.least.len().max(1));
        dispatch!(self.isa.0, _ => for batch in batches {
            for ((min, max), &item) in self.least.iter_mut().zip(&mut self.most).zip(batch) {
                Range { min: *min, max: *max } = widened(Range { min: *min, max: *max }, value(item));
            }
        });
    }

    /// The range of a column.
    pub fn range(&self, column: usize) -> Range {
        let places = (column..self.least.len()).step_by(self.least.len() / ROWS);
        places.flat_map(|at| [self.least[at], self.most[at]]).fold(Range::EMPTY, widened)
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

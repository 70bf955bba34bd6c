//! The values that a lossy codec cannot carry, stored bit for bit.

use crate::scan::{from_bits, to_bits};
use amric_core::Real;
use amric_core::wire::{Malformed, Put, Reader};

/// Consecutive cells that share one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExactRun {
    /// The first cell, counted over all boxes.
    pub start: u32,
    /// The cell after the last.
    pub end: u32,
    /// The bits of the value, in the low end.
    pub bits: u64,
}

/// Exact values in the order of their cells. Runs keep a region of NaN cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExactRuns(Vec<ExactRun>);

impl ExactRuns {
    /// Adds the value of `cell`, which lies after all cells so far.
    pub fn push<T: Real>(&mut self, cell: usize, value: T) {
        let (start, bits) = (cell as u32, to_bits(value));
        match self.0.last_mut() {
            Some(last) if last.end == start && last.bits == bits => last.end += 1,
            _ => self.0.push(ExactRun { start, end: start + 1, bits }),
        }
    }

    /// The runs.
    pub fn runs(&self) -> &[ExactRun] {
        &self.0
    }

    /// Writes each value into its cells.
    pub fn patch<T: Real>(&self, values: &mut [T]) {
        for run in &self.0 {
            values[run.start as usize..run.end as usize].fill(from_bits(run.bits));
        }
    }

    /// Appends the runs to `out`.
    pub fn write<T: Real>(&self, out: &mut Vec<u8>) {
        out.put_varint(self.0.len() as u64);
        let mut last = ExactRun { start: 0, end: 0, bits: 0 };
        for &run in &self.0 {
            let repeats = run.bits == last.bits;
            out.put_varint((run.start - last.end).into());
            out.put_varint(2 * u64::from(run.end - run.start - 1) + u64::from(repeats));
            if !repeats {
                out.put_real(from_bits::<T>(run.bits));
            }
            last = run;
        }
    }

    /// Takes runs that lie within `cells` cells.
    pub fn read<T: Real>(input: &mut Reader<'_>, cells: usize) -> Result<Self, Malformed> {
        let mut runs = Vec::new();
        let (mut end, mut bits) = (0, 0);
        for _ in 0..input.count()? {
            let start = end + input.at_most(cells)?;
            let length = input.at_most(2 * cells)?;
            end = start + length / 2 + 1;
            if end > cells {
                return Err(Malformed("an exact value lies beyond the last cell"));
            }
            if length % 2 == 0 {
                bits = to_bits(input.real::<T>()?);
            }
            runs.push(ExactRun { start: start as u32, end: end as u32, bits });
        }
        Ok(Self(runs))
    }
}

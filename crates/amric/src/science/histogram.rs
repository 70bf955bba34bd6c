//! The volume that lies in each tenth of a decade of a field of one sign.
//!
//! Where bins begin is a matter of taste, so the measure is the worst over ten ways to lay them:
//! cells are counted in slices of 0.01 dex, and every ten neighbouring slices are a bin.

use super::boxes::BoxPair;
use super::meter::{Meter, Reading, relative_change};
use amric_core::Range;

const SLICES_PER_DECADE: f64 = 100.0;
const SLICES_PER_BIN: usize = 10;
/// A bin with fewer cells is mostly counting noise.
const LEAST_CELLS: f64 = 1000.0;

/// Its table has three rows of slices: the original's cells, their volume, and the restored volume.
pub struct Histogram {
    /// The logarithm of the least magnitude, where a slice begins.
    start: f64,
    slices: usize,
}

impl Histogram {
    pub fn new(range: Range) -> Result<Self, &'static str> {
        if range.min < 0.0 && range.max > 0.0 {
            return Err("it has both signs, and the bins are of the logarithm");
        }
        let ends = if range.is_empty() { [1.0; 2] } else { [range.min, range.max].map(f64::abs) };
        let [least, most] = [ends[0].min(ends[1]), ends[0].max(ends[1])]
            .map(|end| libm::log10(end.clamp(f64::MIN_POSITIVE, f64::MAX)));
        Ok(Self { start: least, slices: ((most - least) * SLICES_PER_DECADE) as usize + 1 })
    }

    /// Zero is in no slice.
    fn slice(&self, value: f64) -> Option<usize> {
        let place = (libm::log10(value.abs()) - self.start) * SLICES_PER_DECADE;
        (value != 0.0).then(|| (place as usize).min(self.slices - 1))
    }
}

impl Meter for Histogram {
    fn table_length(&self) -> usize {
        3 * self.slices
    }

    fn read(&self, boxes: &[BoxPair]) -> Reading {
        let mut table = vec![0.0; self.table_length()];
        let (cells, volumes) = table.split_at_mut(self.slices);
        let (before, after) = volumes.split_at_mut(self.slices);
        for leaf in boxes.iter().flat_map(BoxPair::leaves) {
            if let Some(slice) = self.slice(leaf.original) {
                cells[slice] += 1.0;
                before[slice] += leaf.volume;
            }
            if let Some(slice) = self.slice(leaf.restored) {
                after[slice] += leaf.volume;
            }
        }
        vec![(0, table)]
    }

    fn change(&self, table: &[f64]) -> f64 {
        // The first and the last bins reach beyond the field's range.
        let bins = (1..self.slices + SLICES_PER_BIN).map(|end| {
            let slices = end.saturating_sub(SLICES_PER_BIN)..end.min(self.slices);
            [0, 1, 2].map(|row| table[row * self.slices..][slices.clone()].iter().sum::<f64>())
        });
        let full = bins.filter(|[cells, ..]| *cells >= LEAST_CELLS);
        full.map(|[_, before, after]| relative_change(before, after)).fold(0.0, f64::max)
    }
}

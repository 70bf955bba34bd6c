//! Weighted sums over a chunk, in an order that no instruction set changes.

use super::cells::{Cell, Gatherer, WAYS};
use crate::simd::{Isa, dispatch};
use amric_core::Real;

/// Well above the share of its terms' magnitudes that a sum over a chunk loses.
const ROUNDING: f64 = 1024.0 * f64::EPSILON;

/// The sums over a chunk's finite, uncovered cells, each cell times its weight.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sums {
    /// Of the original values.
    pub original: f64,
    /// Of the values that the chunk decodes to.
    pub restored: f64,
    /// Of the magnitudes of the original values.
    pub magnitude: f64,
}

/// The same as [`Sums`], but exact in the small difference between two of them.
#[derive(Clone, Copy, Default)]
pub struct Balance {
    pub original: f64,
    /// The original less the restored values.
    pub deficit: f64,
    pub magnitude: f64,
    /// The sum of the magnitudes of the deficit's terms, of which rounding takes a share.
    pub scatter: f64,
}

impl From<Balance> for Sums {
    fn from(Balance { original, deficit, magnitude, .. }: Balance) -> Self {
        Self { original, restored: original - deficit, magnitude }
    }
}

impl Balance {
    pub fn measure<T: Real>(isa: Isa, gatherer: &mut Gatherer<'_, T>, restored: &[T]) -> Self {
        let mut ways = [[0.0; WAYS]; 4];
        gatherer.for_batches(restored, |cells| {
            ways = dispatch!(isa, _ => {
                let [mut originals, mut deficits, mut magnitudes, mut scatters] = ways;
                cells.for_each(#[inline(always)] |way, Cell { original, restored, weight }| {
                    let finite = original.abs() <= f64::MAX;
                    let weighted = if finite { original } else { 0.0 } * weight;
                    originals[way] += weighted;
                    magnitudes[way] += weighted.abs();
                    let deficit = if finite { original - restored.to_f64() } else { 0.0 } * weight;
                    deficits[way] += deficit;
                    scatters[way] += deficit.abs();
                });
                [originals, deficits, magnitudes, scatters]
            });
        });
        let [original, deficit, magnitude, scatter] = ways.map(|sums| sums.iter().sum());
        Self { original, deficit, magnitude, scatter }
    }

    /// Whether rounding leaves the deficit exact enough to compare with `tolerance`. It does not
    /// where errors that are far larger than the values cancel each other.
    pub fn resolves(&self, tolerance: f64) -> bool {
        self.scatter * ROUNDING <= tolerance
    }
}

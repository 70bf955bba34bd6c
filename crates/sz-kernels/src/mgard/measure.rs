//! The errors of restored values, measured against the originals.

use super::grid::Grid;
use super::shape::{CellSet, count};
use crate::layout::Layout;
use crate::rms::{SQUARE_OF_LIMIT, SquareSum, SquaredErrors};
use crate::simd::{Isa, ROUNDER, dispatch};
use amric_core::{Real, View};

/// The largest error that can be counted, in limits. A chunk of them still adds up in 64 bits.
const MAX_ERROR: f64 = 1024.0;

/// What errors are multiplied by before they are squared.
pub fn error_scale(limit: f64) -> f64 {
    (SQUARE_OF_LIMIT as f64).sqrt() / limit
}

/// What a pass over the finite values finds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measurement {
    /// The sum of the scaled errors' squares, each rounded to the nearest whole number.
    pub all: u64,
    /// The part of it that is due to covered cells.
    pub covered: u64,
    /// The largest error.
    pub largest: f64,
}

impl Measurement {
    /// Compares `boxes` with the values that they are `restored` as, which lie box after box.
    pub(super) fn new<T: Real>(
        isa: Isa,
        boxes: &[View<'_, T>],
        restored: &[T],
        coverage: Option<&Layout>,
        limit: f64,
    ) -> Self {
        let regions: Vec<_> = boxes.iter().map(|view| view.region).collect();
        let (mut found, scale) = (Self::default(), error_scale(limit));
        for (i, (original, restored)) in
            boxes.iter().zip(View::packed(&regions, restored)).enumerate()
        {
            found.all = found.all.wrapping_add(compare(
                isa,
                original,
                &restored,
                scale,
                &mut found.largest,
            ));
            for &part in coverage.map_or(&[][..], |layout| &layout.covered()[i]) {
                let (original, restored) = (original.part(part), restored.part(part));
                let sum = compare(isa, &original, &restored, scale, &mut found.largest);
                found.covered = found.covered.wrapping_add(sum);
            }
        }
        found
    }

    /// The squared errors of a grid with these `covered` cells, unless one is too large to count.
    /// One is added for each cell, which more than makes up for all rounding.
    pub fn squared_errors(
        &self,
        grid: &Grid,
        covered: &[CellSet],
        limit: f64,
    ) -> Option<SquaredErrors> {
        let cells: u64 = grid.finest().iter().map(|block| u64::from(count(&block.cells))).sum();
        let covered_cells: u64 = covered.iter().map(|set| u64::from(count(set))).sum();
        let rounded_up = |sum: u64, cells: u64| SquareSum { sum: (sum + cells).into(), cells };
        (self.largest <= MAX_ERROR * limit).then(|| SquaredErrors {
            uncovered: rounded_up(self.all - self.covered, cells - covered_cells),
            covered: rounded_up(self.covered, covered_cells),
        })
    }
}

/// The sum of the rounded squares over one region. It also raises `largest`.
fn compare<T: Real>(
    isa: Isa,
    original: &View<'_, T>,
    restored: &View<'_, T>,
    scale: f64,
    largest: &mut f64,
) -> u64 {
    // Numbers of one sign are in the order of their bits, and loops over integers vectorize.
    let (mut sum, mut largest_bits) = (0u64, largest.to_bits() as i64);
    let mut add = |original: &[T], restored: &[T]| {
        dispatch!(isa, _ => for (original, restored) in original.iter().zip(restored) {
            let error = (original.to_f64() - restored.to_f64()).abs();
            let error = if error < f64::INFINITY { error } else { 0.0 };
            let square = (error * scale) * (error * scale);
            sum = sum.wrapping_add((square + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()));
            largest_bits = largest_bits.max(error.to_bits() as i64);
        })
    };
    match original.as_dense().zip(restored.as_dense()) {
        Some((original, restored)) => add(original, restored),
        None => original.rows().zip(restored.rows()).for_each(|(a, b)| add(a, b)),
    }
    *largest = f64::from_bits(largest_bits as u64);
    sum
}

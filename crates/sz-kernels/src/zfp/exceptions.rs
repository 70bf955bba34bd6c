//! The values that ZFP cannot carry. They are stored exactly, and others take their place.
//!
//! A block shares one exponent, so a NaN or an infinity would spoil all of it. And libzfp scales a
//! block to integers by a power of two, which overflows if all its values are tiny.

use super::blocks::SIDE;
use crate::exact_runs::ExactRuns;
use crate::scan::to_bits;
use amric_core::{Precision, Real};

/// A block is tiny if its largest magnitude is below this, but is not 0.
fn least_ordinary<T: Real>() -> T {
    let exponent: i64 = match T::PRECISION {
        Precision::F32 => -98,
        Precision::F64 => -962,
    };
    T::from_f64(f64::from_bits(((exponent + 1023) as u64) << 52))
}

/// Whether any value could make an exception. It has no branches, so that it runs in vectors.
#[inline(always)]
pub fn may_have_any<T: Real>(values: &[T]) -> bool {
    let least = least_ordinary::<T>().to_f64();
    values.iter().fold(false, |any, value| {
        let magnitude = value.to_f64().abs();
        any | !magnitude.is_finite() | (magnitude > 0.0) & (magnitude < least)
    })
}

/// Moves the exceptions among the values of a box of this shape to `exact`, where its first cell
/// has the number `first_cell`.
pub fn set_aside<T: Real>(
    values: &mut [T],
    [nx, ny, nz]: [usize; 3],
    first_cell: usize,
    exact: &mut ExactRuns,
) {
    let original = values.to_vec();
    let along = |side: usize| (0..side).step_by(SIDE).map(move |at| at..side.min(at + SIDE));
    let mut cells = Vec::new();
    for planes in along(nz) {
        for rows in along(ny) {
            for columns in along(nx) {
                let starts =
                    planes.clone().flat_map(|z| rows.clone().map(move |y| (z * ny + y) * nx));
                cells.clear();
                cells.extend(starts.flat_map(|start| columns.clone().map(move |x| start + x)));
                mend_block(values, &cells);
            }
        }
    }
    for (cell, (&value, &mended)) in (first_cell..).zip(original.iter().zip(&*values)) {
        if to_bits(value) != to_bits(mended) {
            exact.push(cell, value);
        }
    }
}

/// Makes a tiny block all zeros. In any other, the mean of the finite values replaces the rest,
/// which adds least to its variance.
fn mend_block<T: Real>(values: &mut [T], cells: &[usize]) {
    let finite = || cells.iter().map(|&cell| values[cell].to_f64()).filter(|v| v.is_finite());
    let largest = finite().map(f64::abs).fold(0.0, f64::max);
    if largest < least_ordinary::<T>().to_f64() {
        let is_tiny = largest > 0.0;
        for &cell in cells {
            if is_tiny || !values[cell].to_f64().is_finite() {
                values[cell] = T::default();
            }
        }
        return;
    }
    let count = finite().count();
    if count < cells.len() {
        // Dividing first keeps the sum from overflowing, but for its rounding.
        let mean = finite().map(|value| value / count as f64).sum::<f64>().clamp(-largest, largest);
        for &cell in cells {
            if !values[cell].to_f64().is_finite() {
                values[cell] = T::from_f64(mean);
            }
        }
    }
}

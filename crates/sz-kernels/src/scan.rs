//! Passes over a chunk's values that only look: their range, and whether all are of one kind.

use crate::simd::{AHEAD, Isa, ROUNDER, dispatch, greater, lesser, load_pair, prefetch};
use amric_core::{Precision, Range, Real, View};
use fearless_simd::prelude::*;

/// Masks and counts are whole numbers below this in magnitude.
pub const COUNT_LIMIT: f64 = 65536.0;
/// Values that are gathered from short rows, or looked at between chances to stop.
const BATCH: usize = 1024;

/// The bits of a value, in the low end.
#[inline(always)]
pub fn to_bits<T: Real>(value: T) -> u64 {
    match T::PRECISION {
        Precision::F32 => bytemuck::cast::<T, u32>(value).into(),
        Precision::F64 => bytemuck::cast(value),
    }
}

/// The value that has these low bits.
#[inline(always)]
pub fn from_bits<T: Real>(bits: u64) -> T {
    match T::PRECISION {
        Precision::F32 => bytemuck::cast(bits as u32),
        Precision::F64 => bytemuck::cast(bits),
    }
}

/// The number of values.
pub fn cells<T>(views: &[View<'_, T>]) -> usize {
    views.iter().map(|view| view.region.cells()).sum()
}

/// Copies `length` values and perhaps a few more, which costs a short row less than `memcpy` does.
#[inline(always)]
pub fn copy_row<T: Copy>(from: &[T], length: usize, into: &mut [T]) {
    const STEP: usize = 8;
    let steps = length.div_ceil(STEP);
    match (from.as_chunks::<STEP>().0.get(..steps), into.as_chunks_mut().0.get_mut(..steps)) {
        (Some([from]), Some([into])) => *into = *from,
        (Some([a, b]), Some([c, d])) => (*c, *d) = (*a, *b),
        _ => into[..length].copy_from_slice(&from[..length]),
    }
}

/// Visits all values in order, in long slices even where rows are short and lie apart.
pub fn for_each_slice<T: Real>(views: &[View<'_, T>], visit: &mut dyn FnMut(&[T])) {
    let mut batch = [T::default(); BATCH];
    let mut held = 0;
    for view in views {
        let [nx, ny, nz] = view.region.shape();
        let dense = view.as_dense();
        if dense.is_some() || nx > BATCH / 4 {
            visit(&batch[..std::mem::take(&mut held)]);
            match dense {
                Some(values) => visit(values),
                None => view.rows().for_each(&mut *visit),
            }
            continue;
        }
        for (z, y) in (0..nz).flat_map(|z| (0..ny).map(move |y| (z, y))) {
            if held + nx > BATCH {
                visit(&batch[..std::mem::take(&mut held)]);
            }
            let rest = &view.values[y * view.row_stride + z * view.plane_stride..];
            copy_row(rest, nx, &mut batch[held..]);
            held += nx;
        }
    }
    visit(&batch[..held]);
}

/// The range of the finite values. A zero at either end is +0.
pub fn range<T: Real>(isa: Isa, views: &[View<'_, T>]) -> Range {
    let mut range = Range::EMPTY;
    for_each_slice(views, &mut |values| {
        range = range.union(dispatch!(isa, portable simd => slice_range(simd, values)));
    });
    plain_zeros(range)
}

/// Which of -0 and +0 a minimum returns depends on the order of the values, so neither is kept.
pub fn plain_zeros(range: Range) -> Range {
    Range { min: range.min + 0.0, max: range.max + 0.0 }
}

/// The range of the finite values, one value at a time.
pub fn plain_range<T: Real>(values: &[T]) -> Range {
    let finite = values.iter().map(|value| value.to_f64()).filter(|value| value.is_finite());
    finite.map(Range::at).fold(Range::EMPTY, Range::union)
}

#[inline(always)]
fn slice_range<S: Simd, T: Real>(simd: S, values: &[T]) -> Range {
    let mut low = [S::f64s::splat(simd, f64::INFINITY); 2];
    let mut high = [S::f64s::splat(simd, f64::NEG_INFINITY); 2];
    let mut groups = values.chunks_exact(S::f32s::LEN);
    for group in &mut groups {
        prefetch(group, AHEAD, group.len());
        let pair = load_pair(simd, group);
        for i in 0..2 {
            // These skip every NaN.
            low[i] = lesser(pair[i], low[i]);
            high[i] = greater(pair[i], high[i]);
        }
    }
    let (min, max) = (low[0].min(low[1]).reduce_min(), high[0].max(high[1]).reduce_max());
    if min == f64::NEG_INFINITY || max == f64::INFINITY {
        return plain_range(values);
    }
    Range { min, max }.union(plain_range(groups.remainder()))
}

/// Whether `test` holds for every value. It stops soon after the first that fails.
pub fn all<T: Real>(views: &[View<'_, T>], test: impl Fn(T) -> bool) -> bool {
    let passes = |values: &[T]| {
        values.chunks(BATCH).all(|batch| batch.iter().fold(true, |all, &value| all & test(value)))
    };
    views.iter().all(|view| view.as_dense().map_or_else(|| view.rows().all(passes), passes))
}

/// The value whose bits every cell has, if there is one.
pub fn constant<T: Real>(views: &[View<'_, T>]) -> Option<T> {
    let first = views.first()?.values[0];
    all(views, |value| to_bits(value) == to_bits(first)).then_some(first)
}

/// Whether every finite value is a whole number below [`COUNT_LIMIT`] in magnitude.
pub fn only_counts<T: Real>(views: &[View<'_, T>]) -> bool {
    all(views, |value| {
        let value = value.to_f64();
        !value.is_finite() | (value.abs() < COUNT_LIMIT) & ((value + ROUNDER) - ROUNDER == value)
    })
}

/// Whether any value is -0.
pub fn has_negative_zero<T: Real>(views: &[View<'_, T>]) -> bool {
    !all(views, |value| to_bits(value) != to_bits(T::from_f64(-0.0)))
}

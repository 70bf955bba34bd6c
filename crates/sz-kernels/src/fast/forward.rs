//! The encoder's one pass over the values: range, rounding, bound check and Lorenzo residuals.

use super::body::{Body, WIDE};
use super::lattice::REACH;
use crate::buffer::{Reals, room};
use crate::scan;
use crate::simd::{AHEAD, ROUNDER, load_pair, prefetch};
use amric_core::{Precision, Range, Real, View};
use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x16, u32x16};

/// Residuals per vector.
const LANES: usize = 16;
/// Rows are taken in bands of about this many values, which stay in the first cache.
const BAND: usize = 2048;

/// The pass's buffers.
#[derive(Default)]
pub struct Forward {
    /// The steps of this plane and the one before, each after a row of zeros.
    planes: [Vec<i32>; 2],
    /// Stands in for the neighbours along an axis that is not differenced.
    zeros: Vec<i32>,
    /// All ones for each cell of a band that is differenced along x.
    has_left: Vec<i32>,
    /// The rows of a band, where they lie apart in the view.
    gathered: Reals,
}

/// Some whole rows of one plane.
struct Band<'a, T> {
    values: &'a [T],
    /// The number of the first, counted over all boxes.
    cell: usize,
    /// As many values to have fetched meanwhile.
    ahead: &'a [T],
}

/// The steps of a band's cells and of their neighbours, which are zeros along an axis that is not
/// differenced.
struct Corners<'a> {
    here: &'a [i32],
    /// One row back.
    above: &'a [i32],
    /// One plane back.
    behind: &'a [i32],
    /// One row and one plane back.
    both: &'a [i32],
}

impl Forward {
    /// Fills `codes`, which has a vector to spare, and `body`, which holds only its lattice.
    #[inline(always)]
    pub fn run<S: Simd, T: Real>(
        &mut self,
        simd: S,
        views: &[View<'_, T>],
        body: &mut Body,
        codes: &mut [u8],
    ) {
        let axes = body.lattice.axes;
        let mut extremes = [f64::INFINITY, f64::NEG_INFINITY].map(|end| S::f64s::splat(simd, end));
        let mut cell = 0;
        for (index, view) in views.iter().enumerate() {
            let next = views.get(index + 1).unwrap_or(view);
            let [nx, ny, nz] = view.region.shape();
            let rows = (BAND / nx).clamp(1, ny);
            let lead = AHEAD.next_multiple_of(rows * nx).min(nx * ny * nz);
            let zeros = &*room(&mut self.zeros, rows * nx + LANES);
            let has_left = room(&mut self.has_left, rows * nx + LANES);
            has_left.fill(-i32::from(axes.has(0)));
            has_left.iter_mut().step_by(nx).for_each(|first| *first = 0);
            let [mut here, mut behind] =
                self.planes.each_mut().map(|plane| room(plane, (ny + 1) * nx + LANES));
            here[..nx].fill(0);
            behind[..nx].fill(0);
            for z in 0..nz {
                for y in (0..ny).step_by(rows) {
                    let length = rows.min(ny - y) * nx;
                    let above = y * nx;
                    let at = above + nx;
                    let values = band(view, y, z, length, &mut self.gathered);
                    // What will be read a few bands from now, if the boxes are dense.
                    let later = (z * ny + y) * nx + lead;
                    let ahead = match later.checked_sub(nx * ny * nz) {
                        None => view.values.get(later..),
                        Some(beyond) => next.values.get(beyond..),
                    };
                    round(
                        simd,
                        Band { values, cell, ahead: ahead.unwrap_or(values) },
                        body,
                        &mut extremes,
                        &mut here[at..at + length],
                    );
                    let (along_y, along_z) = (axes.has(1), axes.has(2) && z > 0);
                    let corners = Corners {
                        here: &here[at..],
                        above: if along_y { &here[above..] } else { zeros },
                        behind: if along_z { &behind[at..] } else { zeros },
                        both: if along_y && along_z { &behind[above..] } else { zeros },
                    };
                    difference(simd, corners, has_left, length, &mut codes[cell..], &mut body.wide);
                    cell += length;
                }
                std::mem::swap(&mut here, &mut behind);
            }
        }
        let seen = Range { min: extremes[0].reduce_min(), max: extremes[1].reduce_max() };
        body.range = scan::plain_zeros(body.range.union(seen));
    }
}

/// `length` values, in whole rows from row `y` of plane `z`.
#[inline(always)]
fn band<'a, T: Real>(
    view: &View<'a, T>,
    y: usize,
    z: usize,
    length: usize,
    gathered: &'a mut Reals,
) -> &'a [T] {
    let nx = view.row(y, z).len();
    if view.row_stride == nx || length == nx {
        return &view.values[y * view.row_stride + z * view.plane_stride..][..length];
    }
    let gathered = gathered.room(length);
    for row in 0..length / nx {
        let from = &view.values[(y + row) * view.row_stride + z * view.plane_stride..];
        scan::copy_row(from, nx, &mut gathered[row * nx..]);
    }
    gathered
}

/// Rounds a band to `steps`, and widens `extremes`.
///
/// Adding [`ROUNDER`] leaves a value's lattice number in the low bits of the sum, so no conversion
/// to an integer is needed. A vector in which any value misses the bound is done again singly.
#[inline(always)]
fn round<S: Simd, T: Real>(
    simd: S,
    Band { values, cell, ahead }: Band<'_, T>,
    body: &mut Body,
    extremes: &mut [S::f64s; 2],
    steps: &mut [i32],
) {
    let lanes = S::i32s::LEN;
    if values.len() < lanes {
        return round_singly(values, cell, body, steps);
    }
    let lattice = body.lattice;
    let (step, inverse) = (lattice.step(), lattice.inverse());
    let origin = lattice.origin as f64;
    // Values between these are in reach for certain; the few just beyond are judged singly.
    let [lowest, highest] = [2.0 - REACH, REACH - 2.0].map(|steps| (origin + steps) * step);
    let mut done = 0;
    while done < values.len() {
        // The last vector overlaps the one before it.
        let at = done.min(values.len() - lanes);
        let end = at + lanes;
        prefetch(ahead, at, lanes);
        let [a, b] = load_pair(simd, &values[at..end]);
        let sums = [a * inverse + ROUNDER, b * inverse + ROUNDER];
        let numbers = [sums[0] - ROUNDER, sums[1] - ROUNDER];
        let mut points = (numbers[0] * step, numbers[1] * step);
        if T::PRECISION == Precision::F32 {
            points = points.0.narrow(points.1).widen();
        }
        let (low, high) = (a.min(b), a.max(b));
        let fit = (a - points.0).abs().simd_le(lattice.bound)
            & (b - points.1).abs().simd_le(lattice.bound)
            & low.simd_gt(lowest)
            & high.simd_lt(highest);
        if fit.all_true() {
            *extremes = [extremes[0].min(low), extremes[1].max(high)];
            let low_bits = sums[0].bitcast::<S::i64s>().narrow(sums[1].bitcast());
            (low_bits - lattice.origin as i32).store_slice(&mut steps[at..end]);
        } else {
            round_singly(&values[done..end], cell + done, body, &mut steps[done..end]);
        }
        done = end;
    }
}

#[cold]
#[inline(never)]
fn round_singly<T: Real>(values: &[T], cell: usize, body: &mut Body, steps: &mut [i32]) {
    body.range = body.range.union(scan::plain_range(values));
    let lattice = body.lattice;
    for (index, (&value, steps)) in values.iter().zip(steps).enumerate() {
        let rounded = lattice.round(value);
        *steps = rounded.steps;
        if !rounded.fits {
            body.exact.push(cell + index, value);
        }
    }
}

/// Codes `length` cells. Lorenzo's residual is the product of the differences along each axis, so it
/// is `d[x] - d[x - 1]` with `d = (here - above) - (behind - both)`: four loads and a slide.
#[inline(always)]
fn difference<S: Simd>(
    simd: S,
    corners: Corners<'_>,
    has_left: &[i32],
    length: usize,
    codes: &mut [u8],
    wide: &mut Vec<u32>,
) {
    let count = length.div_ceil(LANES);
    let Corners { here, above, behind, both } = corners;
    let (here, above) = (vectors(here, count), vectors(above, count));
    let (behind, both) = (vectors(behind, count), vectors(both, count));
    let has_left = vectors(has_left, count);
    let codes = &mut codes.as_chunks_mut::<LANES>().0[..count];
    let mut last = i32x16::splat(simd, 0);
    for i in 0..count {
        let across = (i32x16::load_array_ref(simd, &here[i])
            - i32x16::load_array_ref(simd, &above[i]))
            - (i32x16::load_array_ref(simd, &behind[i]) - i32x16::load_array_ref(simd, &both[i]));
        let left = last.slide::<{ LANES - 1 }>(across) & i32x16::load_array_ref(simd, &has_left[i]);
        let residual = across - left;
        last = across;
        let zigzag: u32x16<S> = ((residual << 1) ^ (residual >> 31)).bitcast();
        let (low, high) = zigzag.min(WIDE).split();
        let (low, high) = low.relaxed_narrow(high).split();
        let bytes: u8x16<S> = low.relaxed_narrow(high);
        bytes.store_array(&mut codes[i]);
        if bytes.simd_eq(WIDE as u8).any_true() {
            note_wide(&zigzag.to_array()[..LANES.min(length - i * LANES)], wide);
        }
    }
}

#[inline(always)]
fn vectors(steps: &[i32], count: usize) -> &[[i32; LANES]] {
    &steps.as_chunks().0[..count]
}

#[cold]
#[inline(never)]
fn note_wide(zigzags: &[u32], wide: &mut Vec<u32>) {
    // Without branches, since under a tight bound there is no telling which are wide.
    let mut end = wide.len();
    wide.extend([0; LANES]);
    for &zigzag in zigzags {
        wide[end] = zigzag.wrapping_sub(WIDE);
        end += usize::from(zigzag >= WIDE);
    }
    wide.truncate(end);
}

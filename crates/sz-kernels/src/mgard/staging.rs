//! Moves values between the boxes and the blocks of level 0, where they are points of the lattice.

use super::placement::{Patch, Placement};
use crate::points::{Lattice, widened};
use crate::simd::{AHEAD, prefetch};
use amric_core::{Real, View};
use fearless_simd::{Simd, f32x8, prelude::*};

/// The cells that are converted without a loop: the side of a cubic block.
const RUN: usize = 8;

/// Writes the boxes' points to their blocks, and returns whether all are finite.
#[inline(always)]
pub fn load<S: Simd, T: Real>(
    simd: S,
    placement: &Placement,
    lattice: Lattice,
    boxes: &[View<'_, T>],
    points: &mut [f32],
) -> bool {
    let (cells, side) = (placement.shape.cells(), 1 << placement.shape.bits[0]);
    // Any point that is not finite makes these NaN.
    let (mut poison, mut poison_of_rest) = (f32x8::splat(simd, 0.0), 0.0);
    for (placed, &View { values, row_stride, plane_stride, .. }) in
        placement.boxes.iter().zip(boxes)
    {
        placement.patches(
            placed,
            [0; 3],
            placed.sides,
            #[inline(always)]
            |Patch { at: [x, y, z], width, lines, block, cell }| {
                let (first, staged) = (x + y * row_stride + z * plane_stride, block * cells + cell);
                for run in (0..width / RUN).map(|run| run * RUN) {
                    for line in 0..lines {
                        let at = first + run + line * row_stride;
                        prefetch(values, at + AHEAD.max(RUN * row_stride), 1);
                        let found = lattice.points(widened(simd, &values[at..][..RUN]));
                        poison += found * 0.0;
                        found.store_slice(&mut points[staged + run + line * side..][..RUN]);
                    }
                }
                for column in width / RUN * RUN..width {
                    for line in 0..lines {
                        let point =
                            lattice.point(values[first + column + line * row_stride].to_f64());
                        poison_of_rest += point * 0.0;
                        points[staged + column + line * side] = point;
                    }
                }
            },
        );
    }
    poison_of_rest == 0.0 && poison.simd_eq(poison).all_true()
}

/// Writes the values of the points box after box.
#[inline(always)]
pub fn store<S: Simd, T: Real>(
    simd: S,
    placement: &Placement,
    lattice: Lattice,
    points: &[f32],
    mut out: &mut [T],
) {
    let (cells, side) = (placement.shape.cells(), 1 << placement.shape.bits[0]);
    for placed in &placement.boxes {
        let [nx, ny, nz] = placed.sides;
        placement.patches(
            placed,
            [0; 3],
            placed.sides,
            #[inline(always)]
            |Patch { at: [x, y, z], width, lines, block, cell }| {
                let (first, staged) = ((z * ny + y) * nx + x, block * cells + cell);
                for run in (0..width / RUN).map(|run| run * RUN) {
                    for line in 0..lines {
                        let at = first + run + line * nx;
                        prefetch(out, at + AHEAD.max(RUN * nx), 1);
                        let found =
                            f32x8::from_slice(simd, &points[staged + run + line * side..][..RUN]);
                        lattice.values(found, &mut out[at..][..RUN]);
                    }
                }
                for column in width / RUN * RUN..width {
                    for line in 0..lines {
                        let value = lattice.value(points[staged + column + line * side]);
                        out[first + column + line * nx] = T::from_f64(value);
                    }
                }
            },
        );
        out = &mut out[nx * ny * nz..];
    }
}

//! The decoder's one pass: running sums of the residuals, and the lattice points they number.

use super::body::{Body, WIDE};
use crate::buffer::room;
use crate::simd::{AHEAD, prefetch};
use amric_core::wire::Malformed;
use amric_core::{IndexBox, Real};
use fearless_simd::prelude::*;
use fearless_simd::{i32x4, i32x8, u8x16, u32x8, u64x2};

/// Cells per vector. AMR boxes are mostly multiples of this wide; other rows overrun their end,
/// and the next row writes over that.
const LANES: usize = 8;

/// The pass's buffers.
#[derive(Default)]
pub struct Inverse {
    /// The sums along x and y of the row before.
    row: Vec<[i32; LANES]>,
    /// The steps of the plane before.
    plane: Vec<[i32; LANES]>,
}

impl Inverse {
    /// Fills `out` from `codes`, which has a vector to spare.
    #[inline(always)]
    pub fn run<S: Simd, T: Real>(
        &mut self,
        simd: S,
        boxes: &[IndexBox],
        body: &Body,
        codes: &[u8],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let (lattice, range) = (body.lattice, body.range);
        let axes = lattice.axes;
        let (mut cell, mut wide_used) = (0, 0);
        for [nx, ny, nz] in boxes.iter().map(IndexBox::shape) {
            let count = nx.div_ceil(LANES);
            let stride = if nz > 1 && axes.has(2) { count } else { 0 };
            let row = room(&mut self.row, count);
            let plane = room(&mut self.plane, (ny - 1) * stride + count);
            for z in 0..nz {
                let along_z = i32x8::splat(simd, -i32::from(z > 0 && axes.has(2)));
                let mut along_y = i32x8::splat(simd, 0);
                for y in 0..ny {
                    let plane = &mut plane[y * stride..][..count];
                    let codes = &codes[cell..].as_chunks().0[..count];
                    let (cells, last) = out[cell..].as_chunks_mut::<LANES>();
                    let mut left = i32x8::splat(simd, 0);
                    for i in 0..count {
                        let mut zigzag = widen(simd, codes[i]);
                        if zigzag.simd_eq(WIDE).any_true() {
                            let mut lanes = zigzag.to_array();
                            let in_row = &mut lanes[..LANES.min(nx - i * LANES)];
                            wide_used = add_wide(in_row, &body.wide, wide_used);
                            zigzag = lanes.simd_into(simd);
                        }
                        let mut sum = (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed();
                        if axes.has(0) {
                            sum = running_sum(sum);
                            let total = i32x8::splat(simd, sum[LANES - 1]);
                            sum += left;
                            left += total;
                        }
                        sum += i32x8::load_array_ref(simd, &row[i]) & along_y;
                        sum.store_array(&mut row[i]);
                        sum += i32x8::load_array_ref(simd, &plane[i]) & along_z;
                        sum.store_array(&mut plane[i]);
                        prefetch(cells, i + AHEAD / LANES, 1);
                        let Some(values) = cells.get_mut(i) else {
                            restore_last(body, &plane[i], last);
                            break;
                        };
                        for (value, steps) in values.iter_mut().zip(sum.to_array()) {
                            *value = lattice.restore(steps, range);
                        }
                    }
                    along_y = i32x8::splat(simd, -i32::from(axes.has(1)));
                    cell += nx;
                }
            }
        }
        let all_used = wide_used == body.wide.len();
        all_used.then_some(()).ok_or(Malformed("the wide residuals do not match their codes"))
    }
}

#[inline(always)]
fn widen<S: Simd>(simd: S, codes: [u8; LANES]) -> u32x8<S> {
    let bytes: u8x16<S> = u64x2::load_array(simd, [u64::from_le_bytes(codes), 0]).bitcast();
    let (low, high) = bytes.widen().0.widen();
    low.combine(high)
}

/// Each lane plus all lanes before it.
#[inline(always)]
fn running_sum<S: Simd>(mut lanes: i32x8<S>) -> i32x8<S> {
    // Within each half first, since moving lanes between halves is slow.
    let zero = i32x8::splat(lanes.simd, 0);
    lanes += zero.slide_within_blocks::<3>(lanes);
    lanes += zero.slide_within_blocks::<2>(lanes);
    lanes + i32x4::splat(lanes.simd, 0).combine(i32x4::splat(lanes.simd, lanes[3]))
}

/// Adds to each wide code the rest of its residual, and returns how many have been called for.
#[cold]
#[inline(never)]
fn add_wide(zigzags: &mut [u32], wide: &[u32], mut used: usize) -> usize {
    for zigzag in zigzags {
        let is_wide = u32::from(*zigzag == WIDE);
        *zigzag = zigzag.wrapping_add(is_wide * wide.get(used).copied().unwrap_or(0));
        used += is_wide as usize;
    }
    used
}

#[cold]
#[inline(never)]
fn restore_last<T: Real>(body: &Body, steps: &[i32], out: &mut [T]) {
    for (value, &steps) in out.iter_mut().zip(steps) {
        *value = body.lattice.restore(steps, body.range);
    }
}

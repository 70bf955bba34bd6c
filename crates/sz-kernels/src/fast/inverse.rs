//! The decoder's one pass: running sums of the residuals, and the lattice points they number.

use super::body::{Body, WIDE};
use crate::vector::room;
use amr_core::wire::Malformed;
use amr_core::{IndexBox, Real};
use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x16};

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
    /// Fills `out` from `codes`, which has two vectors to spare.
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
                for y in 0..ny {
                    let along_y = i32x8::splat(simd, -i32::from(y > 0 && axes.has(1)));
                    let plane = &mut plane[y * stride..][..count];
                    let mut left = i32x8::splat(simd, 0);
                    for (i, (above, behind)) in row.iter_mut().zip(plane).enumerate() {
                        let at = cell + i * LANES;
                        let bytes = u8x16::from_slice(simd, &codes[at..at + 2 * LANES]);
                        let (low, high) = bytes.widen().0.widen();
                        let mut zigzag = low.combine(high);
                        if bytes.simd_eq(WIDE as u8).to_bitmask() as u8 != 0 {
                            let mut lanes = zigzag.to_array();
                            let in_row = &mut lanes[..LANES.min(nx - i * LANES)];
                            wide_used = add_wide(in_row, &body.wide, wide_used);
                            zigzag = lanes.simd_into(simd);
                        }
                        let mut sum: i32x8<S> = (zigzag >> 1).bitcast::<i32x8<S>>()
                            ^ -(zigzag & 1).bitcast::<i32x8<S>>();
                        if axes.has(0) {
                            sum += sum.shift_elements_right::<1>(0);
                            sum += sum.shift_elements_right::<2>(0);
                            sum += sum.shift_elements_right::<4>(0);
                            let total = i32x8::splat(simd, sum[LANES - 1]);
                            sum += left;
                            left += total;
                        }
                        sum += i32x8::load_array_ref(simd, above) & along_y;
                        sum.store_array(above);
                        sum += i32x8::load_array_ref(simd, behind) & along_z;
                        sum.store_array(behind);
                        let mut values = [T::default(); LANES];
                        for lane in 0..LANES {
                            values[lane] = lattice.restore(sum[lane], range);
                        }
                        match out[at..].first_chunk_mut() {
                            Some(cells) => *cells = values,
                            None => store_last(values, &mut out[at..]),
                        }
                    }
                    cell += nx;
                }
            }
        }
        let all_used = wide_used == body.wide.len();
        all_used.then_some(()).ok_or(Malformed("the wide residuals do not match their codes"))
    }
}

/// Adds to each wide code the rest of its residual, and returns how many have been called for.
#[cold]
#[inline(never)]
fn add_wide(zigzags: &mut [u32], wide: &[u32], mut used: usize) -> usize {
    for zigzag in zigzags.iter_mut().filter(|zigzag| **zigzag == WIDE) {
        *zigzag = WIDE.wrapping_add(wide.get(used).copied().unwrap_or(0));
        used += 1;
    }
    used
}

#[cold]
#[inline(never)]
fn store_last<T: Copy>(values: [T; LANES], out: &mut [T]) {
    out.copy_from_slice(&values[..out.len()]);
}

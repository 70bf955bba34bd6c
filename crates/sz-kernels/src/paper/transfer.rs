//! Moves blocks between a chunk's boxes, in their own precision, and a predictor's `f64` buffers.

use super::blocks::Block;
use amr_core::{IndexBox, Precision, Real, View};

/// Places in a buffer from one cell to the next along x, y and z.
pub type Strides = [usize; 3];

/// Where an encoder's values come from.
pub trait Load {
    /// Copies `block` into `buffer`, whose first place takes its first cell.
    fn load(&self, block: &Block, buffer: &mut [f64], strides: Strides);
}

/// Where a decoder's values go.
pub trait Store {
    /// Copies `block` from `buffer`, whose first place holds its first cell.
    fn store(&mut self, block: &Block, buffer: &[f64], strides: Strides);
}

impl<T: Real> Load for &[View<'_, T>] {
    fn load(&self, block: &Block, buffer: &mut [f64], [sx, sy, sz]: Strides) {
        let view = self[block.source].part(block.region);
        let [_, ny, nz] = block.region.shape();
        for z in 0..nz {
            for y in 0..ny {
                let line = &mut buffer[y * sy + z * sz..];
                let row = view.row(y, z);
                if sx == 1 {
                    line.iter_mut().zip(row).for_each(|(place, &value)| *place = widen(value));
                } else {
                    row.iter().enumerate().for_each(|(x, &value)| line[x * sx] = widen(value));
                }
            }
        }
    }
}

/// The values of boxes, one box after another.
pub struct Packed<'a, T> {
    boxes: &'a [IndexBox],
    starts: Vec<usize>,
    values: &'a mut [T],
}

impl<'a, T> Packed<'a, T> {
    pub fn new(boxes: &'a [IndexBox], values: &'a mut [T]) -> Self {
        let start = |end: &mut usize, b: &IndexBox| Some(std::mem::replace(end, *end + b.cells()));
        Self { boxes, starts: boxes.iter().scan(0, start).collect(), values }
    }
}

impl<T: Real> Store for Packed<'_, T> {
    fn store(&mut self, block: &Block, buffer: &[f64], [sx, sy, sz]: Strides) {
        let whole = &self.boxes[block.source];
        let first = self.starts[block.source] + whole.offset(block.region.lo);
        let ([width, height, _], [nx, ny, nz]) = (whole.shape(), block.region.shape());
        for z in 0..nz {
            for y in 0..ny {
                let line = &buffer[y * sy + z * sz..];
                let row = &mut self.values[first + (z * height + y) * width..][..nx];
                if sx == 1 {
                    row.iter_mut().zip(line).for_each(|(place, &value)| *place = narrow(value));
                } else {
                    row.iter_mut().enumerate().for_each(|(x, place)| *place = narrow(line[x * sx]));
                }
            }
        }
    }
}

const SIGN_F32: u32 = 1 << 31;
const FRACTION_F32: u32 = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;
const EXTRA_DIGITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;

/// The same value as an `f64`. A NaN is moved by hand, since a conversion may change its bits.
#[inline(always)]
pub fn widen<T: Real>(value: T) -> f64 {
    let wide = value.to_f64();
    if T::PRECISION == Precision::F64 || !wide.is_nan() {
        return wide;
    }
    let bits: u32 = bytemuck::cast(value);
    let sign = u64::from(bits & SIGN_F32) << u32::BITS;
    f64::from_bits(sign | f64::INFINITY.to_bits() | u64::from(bits & FRACTION_F32) << EXTRA_DIGITS)
}

/// The inverse of [`widen`].
#[inline(always)]
pub fn narrow<T: Real>(value: f64) -> T {
    if T::PRECISION == Precision::F64 || !value.is_nan() {
        return T::from_f64(value);
    }
    let bits = value.to_bits();
    let sign = (bits >> u32::BITS) as u32 & SIGN_F32;
    bytemuck::cast(sign | f32::INFINITY.to_bits() | (bits >> EXTRA_DIGITS) as u32 & FRACTION_F32)
}

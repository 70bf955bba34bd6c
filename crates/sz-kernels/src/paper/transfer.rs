//! Moves blocks between a chunk's boxes, in their own precision, and a predictor's `f64` buffers.

use super::blocks::Block;
use super::quantizer::LANES;
use amric_core::{IndexBox, Precision, Real, View};
use std::ops::Range;

/// Places in a buffer from one cell to the next along y and z. Along x they are consecutive.
pub type Strides = [usize; 2];
/// One value for each lane.
pub type Lanes = [f64; LANES];

/// Where an encoder's values come from.
pub trait Load {
    /// Copies `block` into `buffer`, whose first place takes its first cell.
    fn load(&self, block: &Block, buffer: &mut [f64], strides: Strides);
    /// The same for one to four blocks of one shape, each into its lane. Spare lanes repeat the last.
    fn load_lanes(&self, blocks: &[Block], buffer: &mut [Lanes], strides: Strides);
}

/// Where a decoder's values go.
pub trait Store {
    /// Copies `block` from `buffer`, whose first place holds its first cell.
    fn store(&mut self, block: &Block, buffer: &[f64], strides: Strides);
    /// The same for up to four blocks, each from its lane.
    fn store_lanes(&mut self, blocks: &[Block], buffer: &[Lanes], strides: Strides);
}

/// Calls `visit` with the y and z of each of a block's lines along x, and its places in a buffer.
#[inline(always)]
fn each_row(
    block: &Block,
    [row, layer]: Strides,
    mut visit: impl FnMut(usize, usize, Range<usize>),
) {
    let [nx, ny, nz] = block.region.shape();
    for z in 0..nz {
        for y in 0..ny {
            let first = y * row + z * layer;
            visit(y, z, first..first + nx);
        }
    }
}

impl<T: Real> Load for &[View<'_, T>] {
    fn load(&self, block: &Block, buffer: &mut [f64], strides: Strides) {
        let view = self[block.source].part(block.region);
        each_row(block, strides, |y, z, places| {
            for (place, &value) in buffer[places].iter_mut().zip(view.row(y, z)) {
                *place = widen(value);
            }
        });
    }

    fn load_lanes(&self, blocks: &[Block], buffer: &mut [Lanes], strides: Strides) {
        let views: [_; LANES] = std::array::from_fn(|lane| {
            let block = &blocks[lane.min(blocks.len() - 1)];
            self[block.source].part(block.region)
        });
        each_row(&blocks[0], strides, |y, z, places| {
            let line = &mut buffer[places];
            let row = |lane: usize| &views[lane].row(y, z)[..line.len()];
            let (a, b, c, d) = (row(0), row(1), row(2), row(3));
            for x in 0..line.len() {
                line[x] = [widen(a[x]), widen(b[x]), widen(c[x]), widen(d[x])];
            }
        });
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

impl<T: Real> Packed<'_, T> {
    /// Fills `block` with the `value` of each of its places in `buffer`.
    #[inline(always)]
    fn fill<P>(
        &mut self,
        block: &Block,
        buffer: &[P],
        strides: Strides,
        value: impl Fn(&P) -> f64,
    ) {
        let whole = &self.boxes[block.source];
        let first = self.starts[block.source] + whole.offset(block.region.lo);
        let [width, height, _] = whole.shape();
        each_row(block, strides, |y, z, places| {
            let row = &mut self.values[first + (z * height + y) * width..];
            for (cell, place) in row.iter_mut().zip(&buffer[places]) {
                *cell = narrow(value(place));
            }
        });
    }
}

impl<T: Real> Store for Packed<'_, T> {
    fn store(&mut self, block: &Block, buffer: &[f64], strides: Strides) {
        self.fill(block, buffer, strides, |&value| value);
    }

    fn store_lanes(&mut self, blocks: &[Block], buffer: &[Lanes], strides: Strides) {
        for (lane, block) in (0..LANES).zip(blocks) {
            self.fill(block, buffer, strides, |lanes| lanes[lane]);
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

//! Linear regression: the plane through a small block, with quantized coefficients.

use crate::paper::quantizer::{Quantizer, round};
use crate::paper::transfer::Lanes;
use fearless_simd::{f64x4, prelude::*};

/// The value at a small block's centre, then the slopes along x, y and z.
pub const TERMS: usize = 4;
/// The coefficients of one plane for each lane, as whole numbers of quanta.
pub type Coefficients = [Lanes; TERMS];

/// Quanta of the centre's value in one step of the quantizer.
const CENTRE_QUANTA: f64 = 4.0;
/// Quanta of the rise from one face of the small block to the other, in one step.
const RISE_QUANTA: f64 = 2.0;

/// Quanta of each coefficient in one step.
#[inline(always)]
fn quanta([nx, ny, nz]: [f64; 3]) -> [f64; TERMS] {
    [CENTRE_QUANTA, RISE_QUANTA * nx, RISE_QUANTA * ny, RISE_QUANTA * nz]
}

/// The least-squares planes of a small block's `values`. A lane with a NaN or an infinity gets NaN
/// or infinite coefficients.
#[inline(always)]
pub fn fit<S: Simd>(
    simd: S,
    quantizer: &Quantizer,
    shape: [usize; 3],
    values: &[Lanes],
) -> Coefficients {
    // About the centre the four terms are orthogonal, so each is a moment over its own norm.
    let sides = shape.map(|n| n as f64);
    let zero = f64x4::splat(simd, 0.0);
    let mut moments = [zero; TERMS];
    let mut z = first_offset(sides[2]);
    for layer in values.chunks_exact(shape[0] * shape[1]) {
        let (mut layer_sum, mut y) = (zero, first_offset(sides[1]));
        for row in layer.chunks_exact(shape[0]) {
            let (mut sum, mut moment, mut x) = (zero, zero, first_offset(sides[0]));
            for &value in row {
                let value = f64x4::load_array(simd, value) - quantizer.base;
                sum += value;
                moment += value * x;
                x += 1.0;
            }
            moments[1] += moment;
            moments[2] += sum * y;
            layer_sum += sum;
            y += 1.0;
        }
        moments[0] += layer_sum;
        moments[3] += layer_sum * z;
        z += 1.0;
    }
    let quanta = quanta(sides);
    let mut coefficients = [zero.to_array(); TERMS];
    for term in 0..TERMS {
        let variance =
            if term == 0 { 1.0 } else { (sides[term - 1] * sides[term - 1] - 1.0) / 12.0 };
        if variance > 0.0 {
            let scale = quantizer.per_step * quanta[term] / (variance * values.len() as f64);
            coefficients[term] = round(moments[term] * scale).to_array();
        }
    }
    coefficients
}

/// How far the first of this many cells lies from their centre.
#[inline(always)]
fn first_offset(side: f64) -> f64 {
    0.5 * (1.0 - side)
}

/// One plane for each lane, ready to predict with.
pub struct Plane<S: Simd> {
    /// The value at the small block's first cell.
    corner: f64x4<S>,
    slopes: [f64x4<S>; 3],
}

impl<S: Simd> Plane<S> {
    #[inline(always)]
    pub fn new(simd: S, quantizer: &Quantizer, shape: [usize; 3], from: &Coefficients) -> Self {
        let sides = shape.map(|n| n as f64);
        let quanta = quanta(sides);
        let centre = f64x4::load_array(simd, from[0]) * (quantizer.step / quanta[0]);
        let mut plane = Self { corner: centre + quantizer.base, slopes: [centre; 3] };
        for a in 0..3 {
            plane.slopes[a] =
                f64x4::load_array(simd, from[a + 1]) * (quantizer.step / quanta[a + 1]);
            plane.corner += plane.slopes[a] * first_offset(sides[a]);
        }
        plane
    }

    /// The value at a position in the small block.
    #[inline(always)]
    pub fn at(&self, [x, y, z]: [usize; 3]) -> f64x4<S> {
        // A signed 32-bit number becomes a float in one instruction.
        let [x, y, z] = [f64::from(x as i32), f64::from(y as i32), f64::from(z as i32)];
        self.corner + self.slopes[2] * z + self.slopes[1] * y + self.slopes[0] * x
    }
}

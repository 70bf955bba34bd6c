//! Tests of both codecs, and what they share.

mod damage;
mod frozen;
mod prediction;
mod promises;

use super::Paper;
use super::predictor::Predictor;
use crate::contract::{Coder, Context, Tolerance};
use crate::simd::Isa;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Range, Real, View};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Seeded, so that a failure repeats.
fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Up to six boxes of one to three dimensions, which may overlap. In half of the cases they lie on
/// a grid of 4, so that many blocks share a shape.
fn any_boxes() -> impl Strategy<Value = Vec<IndexBox>> {
    let corners =
        prop::collection::vec(([-9i64..9, -9..9, -9..9], [1usize..14, 1..14, 1..14]), 1..7);
    (1usize..=3, prop::sample::select(vec![1, 4]), corners).prop_map(|(dims, grid, corners)| {
        let place = |(lo, shape): ([i64; 3], [usize; 3])| {
            let lo = [0, 1, 2].map(|a| if a < dims { lo[a] * grid as i64 } else { 0 });
            let side = |a: usize| (shape[a] * (4 - dims)).next_multiple_of(grid);
            IndexBox::with_shape(lo, [0, 1, 2].map(|a| if a < dims { side(a) } else { 1 }))
        };
        corners.into_iter().map(place).collect()
    })
}

/// A number in 0..1 that depends erratically on `n`.
fn noise(n: usize) -> f64 {
    let mixed = (n as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as f64 / (1u64 << 53) as f64
}

/// Boxes, their values and a tolerance.
#[derive(Clone, Debug)]
struct Case<T> {
    boxes: Vec<IndexBox>,
    values: Vec<T>,
    tolerance: Tolerance,
    isa: Isa,
}

impl<T: Real> Case<T> {
    /// `value` gets a cell's number in the chunk and its position.
    fn new(boxes: Vec<IndexBox>, bound: f64, value: impl Fn(usize, [f64; 3]) -> T) -> Self {
        let cells = boxes.iter().flat_map(|b| {
            b.rows().flat_map(|[_, y, z]| (b.lo[0]..=b.hi[0]).map(move |x| [x, y, z]))
        });
        let values: Vec<T> =
            cells.enumerate().map(|(n, cell)| value(n, cell.map(|index| index as f64))).collect();
        let finite = values.iter().map(|value| value.to_f64()).filter(|value| value.is_finite());
        let range = finite.map(Range::at).fold(Range::EMPTY, Range::union);
        Self { boxes, values, tolerance: Tolerance { bound, range }, isa: Isa::default() }
    }

    /// The start of every body.
    fn stored_tolerance(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.tolerance.write::<T>(&mut bytes);
        bytes
    }

    /// The body after its tolerance.
    fn encode(&self, codec: &mut impl Coder<Goal = f64>, unit: usize) -> Option<Vec<u8>> {
        self.encode_views(codec, &View::packed(&self.boxes, &self.values), unit)
    }

    fn encode_views(
        &self,
        codec: &mut impl Coder<Goal = f64>,
        views: &[View<'_, T>],
        unit: usize,
    ) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let context = Context { isa: self.isa, unit, cancel_bias: true, coverage: None };
        codec.encode(views, self.tolerance.bound, &context, &mut bytes)?;
        Some(bytes.split_off(self.stored_tolerance().len()))
    }

    fn decode(
        &self,
        codec: &mut impl Coder<Goal = f64>,
        bytes: &[u8],
    ) -> Result<Vec<T>, Malformed> {
        let mut restored = vec![T::default(); self.values.len()];
        let body = [&self.stored_tolerance(), bytes].concat();
        let mut input = Reader::new(&body);
        codec.decode(self.isa, &mut input, &self.boxes, &mut restored)?;
        input.finish().map(|()| restored)
    }

    /// Checks every promise on a round trip, and gives its bytes.
    fn round_trip<P: Predictor>(&self, codec: &mut Paper<P>, unit: usize) -> Vec<u8> {
        let bytes = self.encode(codec, unit).expect("the tolerance is an ordinary one");
        self.judge(&self.decode(codec, &bytes).unwrap());
        bytes
    }

    fn judge(&self, restored: &[T]) {
        let Tolerance { bound, range } = self.tolerance;
        for (a, b) in self.values.iter().zip(restored) {
            let (original, restored) = (a.to_f64(), b.to_f64());
            if original.is_finite() {
                assert!((original - restored).abs() <= bound, "{original} became {restored}");
                assert!((range.min..=range.max).contains(&restored), "{restored} is out of range");
            } else {
                assert_eq!(bytemuck::bytes_of(a), bytemuck::bytes_of(b));
            }
        }
    }
}

/// A wave with a flat floor, a ramp, some noise, and now and then a spike.
fn mixed(n: usize, [x, y, z]: [f64; 3]) -> f64 {
    let wave = ((x * 0.3).sin() * (y * 0.2 + z * 0.1).cos()).max(0.0);
    let ramp = if x > 0.0 { 0.05 * x + 0.01 * noise(n) } else { 0.0 };
    wave + ramp + if n % 97 == 1 { 50.0 } else { 0.0 }
}

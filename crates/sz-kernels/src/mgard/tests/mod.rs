//! The codec's promises, through its trait. Every round trip runs on all instruction sets.

mod damage;
mod projection;
mod promises;

use super::{Goal, Mgard};
use crate::contract::{Coder, Context, Encoded};
use crate::dice::Dice;
use crate::layout::Layout;
use crate::simd::Isa;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};

/// A chunk's boxes and values.
struct Field<T> {
    layout: Layout,
    values: Vec<T>,
}

/// A body, and what it decodes to.
struct Coded<T> {
    body: Vec<u8>,
    encoded: Encoded,
    restored: Vec<T>,
}

impl<T: Real> Field<T> {
    fn new(layout: Layout, mut value: impl FnMut([f64; 3]) -> f64) -> Self {
        let mut values = Vec::new();
        for region in layout.boxes() {
            for [_, y, z] in region.rows() {
                let row = (region.lo[0]..=region.hi[0]).map(|x| [x, y, z].map(|at| at as f64));
                values.extend(row.map(|at| T::from_f64(value(at))));
            }
        }
        Self { layout, values }
    }

    fn decode(&self, codec: &mut Mgard, isa: Isa, body: &[u8]) -> Result<Vec<T>, Malformed> {
        let (mut input, mut restored) = (Reader::new(body), vec![T::default(); self.values.len()]);
        codec.decode(isa, &mut input, self.layout.boxes(), &mut restored)?;
        input.finish().map(|()| restored)
    }

    /// Codes the field with buffers that other fields have used, and then with fresh ones on each
    /// other instruction set, which must all agree.
    fn code(&self, used: &mut Mgard, goal: Goal) -> Option<Coded<T>> {
        let on = |codec: &mut Mgard, isa| {
            let coverage = Some(&self.layout).filter(|layout| layout.is_partly_covered());
            let context = Context { isa, unit: 8, cancel_bias: false, coverage };
            let (views, mut body) = (View::packed(self.layout.boxes(), &self.values), Vec::new());
            let encoded = codec.encode(&views, goal, &context, &mut body)?;
            let restored = self.decode(codec, isa, &body).unwrap();
            Some(Coded { body, encoded, restored })
        };
        let coded = on(used, Isa::default())?;
        for isa in Isa::available().into_iter().skip(1) {
            let other = on(&mut Mgard::default(), isa).unwrap();
            assert!(other.body == coded.body && bits(&other.restored) == bits(&coded.restored));
        }
        Some(coded)
    }
}

fn bits<T: Real>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

fn plain(boxes: &[IndexBox]) -> Layout {
    Layout::new(boxes.to_vec()).unwrap()
}

/// Smooth, with a kink, and between -2 and 3. It needs no function of the platform's.
fn hills([x, y, z]: [f64; 3]) -> f64 {
    let wave = |at: f64| {
        let phase = at.rem_euclid(2.0) - 1.0;
        4.0 * phase * (1.0 - phase.abs())
    };
    wave(x / 19.0 + z / 41.0) + wave(y / 13.0 + 0.3) * wave(z / 17.0 + 0.4) + wave(x / 50.0).abs()
}

/// A few boxes along any of the axes, which may touch, overlap or lie far apart, and be partly covered.
fn random_layout(dice: &mut Dice) -> Layout {
    let axes = 1 + dice.below(7);
    let longest = [0, 600, 45, 18][axes.count_ones() as usize];
    let spread = [0, 0, 3, 1 << 20][dice.below(4)];
    let (mut boxes, mut covered, mut next) = (Vec::new(), Vec::new(), [-5, 3, 0]);
    for _ in 0..1 + dice.below(4) {
        let sides =
            [0, 1, 2].map(|axis| if axes >> axis & 1 == 1 { 3 + dice.below(longest) } else { 1 });
        let region = IndexBox::with_shape(next, sides);
        let half = IndexBox::with_shape(next, sides.map(|side| side.div_ceil(2)));
        covered.push(if dice.below(2) == 0 { vec![half] } else { Vec::new() });
        boxes.push(region);
        let axis = (0..3).cycle().skip(dice.below(3)).find(|&axis| sides[axis] > 1).unwrap();
        next[axis] += (sides[axis] + dice.below(spread + 1)) as i64 - i64::from(dice.below(8) == 0);
    }
    Layout::with_covered(boxes, covered).unwrap()
}

//! The bound, the range, special values, and bytes that depend on the input alone.

use super::{Case, any_boxes, cases, mixed, noise};
use crate::contract::Coder;
use crate::paper::interp::Interpolation;
use crate::paper::lr::LorenzoRegression;
use crate::paper::predictor::Predictor;
use crate::paper::{Paper, SzInterp, SzLr};
use crate::simd::Isa;
use amric_core::{IndexBox, Real, View};
use proptest::prelude::*;

fn both_keep_promises<T: Real>(case: &Case<T>, unit: usize) {
    case.round_trip(&mut SzLr::default(), unit);
    case.round_trip(&mut SzInterp::default(), unit);
}

fn cube(side: usize) -> Vec<IndexBox> {
    vec![IndexBox::with_shape([0; 3], [side; 3])]
}

/// Also shows that buffers left from other boxes change nothing.
fn instruction_sets_agree<P: Predictor + Default, T: Real>(case: &Case<T>, unit: usize) {
    let bytes = case.round_trip(&mut Paper::<P>::default(), unit);
    let values = case.decode(&mut Paper::<P>::default(), &bytes).unwrap();
    let other = Case::new(cube(12), 1e-6, |n, _| if n == 7 { f64::NAN } else { noise(n) });
    for isa in Isa::available() {
        let (mut codec, case) = (Paper::<P>::default(), Case { isa, ..case.clone() });
        other.round_trip(&mut codec, 4);
        assert_eq!(case.encode(&mut codec, unit).unwrap(), bytes, "{isa:?}");
        let restored = case.decode(&mut codec, &bytes).unwrap();
        assert_eq!(bytemuck::cast_slice::<T, u8>(&restored), bytemuck::cast_slice(&values));
    }
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn any_boxes_keep_the_bound(
        boxes in any_boxes(),
        unit in prop::sample::select(vec![0, 1, 2, 4, 5, 8, 16, 64, 1000]),
        digits in -3i32..18,
        offset in prop::sample::select(vec![0.0, -0.5, 1e4, -1e4]),
    ) {
        let value = |n, cell| mixed(n, cell) + offset;
        let bound = 10f64.powi(-digits);
        let double = Case::new(boxes.clone(), bound, value);
        let single = Case::new(boxes, bound, |n, cell| value(n, cell) as f32);
        prop_assume!(single.tolerance.range.span() > 0.0);
        both_keep_promises(&double, unit);
        both_keep_promises(&single, unit);
    }

    #[test]
    fn bytes_are_the_same_on_every_instruction_set(boxes in any_boxes(), sign in any::<bool>()) {
        let value = |n, cell| match (n % 61, sign) {
            (30, _) => f64::NAN,
            (_, true) => -mixed(n, cell),
            (_, false) => mixed(n, cell),
        };
        let double = Case::new(boxes.clone(), 1e-2, value);
        let single = Case::new(boxes, 1e-4, |n, cell| value(n, cell) as f32);
        prop_assume!(single.tolerance.range.span() > 0.0);
        instruction_sets_agree::<LorenzoRegression, _>(&double, 8);
        instruction_sets_agree::<LorenzoRegression, _>(&single, 4);
        instruction_sets_agree::<Interpolation, _>(&double, 8);
        instruction_sets_agree::<Interpolation, _>(&single, 4);
    }
}

#[test]
fn special_values_keep_their_bits() {
    let singles = [0x7f80_0001, 0xffc1_2345, 0xff80_0000, 0x7f80_0000].map(f32::from_bits);
    let doubles = [0x7ff0 << 48 | 1, u64::MAX, 0xfff0 << 48, 0x7ff0 << 48].map(f64::from_bits);
    let boxes = [cube(9), cube(4)].concat();
    // The first cell, scattered ones, and the whole second box.
    let special = |n: usize| n.is_multiple_of(13) || n >= 9 * 9 * 9;
    let single = |n, cell| if special(n) { singles[n % 4] } else { mixed(n, cell) as f32 };
    let double = |n, cell| if special(n) { doubles[n % 4] } else { mixed(n, cell) };
    both_keep_promises(&Case::new(boxes.clone(), 1e-3, single), 4);
    both_keep_promises(&Case::new(boxes, 1e-3, double), 8);
}

#[test]
fn a_nan_costs_its_neighbours_nothing() {
    fn extra_bytes<P: Predictor + Default>() -> usize {
        let size = |hole: usize| {
            let value = |n, [x, y, z]: [f64; 3]| if n == hole { f64::NAN } else { x + y + z };
            Case::new(cube(32), 1e-3, value).round_trip(&mut Paper::<P>::default(), 32).len()
        };
        size(8 + 8 * 32 + 8 * 32 * 32).saturating_sub(size(usize::MAX))
    }
    // Had it spread, seven neighbours or more would take eight bytes each.
    assert!(extra_bytes::<LorenzoRegression>() < 48);
    assert!(extra_bytes::<Interpolation>() < 48);
}

#[test]
fn extreme_values_and_bounds_are_kept_or_declined() {
    let spread = |scale: f64, bound| Case::new(cube(6), bound, |n, _| (noise(n) - 0.5) * scale);
    for (scale, bound) in [(1e279, 1e-279), (1e279, 1e270), (1.0, f64::MAX), (1e-270, 1e-275)] {
        both_keep_promises(&spread(scale, bound), 4);
    }
    let singles = [f32::MAX, f32::MIN, 1e-45, -0.0, 1.0];
    for bound in [1e-50, 1e-45, 1.0, 1e36] {
        both_keep_promises(&Case::new(cube(6), bound, |n, _| singles[n % 5]), 4);
    }
    for (scale, bound) in [(f64::MAX, 1e300), (1.0, 5e-324), (1e-310, 1.0)] {
        assert_eq!(spread(scale, bound).encode(&mut SzLr::default(), 4), None);
        assert_eq!(spread(scale, bound).encode(&mut SzInterp::default(), 4), None);
    }
}

#[test]
fn strided_views_give_the_bytes_of_dense_ones() {
    fn check(codec: &mut impl Coder<Goal = f64>) {
        let value = |_, cell| mixed(0, cell).sqrt();
        let inner = IndexBox::new([2, 1, 3], [10, 9, 8]);
        let (whole, part) = (Case::new(cube(12), 1e-3, value), Case::new(vec![inner], 1e-3, value));
        let view = View::dense(whole.boxes[0], &whole.values).part(inner);
        let bytes = part.encode_views(codec, &[view], 4).unwrap();
        assert_eq!(Some(bytes), part.encode(codec, 4));
    }
    check(&mut SzLr::default());
    check(&mut SzInterp::default());
}

//! Mixed bounds hold strictly, and cost no more than their parts need.

use crate::support::*;
use amric_core::{Real, View};
use amric_kernels::{Bound, Encoder, Error, Mixed, Preset, Settings};
use proptest::prelude::*;

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn they_hold_at_any_scale(
        layout in any_layout(),
        scale in prop::sample::select(vec![1e-310, 1e-300, 1e-40, 1e-6, 1.0, 1e30, 1e300]),
        relative in prop::sample::select(vec![1e-13, 1e-6, 1e-3, 0.1, 0.9, 1.0, 50.0]),
        knee in -9.0..3.0f64,
    ) {
        fn test<T: Real>(layout: &amric_kernels::Layout, scale: f64, bounds: &[Bound]) {
            let value = |i: usize, wave: f64| scale * wave.signum() * (8.0 * noise(i)).exp2();
            let mut values: Vec<T> = field(layout, value);
            values.iter_mut().zip(mixed(layout)).step_by(7).for_each(|(value, odd)| *value = odd);
            all_settings(bounds).for_each(|settings| drop(round_trip(layout, &values, &settings)));
        }
        let distance = scale * 10f64.powf(knee);
        let all = Bound::Mixed(Mixed { relative, floor: distance, ceiling: 30.0 * distance });
        both_precisions!(test, &layout, scale, &[both(distance, relative), floored(relative, distance), all]);
    }
}

#[test]
fn they_are_used_in_full_on_both_sides_of_each_knee() {
    fn test<T: Real>(relative: f64) {
        let layout = layout_of(&[[64, 32, 16]]);
        let values: Vec<T> = field(&layout, |i, _| (6.0 * noise(i)).exp2());
        for bound in [both(relative, relative), floored(relative, relative)] {
            let trip = round_trip(&layout, &values, &Settings::new(bound, Preset::Fast));
            for magnitudes in [0.05..0.5, 2.0..20.0] {
                let pairs =
                    values.iter().zip(&trip.restored).map(|(a, b)| (a.to_f64(), b.to_f64()));
                let used = pairs
                    .filter(|(a, _)| magnitudes.contains(a))
                    .map(|(a, b)| (a - b).abs() / bound.pointwise().unwrap().at(a));
                assert!(used.fold(0.0, f64::max) > 0.94, "{bound:?} in {magnitudes:?}");
            }
        }
    }
    both_precisions!(test, 0.1);
    both_precisions!(test, 1e-3);
}

#[test]
fn a_floor_makes_noise_around_zero_cheap() {
    let layout = layout_of(&[[32, 32, 16]]);
    let values: Vec<f64> = field(&layout, |i, wave| wave.max(0.0) + 1e-9 * noise(i));
    let size =
        |bound| round_trip(&layout, &values, &Settings::new(bound, Preset::Balanced)).chunk.len();
    assert!(4 * size(floored(1e-2, 1e-4)) < size(Bound::PwRel(1e-2)));
}

#[test]
fn a_sentinel_leaves_the_ceiling_to_the_other_values() {
    fn test<T: Real>() {
        let mut values: Vec<T> = field(&ragged(), |_, wave| 2.0 + wave);
        let settings = Settings::new(both(1e-2, 1e-1), Preset::Balanced);
        let plain = round_trip(&ragged(), &values, &settings).chunk.len();
        values[77] = T::from_f64(1e30);
        assert!(round_trip(&ragged(), &values, &settings).chunk.len() < plain + plain / 2);
    }
    both_precisions!(test);
}

#[test]
fn a_part_that_cannot_matter_changes_no_byte() {
    let values: Vec<f64> = mixed(&ragged());
    let chunk = |bound| round_trip(&ragged(), &values, &Settings::new(bound, Preset::Fast)).chunk;
    assert!(chunk(floored(0.01, 0.0)) == chunk(Bound::PwRel(0.01)));
    assert!(chunk(floored(0.0, 0.01)) == chunk(Bound::Abs(0.01)));
    assert!(chunk(both(0.0, 0.01)) == chunk(Bound::Lossless));
    assert!(chunk(both(0.01, 0.0)) == chunk(Bound::Lossless));
}

#[test]
fn a_negative_part_is_refused() {
    let (layout, values) = (ragged(), mixed::<f32>(&ragged()));
    for bound in [both(-1.0, 0.1), both(1.0, f64::NAN), floored(0.1, -1.0)] {
        let (views, settings) =
            (View::packed(layout.boxes(), &values), Settings::new(bound, Preset::Fast));
        let result = Encoder::default().encode(&layout, &views, &settings, &mut Vec::new());
        assert!(matches!(result, Err(Error::Usage(_))), "{bound:?}");
    }
}

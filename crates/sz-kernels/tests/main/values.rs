//! Values that have broken other compressors.

use crate::support::*;
use amric_core::{Precision, Real};
use amric_kernels::{Bound, Codec, Layout, Preset, Settings};

const BOUNDS: [Bound; 4] = [Bound::Abs(1e-3), Bound::PwRel(1e-3), Bound::Lossless, Bound::Abs(0.0)];

/// The unit in the last place of 1, the least subnormal, and the largest number.
fn limits<T: Real>() -> (f64, f64, f64) {
    match T::PRECISION {
        Precision::F32 => (f32::EPSILON.into(), f32::from_bits(1).into(), f32::MAX.into()),
        Precision::F64 => (f64::EPSILON, f64::from_bits(1), f64::MAX),
    }
}

fn holds<T: Real>(values: &[T], bounds: &[Bound]) {
    for settings in all_settings(bounds) {
        round_trip(&ragged(), values, &settings);
    }
}

#[test]
fn bounds_around_the_last_place() {
    fn test<T: Real>() {
        let (ulp, ..) = limits::<T>();
        for spread in [0.4, 300.0 * ulp] {
            let values: Vec<T> = field(&ragged(), |_, wave| 1.0 + spread * wave);
            for ulps in [0.01, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.7, 9.0, 4e4] {
                holds(&values, &[Bound::Abs(ulps * ulp), Bound::PwRel(ulps * ulp)]);
            }
        }
    }
    both_precisions!(test);
}

#[test]
fn nan_of_any_pattern_and_infinities() {
    fn test<T: Real>() {
        let infinity = bytemuck::pod_collect_to_vec::<T, u64>(&[T::from_f64(f64::INFINITY)])[0];
        let special = |i| from_bits::<T>(infinity | if i % 5 == 0 { 0 } else { scramble(i) });
        let (first_box, all) = (ragged().boxes()[0].cells(), ragged().values());
        for (solid, every) in [(0, 37), (first_box, 1000), (all - 1, 1), (all, 1)] {
            let mut values: Vec<T> = field(&ragged(), |_, wave| wave);
            (0..solid).chain((0..all - 1).step_by(every)).for_each(|i| values[i] = special(i));
            holds(&values, &BOUNDS);
        }
    }
    both_precisions!(test);
}

#[test]
fn constant_fields_are_exact_in_a_few_bytes() {
    fn test<T: Real>() {
        let layout = layout_of(&[[32; 3]]);
        for value in [0.0, -0.0, 0.1, -1e30, f64::NAN, f64::INFINITY] {
            for settings in all_settings(&BOUNDS) {
                let trip = round_trip(&layout, &[T::from_f64(value); 1 << 15], &settings);
                assert!(trip.summary.exact && trip.chunk.len() <= 24);
                assert_eq!(trip.summary.codec, Codec::Constant);
            }
        }
        for value in [0.1, -0.0] {
            let values: Vec<T> = field(&ragged(), |i, _| if i == 9 { f64::NAN } else { value });
            for settings in all_settings(&BOUNDS) {
                assert!(round_trip(&ragged(), &values, &settings).summary.exact);
            }
        }
    }
    both_precisions!(test);
}

#[test]
fn negative_zero_subnormals_and_the_largest_numbers() {
    fn test<T: Real>() {
        let (ulp, least, most) = limits::<T>();
        let edges = [-0.0, 0.0, least, -least, least / ulp, most, -most, most * (1.0 - ulp)];
        let fields: [Vec<T>; 4] = [
            field(&ragged(), |i, _| edges[scramble(i) as usize % edges.len()]),
            field(&ragged(), |_, wave| least * (900.0 * wave)),
            field(&ragged(), |_, wave| least / ulp * (1.0 + wave)),
            field(&ragged(), |_, wave| most * (1.5 * wave).clamp(-1.0, 1.0)),
        ];
        let absolute = [least, 7.0 * least, 1.0, 1e-3 * most, 0.6 * most, f64::MAX, f64::INFINITY];
        for values in &fields {
            holds(values, &absolute.map(Bound::Abs));
            holds(values, &[1e-3, 0.5, 1.0, 30.0, f64::INFINITY].map(Bound::PwRel));
            holds(values, &[Bound::Lossless]);
        }
    }
    both_precisions!(test);
}

#[test]
fn values_that_dwarf_the_bound() {
    fn test<T: Real>() {
        for log in [15, 30, 31, 32, 33, 47, 48, 51, 52, 53, 54, 63, 64, 100] {
            let large = 2f64.powi(log);
            holds::<T>(&field(&ragged(), |_, wave| large * wave), &[Bound::Abs(0.5)]);
            holds::<T>(&field(&ragged(), |_, wave| large + 20.0 * wave), &[Bound::Abs(0.5)]);
            let jumps = |i: usize, wave: f64| {
                if i % 50 < 2 { large * noise(i).signum() + wave * 4.0 } else { wave }
            };
            holds::<T>(&field(&ragged(), jumps), &[Bound::Abs(0.5)]);
        }
    }
    both_precisions!(test);
}

#[test]
fn a_hundred_decades_with_zeros_and_both_signs() {
    fn test<T: Real>() {
        let decades = if T::PRECISION == Precision::F32 { 37.0 } else { 55.0 };
        let values: Vec<T> = field(&ragged(), |i, wave| match i / 9 % 7 {
            0 => 0.0f64.copysign(noise(i)),
            kind => 10f64.powf(decades * wave).copysign(kind as f64 - 3.5),
        });
        holds(&values, &[1e-12, 1e-9, 1e-6, 1e-4, 1e-2, 0.9, 5.0].map(Bound::PwRel));
        for settings in all_settings(&[Bound::PwRel(0.1)]) {
            assert!(round_trip(&ragged(), &values, &settings).header.logarithmic);
        }
    }
    both_precisions!(test);
}

#[test]
fn a_sentinel_costs_only_its_own_cells() {
    let layout = layout_of(&[[32; 3]]);
    let values: Vec<f64> = field(&layout, |i, wave| if i % 4096 < 64 { 1e40 } else { wave });
    for settings in all_settings(&[Bound::Abs(1e-3), Bound::Abs(1e37), Bound::PwRel(1e-2)]) {
        assert!(round_trip(&layout, &values, &settings).chunk.len() < values.len(), "{settings:?}");
    }
}

#[test]
fn tiny_and_odd_boxes() {
    fn test<T: Real>() {
        let sides = [1, 2, 3, 5, 7];
        let shapes =
            sides.iter().flat_map(|&x| sides.iter().flat_map(move |&y| sides.map(|z| [x, y, z])));
        let shapes: Vec<_> = shapes.collect();
        let mut layouts: Vec<Layout> = shapes.iter().map(|&shape| layout_of(&[shape])).collect();
        layouts.extend((0..=8).map(|count| layout_of(&vec![[1; 3]; count])));
        layouts.push(layout_of(&shapes));
        for layout in &layouts {
            let values: Vec<T> = field(layout, |_, wave| wave);
            for settings in all_settings(&[Bound::Abs(1e-2), Bound::PwRel(1e-2), Bound::Lossless]) {
                round_trip(layout, &values, &settings);
            }
        }
    }
    both_precisions!(test);
}

#[test]
fn masks_and_counts_are_exact_on_request() {
    fn test<T: Real>() {
        let counts = |odd: f64| -> Vec<T> {
            field(&ragged(), |i, wave| if i == 1400 { odd } else { (40.0 * wave.abs()).floor() })
        };
        for plain in all_settings(&[Bound::Abs(3.0), Bound::PwRel(0.2)]) {
            let settings = Settings { exact_counts: true, ..plain };
            let is_exact =
                |odd, settings| round_trip(&ragged(), &counts(odd), settings).summary.exact;
            for odd in [1.0, -1.0, 65535.0, f64::NAN, -0.0] {
                assert!(is_exact(odd, &settings) && !is_exact(odd, &plain), "{odd} {plain:?}");
            }
            assert!(!is_exact(0.5, &settings) && !is_exact(65536.0, &settings));
        }
    }
    both_precisions!(test);
}

#[test]
fn fast_keeps_the_sum_of_a_heavy_tail_over_uncovered_cells() {
    fn test<T: Real>(sign: f64) {
        let layout = partly_covered();
        // The first cells are covered, and would pull the sum the other way.
        let tail =
            |i: usize, _| sign * if i % 128 < 8 { 0.9 } else { (7.0 * noise(i) - 6.0).exp() };
        let values: Vec<T> = field(&layout, tail);
        let drift = |rewritable| {
            let settings = Settings { rewritable, ..Settings::new(Bound::Abs(1.0), Preset::Fast) };
            let sum =
                |all: &[T]| split_covered(&layout, all).0.iter().map(|v| v.to_f64()).sum::<f64>();
            (sum(&round_trip(&layout, &values, &settings).restored) / sum(&values) - 1.0).abs()
        };
        assert!(drift(false) < 1e-4 && drift(true) > 0.05, "{} {}", drift(false), drift(true));
    }
    both_precisions!(test, 1.0);
    both_precisions!(test, -1.0);
}

#[test]
fn a_vacuum_is_not_filled_to_cancel_the_error_of_other_cells() {
    let values: Vec<f64> = field(&ragged(), |i, _| [0.0, 0.0, 2.9, 6.0][i / 100 % 4]);
    let trip = round_trip(&ragged(), &values, &Settings::new(Bound::Abs(1.0), Preset::Fast));
    assert!(!trip.summary.exact);
    assert!(values.iter().zip(trip.restored).all(|(&a, b)| (a == 0.0) == (b == 0.0)));
}

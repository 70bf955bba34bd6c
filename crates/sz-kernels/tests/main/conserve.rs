//! A chunk keeps its sum when asked to, with its bound and range, for few more bytes.

use crate::support::*;
use amric_core::{IndexBox, Point, Real, View};
use amric_kernels::{Bound, Covered, Encoder, Error, Layout, Preset, Settings};
use proptest::prelude::*;

/// A heavy tail, a wave with noise, a packet in a vacuum, and a plateau narrower than the bounds.
const FIELDS: [fn(usize, f64) -> f64; 4] = [
    |i, wave| (3.0 * wave + 3.0 * noise(i) - 4.0).exp(),
    |i, wave| wave + 0.05 * noise(i),
    |_, wave| (wave - 0.3).max(0.0).powi(3),
    |i, wave| -1.0 - 1e-3 * (wave + noise(i)),
];

fn bounds() -> [Bound; 4] {
    [Bound::Abs(0.01), Bound::PwRel(0.05), both(0.01, 0.1), floored(0.05, 0.003)]
}

fn conserving(settings: Settings, share: f64) -> Settings {
    Settings { conserve: Some(share), ..settings }
}

/// Checks a round trip, and the sums of its summary against sums of its own.
fn check<T: Real>(
    layout: &Layout,
    weight: impl Fn(Point) -> f64,
    values: &[T],
    settings: &Settings,
) -> Trip<T> {
    let trip = round_trip(layout, values, settings);
    let weights: Vec<f64> = cells(layout).map(weight).collect();
    let sum = |values: &[T], term: fn(f64) -> f64| -> f64 {
        let terms =
            values.iter().zip(&weights).map(|(value, weight)| term(value.to_f64()) * weight);
        let uncovered = split_covered(layout, &terms.collect::<Vec<f64>>()).0;
        uncovered.into_iter().filter(|term| term.is_finite()).sum()
    };
    let (original, restored) = (sum(values, |v| v), sum(&trip.restored, |v| v));
    let magnitude = sum(values, f64::abs);
    let allowed = settings.conserve.unwrap() * magnitude;
    assert!(
        (original - restored).abs() <= allowed,
        "{original} became {restored} under {settings:?}"
    );
    let told = trip.summary.sums.unwrap();
    for (told, found) in
        [(told.original, original), (told.restored, restored), (told.magnitude, magnitude)]
    {
        assert!((told - found).abs() <= 1e-10 * magnitude, "{told} for {found} under {settings:?}");
    }
    trip
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn any_chunk_keeps_its_sum(layout in any_layout(), kind in 0..FIELDS.len(), digits in 3..11i32) {
        fn test<T: Real>(layout: &Layout, kind: usize, share: f64) {
            let mut values: Vec<T> = field(layout, FIELDS[kind]);
            values.iter_mut().skip(40).step_by(90).for_each(|value| *value = T::from_f64(f64::NAN));
            for settings in all_settings(&bounds()) {
                check(layout, |_| 1.0, &values, &conserving(settings, share));
            }
        }
        both_precisions!(test, &layout, kind, 10f64.powi(-digits));
    }
}

#[test]
fn only_uncovered_cells_count_and_each_by_its_weight() {
    fn test<T: Real>(covered: Covered) {
        // Rings around the axis x = -8, with ghost cells at y = 0.
        let factor = |axis: usize, index: i64| match axis {
            0 => index as f64 + 8.5,
            1 => f64::from(index > 0),
            _ => 1.0,
        };
        let layout = partly_covered().with_weights(|_, axis, index| factor(axis, index)).unwrap();
        let weight = |cell: Point| (0..3).map(|axis| factor(axis, cell[axis])).product::<f64>();
        let bounds = bounds();
        let cases = FIELDS.iter().flat_map(|value| all_settings(&bounds).map(move |s| (value, s)));
        for (value, settings) in cases {
            let settings = Settings { covered, ..conserving(settings, 1e-6) };
            let values: Vec<T> = field(&layout, value);
            let trip = check(&layout, weight, &values, &settings);
            assert!(trip.chunk.len() < size_of_val(&values[..]) / 3, "{settings:?}");
        }
    }
    both_precisions!(test, Covered::Keep);
    both_precisions!(test, Covered::Drop);
}

#[test]
fn it_costs_under_two_percent() {
    let layout = layout_of(&[[48, 40, 32]]);
    for preset in [Preset::Balanced, Preset::Fast] {
        for bound in bounds() {
            let (mut plain, mut conserved) = (0, 0);
            for value in FIELDS {
                let (values, settings) =
                    (field::<f64>(&layout, value), Settings::new(bound, preset));
                plain += encode(&layout, &values, &settings).0.len();
                conserved +=
                    check(&layout, |_| 1.0, &values, &conserving(settings, 1e-6)).chunk.len();
            }
            assert!(
                plain < conserved && conserved < plain + plain / 50,
                "{plain} to {conserved}, {bound:?}"
            );
        }
    }
}

#[test]
fn errors_that_every_row_repeats_cost_little_too() {
    let layout = layout_of(&[[32, 32, 32]]);
    for bound in bounds() {
        let values: Vec<f64> = field(&layout, |i, _| 2.0 + noise(i % 32));
        let settings = Settings::new(bound, Preset::Fast);
        let plain = encode(&layout, &values, &settings).0.len();
        let conserved = check(&layout, |_| 1.0, &values, &conserving(settings, 1e-7)).chunk.len();
        assert!(conserved < plain + 40, "{plain} to {conserved}, {bound:?}");
    }
}

#[test]
fn a_vacuum_stays_empty() {
    let layout = layout_of(&[[64, 32, 16], [64, 32, 16]]);
    let half = layout.values() / 2;
    let values: Vec<f64> =
        field(&layout, |i, wave| if i < half { FIELDS[1](i, wave) } else { 0.0 });
    let settings = conserving(Settings::new(Bound::Abs(0.1), Preset::Fast), 1e-9);
    let trip = check(&layout, |_| 1.0, &values, &settings);
    assert!(trip.header.shifted && trip.restored[half..].iter().all(|&value| value == 0.0));
}

#[test]
fn a_flame_under_a_finer_level_leaves_a_tiny_sum_that_costs_little() {
    let all = IndexBox::with_shape([0; 3], [128, 128, 1]);
    let finer = IndexBox::with_shape([0, 40, 0], [128, 48, 1]);
    let layout = Layout::with_covered(vec![all], vec![vec![finer]]).unwrap();
    let flame = |[x, y, _]: Point| {
        let across = (y as f64 - 64.0 + 4.0 * (x as f64 / 9.0).sin()) / 2.5;
        (-across * across).exp()
    };
    let values: Vec<f64> = cells(&layout).map(flame).collect();
    for settings in all_settings(&[Bound::Abs(1e-3)]) {
        let trip = check(&layout, |_| 1.0, &values, &conserving(settings, 1e-6));
        assert!(trip.chunk.len() < size_of_val(&values[..]) / 16, "{settings:?}");
    }
}

#[test]
fn a_sum_that_rounding_would_spoil_is_stored_exactly() {
    let settings = conserving(Settings::new(Bound::Abs(0.01), Preset::Balanced), 1e-30);
    let values: Vec<f32> = field(&ragged(), FIELDS[0]);
    assert!(check(&ragged(), |_| 1.0, &values, &settings).summary.exact);
    let huge: Vec<f64> = field(&ragged(), |i, _| f64::MAX * noise(i));
    let settings = conserving(Settings::new(Bound::PwRel(0.01), Preset::Fast), 1e-6);
    assert!(round_trip(&ragged(), &huge, &settings).summary.exact);
}

#[test]
fn exact_and_wholly_covered_chunks_have_sums_too() {
    let settings = |bound| conserving(Settings::new(bound, Preset::Fast), 1e-6);
    let region = IndexBox::with_shape([0; 3], [8; 3]);
    let covered = Layout::with_covered(vec![region], vec![vec![region]]).unwrap();
    check::<f64>(&ragged(), |_| 1.0, &field(&ragged(), |_, _| 2.5), &settings(Bound::Abs(1.0)));
    check::<f32>(&ragged(), |_| 1.0, &mixed(&ragged()), &settings(Bound::Lossless));
    for choice in [Covered::Keep, Covered::Drop] {
        let settings = Settings { covered: choice, ..settings(Bound::Abs(0.01)) };
        assert!(!check::<f64>(&covered, |_| 1.0, &mixed(&covered), &settings).header.shifted);
    }
}

#[test]
fn senseless_requests_are_refused() {
    let (layout, values) = (ragged(), mixed::<f32>(&ragged()));
    let plain = Settings::new(Bound::Abs(0.1), Preset::Fast);
    let rewritable = Settings { rewritable: true, ..conserving(plain, 1e-6) };
    let rate = Settings { bound: Bound::Rate(4.0), ..conserving(plain, 1e-6) };
    for settings in [rate, conserving(plain, 0.0), conserving(plain, f64::NAN), rewritable] {
        let views = View::packed(layout.boxes(), &values);
        let result = Encoder::default().encode(&layout, &views, &settings, &mut Vec::new());
        assert!(matches!(result, Err(Error::Usage(_))), "{settings:?}");
    }
    for weight in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(ragged().with_weights(|_, _, _| weight), Err(Error::Usage(_))));
    }
}

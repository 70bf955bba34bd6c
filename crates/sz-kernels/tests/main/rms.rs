//! A limit on the mean squared error holds for the uncovered cells, and for the covered ones.

use crate::support::*;
use amric_core::{Real, View};
use amric_kernels::rms::{Limit, Steps};
use amric_kernels::{Bound, Codec, Covered, Encoder, Error, Layout, Preset, Settings};

pub fn within(rms: f64) -> Settings {
    Settings::new(Bound::Rms(Limit { rms, steps: None }), Preset::Balanced)
}

/// The root of the mean squared error, and the largest error, of the finite values.
fn errors<T: Real>(original: &[T], restored: &[T]) -> (f64, f64) {
    let pairs = original.iter().zip(restored).filter(|(a, _)| a.to_f64().is_finite());
    let errors: Vec<f64> = pairs.map(|(a, b)| (a.to_f64() - b.to_f64()).abs()).collect();
    let squares: f64 = errors.iter().map(|error| error * error).sum();
    ((squares / errors.len().max(1) as f64).sqrt(), errors.into_iter().fold(0.0, f64::max))
}

fn check<T: Real>(layout: &Layout, values: &[T], rms: f64, covered: Covered) -> Trip<T> {
    let trip = round_trip(layout, values, &Settings { covered, ..within(rms) });
    let [(uncovered, hidden), (restored, restored_hidden)] =
        [values, &trip.restored].map(|v| split_covered(layout, v));
    let (found, mut largest) = errors(&uncovered, &restored);
    assert!(found <= rms, "{found} for {rms}");
    if !trip.summary.dropped {
        let (found, largest_hidden) = errors(&hidden, &restored_hidden);
        assert!(found <= rms, "{found} for {rms} under a finer level");
        largest = largest.max(largest_hidden);
    }
    let measured = trip.summary.codec == Codec::Mgard;
    assert_eq!(trip.summary.squared_errors.is_some(), measured);
    assert_eq!(trip.summary.largest_error, measured.then_some(largest));
    trip
}

#[test]
fn it_holds_and_selects_mgard() {
    fn test<T: Real>(covered: Covered) {
        let layout = partly_covered();
        let mut values: Vec<T> = field(&layout, |i, wave| wave + 0.02 * noise(i));
        values[700] = T::from_f64(f64::NAN);
        for rms in [3e-2, 3e-3] {
            assert_eq!(check(&layout, &values, rms, covered).summary.codec, Codec::Mgard);
        }
    }
    both_precisions!(test, Covered::Keep);
    both_precisions!(test, Covered::Drop);
}

#[test]
fn it_holds_where_mgard_declines() {
    fn test<T: Real>() {
        let values: Vec<T> = mixed(&ragged());
        assert_eq!(check(&ragged(), &values, 1e-2, Covered::Keep).summary.codec, Codec::Fast);
        assert!(check(&ragged(), &values, 0.0, Covered::Keep).summary.exact);
    }
    both_precisions!(test);
}

#[test]
fn senseless_limits_are_refused() {
    let (layout, values) = (ragged(), mixed::<f32>(&ragged()));
    let bound = Bound::Rms(Limit { rms: 0.1, steps: Some(Steps::uniform(0.0)) });
    for settings in [
        within(-1.0),
        within(f64::NAN),
        Settings { bound, ..within(0.1) },
        Settings { rewritable: true, ..within(0.1) },
        Settings { conserve: Some(1e-6), ..within(0.1) },
    ] {
        let views = View::packed(layout.boxes(), &values);
        let result = Encoder::default().encode(&layout, &views, &settings, &mut Vec::new());
        assert!(matches!(result, Err(Error::Usage(_))), "{settings:?}");
    }
}

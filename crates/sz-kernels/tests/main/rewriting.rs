//! A rewritable chunk can be restored, changed and encoded again without its error growing.

use crate::support::*;
use amric_core::Real;
use amric_kernels::{Bound, Settings};

fn rewritable(bounds: &[Bound]) -> impl Iterator<Item = Settings> {
    all_settings(bounds).map(|settings| Settings { rewritable: true, ..settings })
}

#[test]
fn values_written_piece_by_piece_stay_within_the_bound() {
    fn test<T: Real>(value: fn(usize, f64) -> f64) {
        let layout = layout_of(&[[16, 12, 10]]);
        let original: Vec<T> = field(&layout, value);
        let bounds = [
            Bound::Abs(0.013),
            Bound::Abs(2e-7),
            Bound::PwRel(0.013),
            Bound::PwRel(1e-6),
            both(0.004, 0.013),
            floored(0.013, 0.004),
        ];
        for settings in rewritable(&bounds) {
            // The first piece fills the chunk, so that the range widens at both ends.
            let mut stored = vec![original[0]; original.len()];
            for end in (160..=original.len()).step_by(160) {
                stored[end - 160..end].copy_from_slice(&original[end - 160..end]);
                stored = round_trip(&layout, &stored, &settings).restored;
                judge(&original[..end], &stored[..end], &settings);
            }
        }
    }
    both_precisions!(test, |i, wave| wave * i as f64 / 700.0 + 0.01 * noise(i));
    both_precisions!(test, |i, _| (6.0 * noise(i) - 5.0).exp());
}

#[test]
fn restored_values_do_not_move_when_others_change() {
    fn test<T: Real>() {
        let values: Vec<T> = field(&ragged(), |i, wave| wave + 0.01 * noise(i));
        for settings in rewritable(&[Bound::Abs(0.013), Bound::PwRel(0.013)]) {
            let mut first = round_trip(&ragged(), &values, &settings).restored;
            // Cells in the middle of the range, so that its ends stay.
            let changes =
                |i: &usize| i.is_multiple_of(3) && (0.1..0.4).contains(&values[*i].to_f64());
            (0..values.len())
                .filter(changes)
                .for_each(|i| first[i] = T::from_f64(0.3 + noise(i) / 9.0));
            let second = round_trip(&ragged(), &first, &settings).restored;
            let moved = |i: &usize| (first[*i].to_f64() - second[*i].to_f64()).abs() > 1e-14;
            assert_eq!((0..values.len()).filter(moved).find(|i| !changes(i)), None);
        }
    }
    both_precisions!(test);
}

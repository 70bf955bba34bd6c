//! Dropped cells cost nothing and decode to the stand-in; all others are stored once.

use crate::support::*;
use amric_core::{IndexBox, Real};
use amric_kernels::{Bound, Covered, Layout, Preset, Settings};
use proptest::collection::vec;
use proptest::prelude::*;

fn dropping(bounds: &[Bound]) -> impl Iterator<Item = Settings> {
    all_settings(bounds).map(|settings| Settings { covered: Covered::Drop, ..settings })
}

/// Two boxes, the first with random disjoint holes.
fn any_holes() -> impl Strategy<Value = Layout> {
    vec(([-8..4i64, 0..10i64, 0..6i64], [1..9usize, 1..9usize, 1..9usize]), 1..7).prop_map(
        |drawn| {
            let boxes = layout_of(&[[12, 10, 6], [4, 4, 4]]).boxes().to_vec();
            let mut holes: Vec<IndexBox> = Vec::new();
            for (lo, shape) in drawn {
                let hole = IndexBox::with_shape(lo, shape).intersect(&boxes[0]).unwrap();
                holes = holes.iter().flat_map(|old| old.subtract(&hole)).chain([hole]).collect();
            }
            Layout::with_covered(boxes, vec![holes, Vec::new()]).unwrap()
        },
    )
}

fn dropped<T: Real>(layout: &Layout) {
    let values: Vec<T> = field(layout, |i, wave| 3.0 + wave + 0.01 * noise(i));
    for settings in dropping(&[Bound::Abs(1e-2), Bound::PwRel(1e-2), Bound::Abs(1e-30)]) {
        let trip = round_trip(layout, &values, &settings);
        assert!(trip.header.dropped && !trip.summary.exact && trip.header.layout == *layout);
        let (_, stand_ins) = split_covered(layout, &trip.restored);
        assert!(stand_ins.iter().all(|value| value.to_f64() == trip.summary.range.min));
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn kept_and_covered_parts_hold_each_cell_once(layout in any_holes()) {
        let parts = [layout.kept().concat(), layout.covered().concat()].concat();
        for cell in cells(&layout).map(|cell| IndexBox::new(cell, cell)) {
            prop_assert_eq!(parts.iter().filter(|part| part.contains(&cell)).count(), 1);
        }
        prop_assert_eq!(parts.iter().map(IndexBox::cells).sum::<usize>(), layout.values());
    }

    #[test]
    fn any_holes_can_be_dropped(layout in any_holes()) {
        both_precisions!(dropped, &layout);
    }
}

#[test]
fn all_cells_can_be_dropped() {
    let boxes = ragged().boxes().to_vec();
    let covered = boxes.iter().map(|&region| vec![region]).collect();
    let layout = Layout::with_covered(boxes, covered).unwrap();
    both_precisions!(dropped, &layout);
}

#[test]
fn dropped_values_do_not_affect_the_chunk() {
    let (layout, last_box) = (partly_covered(), ragged().values() - 19 * 6);
    let quiet: Vec<f64> = field(&layout, |_, wave| wave);
    let loud: Vec<f64> = field(&layout, |i, wave| if i < last_box { wave } else { 1e9 * noise(i) });
    for settings in dropping(&[Bound::Abs(1e-3), Bound::PwRel(1e-3)]) {
        let [quiet, loud] = [&quiet, &loud].map(|values| round_trip(&layout, values, &settings));
        assert_eq!(quiet.chunk, loud.chunk);
        assert!(loud.restored[last_box..].iter().all(|&value| value == 0.0));
    }
}

#[test]
fn the_stand_in_is_finite_when_no_value_is() {
    let layout = partly_covered();
    let values: Vec<f32> = field(&layout, |i, _| [f64::NAN, f64::INFINITY][i % 2]);
    for settings in dropping(&[Bound::Abs(1.0)]) {
        let (_, stand_ins) =
            split_covered(&layout, &round_trip(&layout, &values, &settings).restored);
        assert!(stand_ins.iter().all(|&value| value == 0.0));
    }
}

#[test]
fn exact_chunks_keep_covered_cells() {
    let layout = partly_covered();
    let lossy = Settings::new(Bound::Abs(0.7), Preset::Fast);
    let cases: [(Vec<f64>, _); 3] = [
        (mixed(&layout), Settings { bound: Bound::Lossless, ..lossy }),
        (field(&layout, |_, _| 0.3), lossy),
        (field(&layout, |_, wave| (9.0 * wave).floor()), Settings { exact_counts: true, ..lossy }),
    ];
    for (values, settings) in cases {
        let trip = round_trip(&layout, &values, &Settings { covered: Covered::Drop, ..settings });
        assert!(trip.summary.exact && !trip.header.dropped);
        assert!(!trip.header.layout.is_partly_covered());
    }
}

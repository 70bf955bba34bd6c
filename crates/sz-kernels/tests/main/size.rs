//! No chunk is larger than stated, and layouts cost little.

use crate::support::*;
use amric_core::{IndexBox, Precision, Real};
use amric_kernels::{Bound, Codec, Header, Layout, Preset, Settings};
use proptest::collection::vec;
use proptest::prelude::*;

fn overhead(layout: &Layout) -> usize {
    layout.max_chunk_bytes(Precision::F64) - 8 * layout.values()
}

#[test]
fn random_bits_take_exactly_the_stated_worst_case() {
    fn test<T: Real>() {
        let layout = ragged();
        let values: Vec<T> = (0..layout.values()).map(|i| from_bits(scramble(i))).collect();
        for settings in all_settings(&[Bound::Lossless, Bound::Abs(5e-324), Bound::PwRel(1e-17)]) {
            let trip = round_trip(&layout, &values, &settings);
            assert_eq!(trip.summary.codec, Codec::Raw);
            assert_eq!(trip.chunk.len(), size_of_val(&values[..]) + overhead(&layout));
        }
    }
    both_precisions!(test);
}

#[test]
fn noise_under_a_tight_bound_is_no_larger_than_without_loss() {
    fn test<T: Real>() {
        let values: Vec<T> = field(&ragged(), |i, _| noise(i));
        let exact = encode(&ragged(), &values, &Settings::new(Bound::Lossless, Preset::Fast)).0;
        for bound in [1e-5, 1e-7, 1e-9, 1e-12, 1e-15, 1e-18] {
            for settings in all_settings(&[Bound::Abs(bound), Bound::PwRel(bound)]) {
                assert!(round_trip(&ragged(), &values, &settings).chunk.len() <= exact.len());
            }
        }
    }
    both_precisions!(test);
}

#[test]
fn lossless_spends_nothing_on_bits_that_are_never_set() {
    let settings = Settings::new(Bound::Lossless, Preset::Fast);
    let single: Vec<f32> = field(&ragged(), |_, wave| wave + 2.0);
    let widened: Vec<f64> = single.iter().map(|&value| value.into()).collect();
    let size = round_trip(&ragged(), &single, &settings).chunk.len();
    assert!(size < 3 * single.len());
    assert!(round_trip(&ragged(), &widened, &settings).chunk.len() <= size + 16);
}

#[test]
fn a_quiet_region_costs_next_to_nothing() {
    let layout = layout_of(&[[64; 3]]);
    let values: Vec<f64> = field(&layout, |i, _| if i < 64 { noise(i) } else { 0.0 });
    for bound in [Bound::Abs(1e-3), Bound::PwRel(1e-3), Bound::Lossless] {
        let trip = round_trip(&layout, &values, &Settings::new(bound, Preset::Fast));
        assert!(trip.chunk.len() < 3000, "{bound:?}");
    }
}

#[test]
fn a_regular_grid_takes_under_four_bits_a_box() {
    let along_rows = |i: i64| [i % 32, i / 32];
    let z_shaped = |i: i64| [0, 1].map(|a| (0..5).map(|bit| (i >> (2 * bit + a) & 1) << bit).sum());
    for order in [along_rows, z_shaped] {
        let tile = |[x, y]: [i64; 2]| IndexBox::with_shape([16 * x, 16 * y, 0], [16, 16, 1]);
        assert!(overhead(&Layout::new((0..1024).map(order).map(tile).collect()).unwrap()) < 512);
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn any_boxes_come_back(
        drawn in vec((any::<[i32; 3]>(), [1..4usize, 1..3usize, 1..3usize]), 0..14),
        shift in 0..32u32,
        unit in 1..4i64,
    ) {
        let place = |lo: [i32; 3]| lo.map(|i| i64::from(i >> shift) / unit * unit);
        let boxes = drawn.iter().map(|&(lo, shape)| IndexBox::with_shape(place(lo), shape));
        let layout = Layout::new(boxes.collect()).unwrap();
        let settings = Settings::new(Bound::Lossless, Preset::Fast);
        let (chunk, _) = encode(&layout, &vec![0f32; layout.values()], &settings);
        prop_assert_eq!(Header::read(&chunk).unwrap().layout, layout);
    }
}

//! The `zfp` codec keeps its size, its range and what ZFP cannot carry. That its blocks are libzfp's
//! is tested in `tests/python/test_zfp.py`.

use crate::support::*;
use amric_core::{Precision, Real, View};
use amric_kernels::{Bound, Codec, Covered, Decoder, Encoder, Layout, Preset, Settings, zfp};
use proptest::prelude::*;

fn at(rate: f64) -> Settings {
    Settings::new(Bound::Rate(rate), Preset::default())
}

fn largest_error<T: Real>(original: &[T], restored: &[T]) -> f64 {
    let errors = original.iter().zip(restored).map(|(a, b)| (a.to_f64() - b.to_f64()).abs());
    errors.filter(|error| error.is_finite()).fold(0.0, f64::max)
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn any_chunk_keeps_its_range_and_its_special_values(
        layout in any_layout(),
        rate in 0.1..64.0,
        drop: bool,
    ) {
        let covered = if drop { Covered::Drop } else { Covered::Keep };
        let settings = Settings { covered, ..at(rate) };
        round_trip(&layout, &mixed::<f32>(&layout), &settings);
        round_trip(&layout, &mixed::<f64>(&layout), &settings);
    }

    #[test]
    fn the_size_does_not_depend_on_the_values(layout in any_layout(), rate in 0.1..4.0) {
        let rough: Vec<f64> = field(&layout, |i, _| noise(i).powi(-9));
        let smooth: Vec<f64> = field(&layout, |i, wave| wave + 1e-9 * i as f64);
        let [(rough, first), (smooth, second)] =
            [rough, smooth].map(|values| encode(&layout, &values, &at(rate)));
        if first.codec == Codec::Zfp && second.codec == Codec::Zfp {
            prop_assert_eq!(rough.len(), smooth.len());
        }
    }
}

#[test]
fn whole_blocks_take_exactly_their_rate_and_each_bit_lessens_the_error() {
    fn check<T: Real>() {
        for shape in [[1024, 1, 1], [1, 32, 32], [16, 8, 8]] {
            let layout = layout_of(&[shape]);
            let values: Vec<T> = field(&layout, |i, wave| wave + 0.01 * noise(i));
            let frame = layout.max_chunk_bytes(T::PRECISION) - size_of_val(&values[..]);
            let errors = [4, 8, 12].map(|rate| {
                let trip = round_trip(&layout, &values, &at(rate as f64));
                let body = 8 + 2 * size_of::<T>() + 1 + 1024 * rate / 8;
                assert_eq!((trip.summary.codec, trip.chunk.len()), (Codec::Zfp, frame + body));
                largest_error(&values, &trip.restored)
            });
            assert!(errors[0] > 4.0 * errors[1] && errors[1] > 4.0 * errors[2], "{errors:?}");
        }
    }
    both_precisions!(check);
}

#[test]
fn a_nan_does_not_spoil_its_block() {
    fn check<T: Real>() {
        let layout = ragged();
        let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
        let values: Vec<T> =
            field(&layout, |i, wave| if i % 97 == 0 { special[i % 3] } else { 100.0 + wave });
        let trip = round_trip(&layout, &values, &at(10.0));
        assert_eq!(trip.summary.codec, Codec::Zfp);
        assert!(largest_error(&values, &trip.restored) < 0.1);
    }
    both_precisions!(check);
}

#[test]
fn tiny_blocks_are_exact_and_the_next_larger_ones_are_close() {
    fn check<T: Real>() {
        let least = 2f64.powi(if T::PRECISION == Precision::F32 { -98 } else { -962 });
        let layout = layout_of(&[[4, 4, 4], [4, 4, 4], [16, 16, 16]]);
        let values: Vec<T> = field(&layout, |i, wave| match i / 64 {
            0 if i == 5 => -0.0,
            0 => 0.99 * least * noise(i),
            1 => least * (1.0 + 0.5 * noise(i).abs()),
            _ => wave,
        });
        let trip = round_trip(&layout, &values, &at(12.0));
        assert_eq!(trip.summary.codec, Codec::Zfp);
        assert_eq!(bits(&trip.restored[..64]), bits(&values[..64]));
        let error = largest_error(&values[64..128], &trip.restored[64..128]);
        assert!(error > 0.0 && error < 0.05 * least, "{error:e}");
    }
    both_precisions!(check);
}

#[test]
fn values_that_would_overflow_or_turn_negative_are_held() {
    let layout = ragged();
    let largest: Vec<f32> = field(&layout, |i, _| f64::from(f32::MAX) * (-1f64).powi(i as i32 / 3));
    let tail: Vec<f32> = field(&layout, |i, _| noise(i).powi(-4).min(1e30));
    for values in [largest, tail] {
        assert_eq!(round_trip(&layout, &values, &at(2.0)).summary.codec, Codec::Zfp);
    }
}

#[test]
fn constants_masks_and_boxes_that_would_grow_are_exact() {
    let (layout, settings) = (ragged(), Settings { exact_counts: true, ..at(1.0) });
    for values in [field::<f64>(&layout, |_, _| 0.1), field(&layout, |_, wave| wave.round())] {
        assert!(round_trip(&layout, &values, &settings).summary.exact);
    }
    let corners = layout_of(&[[2, 2, 2]; 9]);
    assert_eq!(zfp::total_words(corners.boxes(), 16.0, Precision::F64), None);
    assert!(
        round_trip(&corners, &field::<f64>(&corners, |i, _| noise(i)), &at(16.0)).summary.exact
    );
}

#[test]
fn ghost_cells_change_nothing() {
    let grown = layout_of(&[[13, 10, 9]]);
    let values = mixed::<f64>(&grown);
    let inner = View::dense(grown.boxes()[0], &values).part(grown.boxes()[0].grow([-1; 3]));
    let (layout, mut chunk) = (Layout::new(vec![inner.region]).unwrap(), Vec::new());
    Encoder::default().encode(&layout, &[inner], &at(6.0), &mut chunk).unwrap();
    let dense: Vec<f64> = inner.rows().flatten().copied().collect();
    assert_eq!(chunk, encode(&layout, &dense, &at(6.0)).0);
}

#[test]
fn damage_under_a_matching_checksum_never_panics() {
    let layout = layout_of(&[[7, 5, 4], [6, 5, 1], [9, 1, 1]]);
    let values: Vec<f32> = field(&layout, |i, wave| if i == 9 { f64::NAN } else { wave });
    let (whole, mut restored) = (encode(&layout, &values, &at(3.0)).0, values.clone());
    let body = &whole[..whole.len() - 4];
    let refused = (0..8 * body.len()).filter(|bit| {
        let mut chunk = body.to_vec();
        chunk[bit / 8] ^= 1 << (bit % 8);
        chunk.extend(crc32fast::hash(&chunk).to_le_bytes());
        Decoder::default().decode(&chunk, &mut restored).is_err()
    });
    assert!((20..4 * body.len()).contains(&refused.count()));
}

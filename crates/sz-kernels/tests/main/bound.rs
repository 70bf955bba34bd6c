//! The bound is strict on any field, and bad arguments are errors.

use crate::support::*;
use amric_core::{IndexBox, Real, View};
use amric_kernels::{Bound, Codec, Decoder, Encoder, Error, Layout, Preset, Settings};
use proptest::prelude::*;

fn any_field<T: Real>(layout: &Layout, kind: u8, scale: f64, tightness: f64) {
    let values: Vec<T> = field(layout, |i, wave| match kind {
        0 => scale * wave,
        1 => scale * (wave + 1e3),
        2 => scale * noise(i),
        3 => scale * (9.0 * wave + noise(i)).exp(),
        4 => -scale * wave.max(0.0),
        5 if noise(i) > 0.9 => from_bits::<T>(scramble(i + 1)).to_f64(),
        _ => scale * (4.0 * wave).round(),
    });
    let bounds = [Bound::Abs(scale * tightness), Bound::PwRel(tightness), Bound::Lossless];
    for settings in all_settings(&bounds) {
        round_trip(layout, &values, &settings);
    }
}

proptest! {
    #![proptest_config(cases(160))]

    #[test]
    fn holds_on_any_field(
        layout in any_layout(),
        kind in 0..7u8,
        scale in -30.0..30.0f64,
        tightness in -9.0..1.0f64,
    ) {
        both_precisions!(any_field, &layout, kind, 10f64.powf(scale), 10f64.powf(tightness));
    }
}

#[test]
fn a_smooth_field_is_coded_lossily_and_shrinks() {
    fn test<T: Real>() {
        let layout = layout_of(&[[32, 32, 16], [16, 32, 16]]);
        let values: Vec<T> = field(&layout, |_, wave| wave + 2.0);
        for settings in all_settings(&[Bound::Abs(1e-3), Bound::PwRel(1e-3)]) {
            let trip = round_trip(&layout, &values, &settings);
            assert!(!trip.summary.exact && trip.chunk.len() < values.len() / 2, "{settings:?}");
            assert_eq!(trip.header.logarithmic, matches!(settings.bound, Bound::PwRel(_)));
        }
    }
    both_precisions!(test);
}

#[test]
fn a_codec_that_declines_leaves_the_values_to_fast() {
    let values: Vec<f64> = field(&ragged(), |_, wave| 1e300 * wave);
    let trip = round_trip(&ragged(), &values, &Settings::new(Bound::Abs(1e297), Preset::SzLr));
    assert_eq!(trip.summary.codec, Codec::Fast);
}

#[test]
fn arguments_that_do_not_fit_are_usage_errors() {
    let (layout, values) = (ragged(), mixed::<f64>(&ragged()));
    let views = View::packed(layout.boxes(), &values);
    let refused = |views: &[View<'_, f64>], bound| {
        let settings = Settings::new(bound, Preset::Fast);
        let result = Encoder::default().encode(&layout, views, &settings, &mut Vec::new());
        matches!(result, Err(Error::Usage(_)))
    };
    for bound in [-1.0, f64::NAN, f64::NEG_INFINITY] {
        assert!(refused(&views, Bound::Abs(bound)) && refused(&views, Bound::PwRel(bound)));
    }
    assert!(refused(&views[1..], Bound::Lossless));
    assert!(refused(&[views[0], views[1], View { row_stride: 20, ..views[2] }], Bound::Lossless));

    let (chunk, _) = encode(&layout, &values, &Settings::new(Bound::Lossless, Preset::Fast));
    let mut decoder = Decoder::default();
    assert!(matches!(decoder.decode(&chunk, &mut [0f64; 5]), Err(Error::Usage(_))));
    assert!(matches!(decoder.decode(&chunk, &mut [0f32; 5000]), Err(Error::Usage(_))));

    let unit = IndexBox::with_shape([0; 3], [2; 3]);
    let (empty, huge) = (unit.grow([-1, 0, 0]), unit.grow([1 << 10; 3]));
    for region in [empty, huge, unit.shift([1 << 40, 0, 0])] {
        assert!(Layout::new(vec![region]).is_err());
    }
    for covered in [vec![], vec![vec![unit.shift([1, 0, 0])]], vec![vec![unit, unit]]] {
        assert!(Layout::with_covered(vec![unit], covered).is_err());
    }
}

//! Bytes depend on the boxes, values and settings alone.

use crate::support::*;
use amric_core::{IndexBox, Real, View, copy_region};
use amric_kernels::parts::Isa;
use amric_kernels::{Bound, Covered, Decoder, Encoder, Layout, Preset, Settings};

/// Each kind of bound under each preset, and some of those with a conserved sum.
fn varied_settings() -> Vec<Settings> {
    let bounds = [Bound::Abs(1e-2), Bound::PwRel(1e-2), Bound::Lossless];
    let conserving = [Bound::Abs(1e-2), both(1e-2, 1e-1), floored(1e-2, 1e-3)]
        .map(|bound| Settings { conserve: Some(1e-6), ..Settings::new(bound, Preset::Balanced) });
    all_settings(&bounds).chain(conserving).collect()
}

#[test]
fn no_instruction_set_and_no_earlier_chunk_changes_the_bytes() {
    fn test<T: Real>(isa: Isa) {
        let (mut encoder, mut decoder) = (Encoder::with_isa(isa), Decoder::with_isa(isa));
        let mut chunk = vec![1, 2, 3];
        for layout in [layout_of(&[[33, 20, 9]]), partly_covered(), layout_of(&[[70, 1, 1]])] {
            let fields: [Vec<T>; 2] =
                [mixed(&layout), field(&layout, |i, _| (5.0 * noise(i) - 5.0).exp())];
            for (values, covered) in fields.iter().zip([Covered::Drop, Covered::Keep]) {
                for settings in varied_settings().into_iter().map(|s| Settings { covered, ..s }) {
                    let fresh = round_trip(&layout, values, &settings);
                    let views = View::packed(layout.boxes(), values);
                    encoder.encode(&layout, &views, &settings, &mut chunk).unwrap();
                    assert!(chunk == fresh.chunk, "{isa:?} {settings:?}");
                    let mut restored = vec![T::default(); values.len()];
                    decoder.decode(&chunk, &mut restored).unwrap();
                    assert!(bits(&restored) == bits(&fresh.restored), "{isa:?} {settings:?}");
                }
            }
        }
    }
    for isa in Isa::available() {
        both_precisions!(test, isa);
    }
}

#[test]
fn ghost_cells_around_a_view_do_not_change_the_bytes() {
    fn test<T: Real>(shape: [usize; 3], ghost: [i64; 3]) {
        let region = IndexBox::with_shape([3, -2, 0], shape);
        let (layout, grown) = (Layout::new(vec![region]).unwrap(), region.grow(ghost));
        let values: Vec<T> = field(&layout, |i, wave| (3.0 * wave + noise(i) - 5.0).exp());
        let mut padded = vec![T::from_f64(-1e30); grown.cells()];
        copy_region(&View::dense(region, &values), &grown, &mut padded);
        let views = [View::dense(grown, &padded).part(region)];
        for settings in varied_settings() {
            let mut chunk = Vec::new();
            Encoder::default().encode(&layout, &views, &settings, &mut chunk).unwrap();
            assert!(chunk == encode(&layout, &values, &settings).0, "{settings:?}");
        }
    }
    for shape in [[4, 9, 40], [13, 7, 5], [24, 100, 2], [300, 9, 1], [1, 30, 30]] {
        both_precisions!(test, shape, [2, 1, 1]);
        both_precisions!(test, shape, [0, 1, 0]);
    }
}

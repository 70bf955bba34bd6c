//! What the `balanced` codec promises beyond the bound, on layouts with many groups.

use crate::support::*;
use amric_core::{IndexBox, Point, Real, View};
use amric_kernels::parts::Isa;
use amric_kernels::{Bound, Codec, Decoder, Encoder, Layout, Preset, Settings};
use proptest::array::uniform3;
use proptest::collection::vec;
use proptest::prelude::*;

fn within(bound: f64) -> Settings {
    Settings::new(Bound::Abs(bound), Preset::Balanced)
}

fn size(layout: &Layout, values: &[f64], settings: &Settings) -> usize {
    round_trip(layout, values, settings).chunk.len()
}

/// A cube of `count`³ boxes of `side`³ cells, each grown by `ghost`.
fn cubes(count: i64, side: i64, ghost: i64) -> Layout {
    let lo = |i: i64| [i % count, i / count % count, i / count / count].map(|at| at * side);
    let cube = |i| IndexBox::with_shape(lo(i), [side as usize; 3]).grow([ghost; 3]);
    Layout::new((0..count.pow(3)).map(cube).collect()).unwrap()
}

/// A field that depends on the cell alone, however the cells are cut into boxes.
fn by_cell(layout: &Layout, value: impl Fn(Point) -> f64) -> Vec<f64> {
    cells(layout).map(value).collect()
}

fn swirl([x, y, z]: Point) -> f64 {
    wave([2 * x - z, y + x, z - 9]) + wave([3 * z - 40, x - y, y])
}

/// Codes on every instruction set, with buffers that other chunks have used.
fn round_trip_everywhere<T: Real>(layout: &Layout, values: &[T], settings: &Settings) -> Codec {
    let trip = round_trip(layout, values, settings);
    let (other, mut chunk) = (cubes(1, 20, 0), Vec::new());
    for isa in Isa::available() {
        let (mut encoder, mut decoder) = (Encoder::with_isa(isa), Decoder::with_isa(isa));
        let mut restored = Vec::new();
        for (layout, values) in [(&other, &mixed::<T>(&other)[..]), (layout, values)] {
            let views = View::packed(layout.boxes(), values);
            let settings = if std::ptr::eq(layout, &other) { within(1e7) } else { *settings };
            encoder.encode(layout, &views, &settings, &mut chunk).unwrap();
            restored.resize(values.len(), T::default());
            decoder.decode(&chunk, &mut restored).unwrap();
        }
        assert!(chunk == trip.chunk && bits(&restored) == bits(&trip.restored), "{isa:?}");
    }
    trip.summary.codec
}

/// A smooth field with noise, a quiet part, spikes, and holes that are not finite.
pub fn landscape<T: Real>(layout: &Layout) -> Vec<T> {
    let value = |(i, cell): (usize, Point)| match scramble(i) % 1000 {
        0 => f64::NEG_INFINITY,
        1..4 => 5.0 * noise(i + 1).abs(),
        _ if (cell[0] / 11 + cell[1] / 9 + cell[2] / 10) % 7 == 2 => f64::from_bits(0xfff8 << 48),
        _ => (swirl(cell) + 3e-3 * noise(i + 1)).max(0.0),
    };
    cells(layout).enumerate().map(value).map(T::from_f64).collect()
}

#[test]
fn every_shape_of_block_and_size_of_code_gives_the_same_bytes_everywhere() {
    fn test<T: Real>(layout: &Layout) {
        let (fixed, fitted) = (Codec::BalancedFixed, Codec::Balanced);
        for (bound, expected) in [(3e-2, fixed), (3e-3, fixed), (1e-3, fitted), (1e-5, fitted)] {
            let codec = round_trip_everywhere(layout, &landscape::<T>(layout), &within(bound));
            assert_eq!(codec, expected, "{:?} {bound}", layout.boxes()[0]);
        }
    }
    let shapes = [[41, 30, 27], [150, 90, 1], [1, 70, 80], [70, 2, 60]];
    for layout in shapes.map(|shape| layout_of(&[shape])).iter().chain([&cubes(2, 12, 1)]) {
        both_precisions!(test, layout);
    }
    let line = layout_of(&[[9000, 1, 1]]);
    let values = by_cell(&line, |[x, ..]| swirl([x % 300 / 2, x % 300, 0]));
    assert_eq!(round_trip_everywhere(&line, &values, &within(1e-4)), Codec::Balanced);
}

#[test]
fn many_small_boxes_compress_like_one_array() {
    let size = |layout: Layout| size(&layout, &by_cell(&layout, swirl), &within(1e-4));
    let whole = size(cubes(1, 48, 0));
    for (count, side) in [(6, 8), (4, 12), (8, 6)] {
        let cut = size(cubes(count, side, 0));
        assert!(cut < whole * 21 / 20, "{cut} bytes in boxes of {side}, {whole} in one");
    }
}

#[test]
fn a_smooth_field_takes_under_half_the_bytes_of_fast() {
    let layout = cubes(1, 48, 0);
    let (values, settings) = (by_cell(&layout, swirl), within(1e-3));
    let fast = Settings { preset: Preset::Fast, ..settings };
    assert!(2 * size(&layout, &values, &settings) < size(&layout, &values, &fast));
}

#[test]
fn a_quiet_region_costs_next_to_nothing() {
    let size = |depth| {
        let layout = layout_of(&[[32, 32, depth]]);
        let values = by_cell(&layout, |cell| if cell[2] < 20 { swirl(cell) } else { 0.0 });
        size(&layout, &values, &within(1e-3))
    };
    let (short, long) = (size(32), size(512));
    assert!(long < short * 11 / 10, "{short} and {long} bytes");
}

#[test]
fn fast_takes_over_where_it_is_smaller_or_the_bound_is_too_tight() {
    let layout = cubes(1, 32, 0);
    let stripes = by_cell(&layout, |[x, y, z]| {
        [x, y + 40, z + 80].map(|i| (noise(i as usize) * 99.0).floor()).iter().sum()
    });
    for (values, bound) in [(stripes, 0.25), (by_cell(&layout, swirl), 1e-9)] {
        let fast = Settings::new(Bound::Abs(bound), Preset::Fast);
        assert!(
            round_trip(&layout, &values, &within(bound)).chunk == encode(&layout, &values, &fast).0
        );
    }
}

#[test]
fn a_heavy_tailed_field_keeps_its_mass() {
    let layout = cubes(1, 48, 0);
    let filament = |[x, y, z]: Point| {
        let distance = swirl([2 * x, 2 * y, 2 * z]) - 0.3;
        let clump = 1.05 + noise((x / 2 + y / 2 * 50 + z / 2 * 2500) as usize);
        1.0 / (clump * clump) / (1.0 + 400.0 * distance * distance)
    };
    for sign in [1.0, -1.0] {
        let values = by_cell(&layout, |cell| sign * filament(cell));
        let trip = round_trip(&layout, &values, &within(finite_range(&values).span() * 1e-2));
        let kept = trip.restored.iter().sum::<f64>() / values.iter().sum::<f64>();
        assert_eq!(trip.summary.codec, Codec::BalancedFixed);
        assert!((kept - 1.0).abs() < 0.03, "{kept}");
    }
}

#[test]
fn damage_under_a_good_checksum_is_an_error_or_harmless() {
    let layout = layout_of(&[[40, 24, 17], [5, 9, 3]]);
    let mut restored = landscape::<f32>(&layout);
    let (chunk, summary) = encode(&layout, &restored, &within(1e-4));
    assert_eq!(summary.codec, Codec::Balanced);
    let (mut decoder, mut refused) = (Decoder::default(), 0);
    for trial in 0..600 {
        let mut damaged = chunk[..chunk.len() - 4].to_vec();
        let at = scramble(trial) as usize % damaged.len();
        let length = [1, 1, 40, damaged.len()][trial % 4];
        let filling = |i: usize| [scramble(i) as u8, 0, 0xff][trial % 3];
        (at..).zip(&mut damaged[at..]).take(length).for_each(|(i, byte)| *byte = filling(i));
        damaged.extend(crc32fast::hash(&damaged).to_le_bytes());
        refused += usize::from(decoder.decode(&damaged, &mut restored).is_err());
    }
    assert!(refused > 500, "{refused}");
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn boxes_that_touch_overlap_or_lie_far_apart_come_back(
        drawn in vec((uniform3(-12..12i64), [1..30usize, 1..20usize, 1..14usize]), 1..7),
        spacing in prop::sample::select(vec![1, 4, 8, 1 << 10, 1 << 27]),
        digits in 1..7,
    ) {
        let spread = |lo: Point| lo.map(|i| i * spacing);
        let place = |&(lo, shape): &(Point, _)| IndexBox::with_shape(spread(lo), shape);
        let layout = Layout::new(drawn.iter().map(place).collect()).unwrap();
        let settings = within(0.1f64.powi(digits));
        round_trip_everywhere(&layout, &landscape::<f32>(&layout), &settings);
        round_trip_everywhere(&layout, &landscape::<f64>(&layout), &settings);
    }
}

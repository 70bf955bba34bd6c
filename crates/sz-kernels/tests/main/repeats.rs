//! What a field repeats is paid for once.

use crate::support::*;
use amric_core::{IndexBox, Point, Real};
use amric_kernels::{Bound, Codec, Layout, Preset, Settings};

const BOUND: f64 = 2e-3;

/// Noise that depends on a cell's place alone.
pub fn rough([x, y, z]: Point) -> f64 {
    noise((x + 100 * y + 10_000 * z + 1000) as usize)
}

fn trip<T: Real>(layout: &Layout, value: impl Fn(Point) -> f64) -> Trip<T> {
    let values: Vec<T> = cells(layout).map(value).map(T::from_f64).collect();
    round_trip(layout, &values, &Settings::new(Bound::Abs(BOUND), Preset::Balanced))
}

#[test]
fn a_periodic_field_costs_little_more_than_one_period() {
    fn test<T: Real>(axis: usize, period: usize) {
        let mut shape = [20; 3];
        shape[axis] = period;
        let one =
            trip::<T>(&Layout::new(vec![IndexBox::with_shape([0; 3], shape)]).unwrap(), rough);
        shape[axis] = 8 * period;
        let layout = Layout::new(vec![IndexBox::with_shape([0; 3], shape)]).unwrap();
        let all = trip::<T>(&layout, |mut cell| {
            cell[axis] %= period as i64;
            rough(cell)
        });
        assert_eq!(all.summary.codec, Codec::Repeats);
        assert!(
            all.chunk.len() < 3 * one.chunk.len(),
            "{} for {}",
            all.chunk.len(),
            one.chunk.len()
        );
    }
    for (axis, period) in [(0, 5), (1, 3), (2, 7)] {
        both_precisions!(test, axis, period);
    }
}

#[test]
fn so_does_one_that_repeats_from_box_to_box() {
    let tiled = |[x, y, z]: Point| rough([x.rem_euclid(24), y, z]);
    let [one, all] = [2, 12].map(|boxes| trip::<f64>(&layout_of(&vec![[12; 3]; boxes]), tiled));
    assert_eq!(all.summary.codec, Codec::Repeats);
    assert!(2 * all.chunk.len() < 3 * one.chunk.len());
}

#[test]
fn a_field_that_does_not_vary_along_an_axis_costs_about_one_plane() {
    for axis in 0..3 {
        let steps = |mut cell: Point| {
            cell[axis] = 0;
            (4.0 * wave(cell.map(|index| 2 * index))).floor()
                + 0.1 * rough(cell.map(|index| index / 8))
        };
        let [plane, all] = [1, 48].map(|length| {
            let mut shape = [48; 3];
            shape[axis] = length;
            trip::<f64>(&Layout::new(vec![IndexBox::with_shape([0; 3], shape)]).unwrap(), steps)
                .chunk
                .len()
        });
        assert!(2 * all < 3 * plane, "{all} for {plane} along {axis}");
    }
}

#[test]
fn values_that_are_not_finite_keep_their_bits() {
    let value =
        |[x, y, z]: Point| if [x, y, z] == [3, 2, 1] { f64::NAN } else { rough([x, y, z % 4]) };
    assert_eq!(trip::<f32>(&layout_of(&[[16, 16, 32]]), value).summary.codec, Codec::Repeats);
}

/// Boxes of 8 cells a side with two ghost cells, and noise that they agree on.
pub fn with_ghosts<T: Real>(boxes: i64) -> (Layout, Vec<T>) {
    let grown =
        |i: i64| IndexBox::with_shape([8 * (i % 2), 8 * (i / 2), 0], [8, 8, 1]).grow([2, 2, 0]);
    let layout = Layout::new((0..boxes).map(grown).collect()).unwrap();
    let values = cells(&layout).map(rough).map(T::from_f64).collect();
    (layout, values)
}

#[test]
fn ghost_cells_that_repeat_their_neighbours_are_stored_once() {
    fn test<T: Real>() {
        let (layout, mut values) = with_ghosts::<T>(64);
        values[150] = from_bits(u64::MAX);
        values[200..230].fill(T::from_f64(-0.0));
        let trip = round_trip(&layout, &values, &Settings::new(Bound::Lossless, Preset::Fast));
        assert_eq!(trip.summary.codec, Codec::Copies);
        assert!(trip.chunk.len() < size_of_val(&values[..]) * 2 / 3, "{}", trip.chunk.len());
    }
    both_precisions!(test);
}

#[test]
fn exact_fractions_that_do_not_vary_along_an_axis_cost_little_more_than_one_plane() {
    let fraction = |[x, y, _]: Point| {
        let squared = (x - 30).pow(2) + (y - 30).pow(2);
        ((squared as f64).sqrt() - 20.3).clamp(0.0, 1.0)
    };
    let [one, many] = [1, 32].map(|planes| {
        let layout = layout_of(&[[64, 64, planes]]);
        let values: Vec<f64> = cells(&layout).map(fraction).collect();
        round_trip(&layout, &values, &Settings::new(Bound::Lossless, Preset::Fast))
    });
    assert_eq!(many.summary.codec, Codec::Copies);
    assert!(many.chunk.len() < one.chunk.len() + 50, "{} {}", many.chunk.len(), one.chunk.len());
}

//! The parts of the codec on their own. The crate's integration tests cover whole chunks.

use super::grid::BlockGrid;
use crate::contract::Tolerance;
use crate::dice::Dice;
use crate::exact_runs::ExactRuns;
use crate::points::{Lattice, MAX_SPAN};
use crate::simd::NO_SLOT;
use amric_core::{IndexBox, Precision, Range};

#[test]
fn the_largest_residuals_round_to_the_nearest_step() {
    for limit in 0..4096 {
        let step = 2 * limit + 1;
        let border = (MAX_SPAN + 1 - limit) / step * step + limit;
        for residual in
            (0..8).flat_map(|back| [border - back * step, border - (back + 1) * step + 1])
        {
            let code = (residual as f32 * (1.0 / step as f32)).round_ties_even() as i32;
            assert!((residual - code * step).abs() <= limit, "{residual} / {step}");
        }
    }
}

#[test]
fn a_point_moved_by_the_slack_keeps_the_bound() {
    assert!(lattices_that_keep_the_bound(Lattice::new) > 230);
    assert!(lattices_that_keep_the_bound(Lattice::fixed) > 105);
}

/// Checks all the lattices that `lattice` gives for some ranges and bounds, and counts them.
fn lattices_that_keep_the_bound(lattice: fn(Tolerance, Precision) -> Option<Lattice>) -> usize {
    let mut dice = Dice(3);
    let mut served = 0;
    for (min, max) in
        [(0.0, 1.0), (-3e30, 5e29), (1000.0, 1000.5), (3.0, 4.0), (-2e-38, -1e-44), (0.0, 1e-42)]
    {
        let range = Range { min: f64::from(min as f32), max: f64::from(max as f32) };
        for bound in (0..60).map(|i| range.span() * 0.7f64.powi(i - 5)) {
            let Some(lattice) = lattice(Tolerance { bound, range }, Precision::F32) else {
                continue;
            };
            served += 1;
            for _ in 0..500 {
                let value = f64::from(
                    (range.min + range.span() * dice.below(1 << 24) as f64 / 16_777_216.0) as f32,
                );
                for shift in [-lattice.slack, lattice.slack] {
                    let restored = lattice.value(lattice.point(value) + shift as f32) as f32;
                    assert!((f64::from(restored) - value).abs() <= bound, "{value} within {bound}");
                }
            }
        }
    }
    served
}

#[test]
fn boxes_are_joined_unless_they_overlap_or_lie_too_far_apart() {
    let links = |second: [i64; 3]| {
        let mut grid = BlockGrid::default();
        assert!(grid.plan(&[[0; 3], second].map(|lo| IndexBox::with_shape(lo, [8; 3]))));
        assert_eq!(grid.blocks, 2);
        grid.below.iter().flatten().flatten().filter(|&&slot| slot != NO_SLOT).count()
    };
    assert_eq!([[8, 0, 0], [0, -8, 0], [0, 0, 8]].map(links), [1; 3]);
    assert_eq!([[8, 8, 0], [7, 0, 0], [0, 0, 0], [1 << 30, 1 << 30, -1 << 30]].map(links), [0; 4]);
}

#[test]
fn cells_removed_for_one_chunk_are_there_for_the_next() {
    let (boxes, mut grid) = ([IndexBox::with_shape([0; 3], [32, 16, 16])], BlockGrid::default());
    let mut exact = ExactRuns::default();
    exact.push(5, f64::NAN);
    assert!(grid.plan(&boxes));
    grid.remove(&exact);
    assert_eq!((grid.whole[0], grid.present[5]), (false, u16::MAX - 1));
    assert!(grid.plan(&boxes));
    assert_eq!((grid.whole[0], grid.present[5]), (true, u16::MAX));
}

#[test]
fn scattered_cells_are_refused_before_their_blocks_are_allocated() {
    let cells: Vec<_> = (0..5000).map(|i| IndexBox::with_shape([9 * i; 3], [1; 3])).collect();
    let mut grid = BlockGrid::default();
    assert!(!grid.plan(&cells));
    assert_eq!(grid.present.capacity(), 0);
}

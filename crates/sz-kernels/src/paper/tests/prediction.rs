//! The steps of the paper do what it says of them.

use super::{Case, any_boxes, cases, noise};
use crate::paper::blocks::{cut, groups};
use crate::paper::interp::cluster::{neighbours_together, pack};
use crate::paper::lr::small_side;
use crate::paper::{SzInterp, SzLr};
use amric_core::IndexBox;
use proptest::prelude::*;

fn cube() -> Vec<IndexBox> {
    vec![IndexBox::with_shape([0; 3], [32; 3])]
}

fn bits_per_cell(bytes: &[u8]) -> f64 {
    (8 * bytes.len()) as f64 / cube()[0].cells() as f64
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn every_cell_is_in_one_block_of_one_cluster(boxes in any_boxes(), unit in 4usize..10) {
        let mut visits: Vec<_> = boxes.iter().map(|b| vec![0; b.cells()]).collect();
        let blocks = cut(&boxes, unit);
        for cluster in groups(&blocks).flat_map(|group| pack(&neighbours_together(group))) {
            let (mut filled, [row, layer]) = (vec![0; cluster.cells()], cluster.strides());
            for (block, first) in &cluster.blocks {
                let ([nx, ny, nz], lo) = (block.region.shape(), block.region.lo);
                prop_assert!(nx.max(ny).max(nz) <= unit);
                for (x, y, z) in (0..nx * ny * nz).map(|n| (n % nx, n / nx % ny, n / nx / ny)) {
                    let cell = [lo[0] + x as i64, lo[1] + y as i64, lo[2] + z as i64];
                    visits[block.source][boxes[block.source].offset(cell)] += 1;
                    filled[first + x + y * row + z * layer] += 1;
                }
            }
            prop_assert!(filled.iter().all(|&count| count == 1));
        }
        prop_assert!(visits.iter().flatten().all(|&count| count == 1));
    }
}

#[test]
fn small_blocks_follow_equation_1() {
    assert_eq!([4, 8, 16, 32, 64].map(small_side), [6, 4, 6, 4, 6]);
}

#[test]
fn clusters_are_near_cubes() {
    let shapes = |shape| {
        let blocks = cut(&[IndexBox::with_shape([0; 3], shape)], 4);
        pack(&blocks).iter().map(|cluster| cluster.shape).collect::<Vec<_>>()
    };
    assert_eq!(shapes([4, 4, 4 * 83]), [[16, 16, 16], [16, 8, 8], [8, 4, 4], [4, 4, 4]]);
    assert_eq!(shapes([4 * 32, 4, 1]), [[32, 16, 1]]);
    assert_eq!(shapes([4 * 32, 1, 1]), [[128, 1, 1]]);
}

#[test]
fn a_cube_in_shuffled_pieces_is_put_together_again() {
    let whole = IndexBox::with_shape([-8, 4, 20], [16; 3]);
    let mut pieces: Vec<_> = cut(&[whole], 8).iter().map(|block| block.region).collect();
    pieces.reverse();
    pieces.insert(3, IndexBox::with_shape([40, 8, 24], [4; 3]));
    let clusters = pack(&neighbours_together(&cut(&pieces, 4)));
    assert_eq!(clusters[0].shape, whole.shape());
    for (block, first) in &clusters[0].blocks {
        assert_eq!(*first, whole.offset(block.region.lo));
    }
}

#[test]
fn regression_takes_a_noisy_ramp() {
    // Lorenzo would add up the noise of seven neighbours, and spend about two bits on each cell.
    let ramp = |n, [x, y, z]: [f64; 3]| 3.3 * x - 1.7 * y + 0.9 * z + noise(n);
    let bytes = Case::new(cube(), 1.0, ramp).round_trip(&mut SzLr::default(), 32);
    assert!(bits_per_cell(&bytes) < 0.3, "{}", bits_per_cell(&bytes));
}

#[test]
fn lorenzo_takes_a_sum_of_rough_profiles() {
    // No plane fits these, and its codes would take ten bits each.
    let profile = |at: f64, axis: usize| (1000.0 * noise(at as usize * 3 + axis)).round();
    let sum = |_, [x, y, z]: [f64; 3]| profile(x, 0) + profile(y, 1) + profile(z, 2);
    let bytes = Case::new(cube(), 0.5, sum).round_trip(&mut SzLr::default(), 32);
    assert!(bits_per_cell(&bytes) < 0.3, "{}", bits_per_cell(&bytes));
}

#[test]
fn the_cubic_spline_takes_a_curved_field() {
    // Linear interpolation would miss each cell by tens of steps, and by a different number.
    let curved = |_, [x, y, z]: [f64; 3]| (x * x * y + y * y * z + z * z * x) * 1e-3;
    let bytes = Case::new(cube(), 2e-4, curved).round_trip(&mut SzInterp::default(), 8);
    assert!(bits_per_cell(&bytes) < 2.5, "{}", bits_per_cell(&bytes));
}

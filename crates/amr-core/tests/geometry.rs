//! The box algebra, the index, coverage and the plan, each against counting cell by cell.

use amric_core::wire::{Put, Reader};
use amric_core::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;

fn cells(b: &IndexBox) -> Vec<Point> {
    b.rows().flat_map(|[_, y, z]| (b.lo[0]..=b.hi[0]).map(move |x| [x, y, z])).collect()
}

fn set(b: &IndexBox) -> BTreeSet<Point> {
    cells(b).into_iter().collect()
}

/// The cells of boxes, which must not overlap.
fn disjoint_union(boxes: &[IndexBox]) -> BTreeSet<Point> {
    let all: BTreeSet<_> = boxes.iter().flat_map(cells).collect();
    assert_eq!(all.len(), boxes.iter().map(IndexBox::cells).sum::<usize>());
    all
}

fn any_box(reach: i64, side: usize) -> impl Strategy<Value = IndexBox> {
    let lo = prop::array::uniform3(-reach..reach);
    (lo, prop::array::uniform3(1..=side)).prop_map(|(lo, shape)| IndexBox::with_shape(lo, shape))
}

fn level(domain: IndexBox, boxes: Vec<IndexBox>) -> Level {
    let (ghost, nodal, precision) = ([0; 3], [false; 3], Precision::F64);
    Level { domain, boxes, ghost, nodal, precision, cell_size: [1.0; 3], step: 0 }
}

fn two_levels(coarse: IndexBox, ratio: Point, fine: Vec<IndexBox>) -> Hierarchy {
    Hierarchy {
        dims: 3,
        fields: Vec::new(),
        time: 0.0,
        prob_lo: [0.0; 3],
        prob_hi: [1.0; 3],
        coordinate_system: 0,
        levels: vec![level(coarse, vec![coarse]), level(coarse.refine(ratio), fine)],
    }
}

fn cube(lo: i64, side: usize) -> IndexBox {
    IndexBox::with_shape([lo; 3], [side; 3])
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 128,
        ..ProptestConfig::default()
    })]

    #[test]
    fn intersection_and_difference_are_those_of_sets(a in any_box(4, 6), b in any_box(4, 6)) {
        let shared = a.intersect(&b).map(|both| set(&both)).unwrap_or_default();
        prop_assert_eq!(shared, &set(&a) & &set(&b));
        prop_assert_eq!(disjoint_union(&a.subtract(&b)), &set(&a) - &set(&b));
    }

    #[test]
    fn coarsening_floors(b in any_box(9, 5), ratio in prop::array::uniform3(1..5i64)) {
        let floor = |p: Point| [0, 1, 2].map(|a| (p[a] as f64 / ratio[a] as f64).floor() as i64);
        prop_assert_eq!(set(&b.coarsen(ratio)), cells(&b).into_iter().map(floor).collect());
        prop_assert_eq!(b.refine(ratio).coarsen(ratio), b);
    }

    #[test]
    fn the_index_finds_what_a_scan_finds(
        boxes in prop::collection::vec(any_box(40, 20), 0..300),
        region in any_box(40, 30),
    ) {
        let meet = |(n, b): (usize, &IndexBox)| Some((n, b.intersect(&region)?));
        let expected: Vec<_> = boxes.iter().enumerate().filter_map(meet).collect();
        prop_assert_eq!(BoxIndex::new(boxes).meeting(&region), expected);
    }

    #[test]
    fn only_wholly_covered_cells_are_covered(
        fine in prop::collection::vec(any_box(8, 9), 0..12),
        ratio in prop::array::uniform3(1..4i64),
    ) {
        let present: BTreeSet<_> = fine.iter().flat_map(cells).collect();
        let hierarchy = two_levels(cube(-3, 7), ratio, fine);
        let whole = |c: &Point| set(&IndexBox::new(*c, *c).refine(ratio)).is_subset(&present);
        let expected: BTreeSet<_> = cells(&cube(-3, 7)).into_iter().filter(whole).collect();
        let found = Coverage::new(&hierarchy, 0).of(&Piece::whole(&hierarchy.levels[0], 0));
        prop_assert_eq!(disjoint_union(&found), expected);
    }

    #[test]
    fn boxes_that_end_at_coarse_cells_cover_just_those(
        under in prop::collection::vec(any_box(5, 4), 0..8),
        ratio in prop::array::uniform3(1..4i64),
    ) {
        let coarse = cube(-3, 7);
        let inside = under.iter().filter_map(|b| b.intersect(&coarse));
        let expected: BTreeSet<_> = inside.flat_map(|b| cells(&b)).collect();
        let hierarchy = two_levels(coarse, ratio, under.iter().map(|b| b.refine(ratio)).collect());
        let found = Coverage::new(&hierarchy, 0).of(&Piece::whole(&hierarchy.levels[0], 0));
        prop_assert_eq!(disjoint_union(&found), expected);
    }

    #[test]
    fn a_plan_holds_every_cell_once(boxes in prop::collection::vec(any_box(900, 300), 0..12)) {
        let level = level(cube(-900, 2200), boxes);
        let chunks = plan_chunks(&level, 0..level.boxes.len());
        for chunk in &chunks {
            prop_assert!(chunk.iter().map(|p| p.region.cells()).sum::<usize>() <= CHUNK_VALUES);
        }
        for (n, b) in level.boxes.iter().enumerate() {
            let parts: Vec<_> = chunks.iter().flatten().filter(|p| p.box_index == n).collect();
            prop_assert_eq!(parts.iter().map(|p| p.region.cells()).sum::<usize>(), b.cells());
            for (i, part) in parts.iter().enumerate() {
                prop_assert!(b.contains(&part.region));
                prop_assert!(parts[..i].iter().all(|p| p.region.intersect(&part.region).is_none()));
            }
        }
    }

    #[test]
    fn boxes_survive_the_wire(boxes in prop::collection::vec(any_box(1 << 30, 99), 0..20)) {
        let mut bytes = Vec::new();
        bytes.put_boxes(&boxes);
        prop_assert_eq!(Reader::new(&bytes).boxes(), Ok(boxes));
    }
}

#[test]
fn a_large_box_is_not_cut_into_slabs() {
    let chunks = plan_chunks(&level(cube(0, 512), vec![cube(0, 512)]), 0..1);
    assert_eq!(chunks.len(), 128);
    assert!(chunks.iter().flatten().all(|piece| piece.region.shape() == [512, 64, 32]));
}

#[test]
fn a_regular_grid_gives_solid_chunks() {
    let boxes = cells(&cube(0, 32)).into_iter().map(|c| IndexBox::new(c, c).refine([8; 3]));
    let level = level(cube(0, 256), boxes.collect());
    for chunk in plan_chunks(&level, 0..level.boxes.len()) {
        let hull = chunk.iter().fold(chunk[0].region, |all, piece| all.hull(&piece.region));
        assert_eq!(hull.shape(), [128, 128, 64]);
    }
}

#[test]
fn scattered_boxes_cover_their_cells_however_many_cuts_they_make() {
    // Each holds one whole coarse cell and parts of others. One grid for all would be refused.
    let fine = (0..400).map(|n| cube(4 * n, 3)).collect();
    let hierarchy = two_levels(cube(0, 800), [2; 3], fine);
    let found = Coverage::new(&hierarchy, 0).of(&Piece::whole(&hierarchy.levels[0], 0));
    assert_eq!(found, (0..400).map(|n| cube(2 * n, 1)).collect::<Vec<_>>());
}

#[test]
fn nodes_and_ghost_cells_are_never_covered() {
    let mut hierarchy = two_levels(cube(0, 4), [2; 3], vec![cube(-4, 16)]);
    hierarchy.levels[0].ghost = [1; 3];
    let piece = Piece::whole(&hierarchy.levels[0], 0);
    assert_eq!(Coverage::new(&hierarchy, 0).of(&piece), [cube(0, 4)]);
    hierarchy.levels[1].nodal[1] = true;
    assert_eq!(Coverage::new(&hierarchy, 0).of(&piece), []);
}

#[test]
fn the_unit_follows_boxes_and_coverage() {
    let hierarchy = two_levels(cube(0, 32), [2; 3], vec![cube(16, 32)]);
    assert_eq!(unit_side(&hierarchy, 0, false), 32);
    assert_eq!(unit_side(&hierarchy, 0, true), 8);
    assert_eq!(unit_side(&hierarchy, 1, true), 32);
}

//! Each kind of structure in the particles makes their chunk smaller.

use crate::support::{Case, Particle, Random};
use amric_core::Precision;
use amric_particles::{Bound, Encoder, Order};

fn column_bits(case: &Case, column: usize) -> f64 {
    case.check();
    let bytes = case.encode_with(&mut Encoder::default()).1.columns[column].bytes;
    8.0 * bytes as f64 / case.counts().iter().sum::<usize>() as f64
}

/// 16,384 particles in 16^3 cells, whose ids tell nothing about them.
fn hot() -> Case {
    let (mut case, mut random) = (Case::lattice(16, Precision::F64), Random(2));
    let particle = |id| {
        let position = [(); 3].map(|()| 16.0 * random.unit());
        let velocity = [(); 3].map(|()| 0.2 * random.normal());
        Particle { ints: vec![id, 0], reals: [&position[..], &[3.0], &velocity].concat() }
    };
    case.runs = vec![(0..1 << 14).map(particle).collect()];
    random.shuffle(&mut case.runs[0]);
    case
}

#[test]
fn a_lattice_is_found_in_any_order_and_however_ranks_dealt_its_ids() {
    let mut case = Case { order: Order::Drop, ..Case::lattice(32, Precision::F32) };
    Random(3).shuffle(&mut case.runs[0]);
    let one_rank = case.check();
    assert!(one_rank < 0.3, "{one_rank}");
    for Particle { ints, .. } in &mut case.runs[0] {
        let [x, y, z] = [1, 32, 1024].map(|stride| (ints[0] - 1) / stride % 32);
        *ints = vec![1 + x % 16 + y % 16 * 16 + z % 16 * 256, x / 16 + y / 16 * 2 + z / 16 * 4];
    }
    let eight_ranks = case.check();
    assert!(eight_ranks < 0.4, "{eight_ranks}");
    case.layout.packed_ids = true;
    for Particle { ints, .. } in &mut case.runs[0] {
        *ints = vec![i32::MIN | (ints[0] >> 8), (ints[0] << 24) | ints[1]];
    }
    assert!((case.check() - eight_ranks).abs() < 0.01);
}

#[test]
fn a_lattice_is_found_without_ids() {
    let mut case = Case::lattice(32, Precision::F32);
    let with_ids = case.check();
    case.layout.ints = 0;
    case.runs[0].iter_mut().for_each(|particle| particle.ints.clear());
    assert!((case.check() - with_ids).abs() < 0.01);
}

#[test]
fn a_random_order_costs_the_logarithm_of_the_size_of_a_tile() {
    let mut case = hot();
    let whole = column_bits(&case, 0);
    case.runs[0].sort_by_key(|particle| [2, 1].map(|axis| particle.reals[axis] as i32 / 4));
    let tiled = column_bits(&case, 0);
    assert!(whole < 14.5 && tiled < 10.5, "{whole} {tiled}");
}

#[test]
fn streaks_of_ids_with_strangers_between_them_cost_little() {
    let (mut case, mut random) = (Case::lattice(24, Precision::F32), Random(4));
    // One in 20 leaves, the last takes its place, and it comes back at the end.
    let run = &mut case.runs[0];
    let left: Vec<_> = (0..600).map(|n| run.swap_remove(20 * n + random.below(20))).collect();
    run.extend(left);
    let bits = column_bits(&case, 0);
    assert!(bits < 0.8, "{bits}");
}

#[test]
fn a_file_that_is_sorted_by_cell_gains_from_that() {
    let mut case = hot();
    let shuffled = case.check();
    case.runs[0].sort_by_key(|particle| [0, 1, 2].map(|axis| particle.reals[axis] as i32));
    let sorted = case.check();
    assert!(sorted < shuffled - 0.5, "{sorted} {shuffled}");
}

#[test]
fn noise_costs_about_its_entropy_under_each_bound() {
    let mut case = hot();
    let mut bits = |bound| {
        case.bounds[4] = bound;
        column_bits(&case, 6)
    };
    // A normal distribution has log2(4.13 sigma / step) bits.
    let entropy = (4.13f64 * 0.2 / 0.004).log2();
    let (abs, pwrel) = (bits(Bound::Abs(0.002)), bits(Bound::PwRel(0.02)));
    assert!(abs < entropy + 0.15, "{abs}");
    assert!(pwrel < 8.5, "{pwrel}");
    assert!(bits(Bound::Floored { pwrel: 0.02, floor: 0.002 }) < abs.min(pwrel));
    assert!(bits(Bound::Both { abs: 0.002, pwrel: 0.02 }) < abs.max(pwrel) + 1.0);
}

#[test]
fn exact_columns_gain_from_neighbours_from_repeats_and_from_unused_bits() {
    let mut case = Case::lattice(24, Precision::F64);
    case.bounds.fill(Bound::Exact);
    let mut random = Random(6);
    for Particle { reals, .. } in &mut case.runs[0] {
        reals[0] += 1e-5 * random.normal();
        reals[3] = [562_500.0, 562_500f64.next_up()][usize::from(random.below(100) == 0)];
        reals[4] = f64::from(random.normal() as f32);
    }
    let bits = [2, 5, 6].map(|column| column_bits(&case, column));
    assert!(bits[0] < 45.0 && bits[1] < 0.4 && bits[2] < 28.0, "{bits:?}");
}

#[test]
fn rows_that_repeat_as_a_whole_are_left_to_zstd() {
    let mut case = hot();
    case.bounds.fill(Bound::Exact);
    let run = &mut case.runs[0];
    run.sort_by_key(|particle| particle.ints[0]);
    for n in (1..run.len()).step_by(2) {
        run[n].reals = run[n - 1].reals.iter().map(|real| -real).collect();
    }
    let bytes = case.check();
    assert!(bytes <= (zstd::bulk::compress(&case.rows(), 3).unwrap().len() + 19) as f64 / 16384.0);
}

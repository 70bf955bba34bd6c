//! No particle changes its cell. `Case::check` asks every kind of reader, on every level.

use crate::support::{Case, Particle, Random, geometry};
use amric_core::Precision;
use amric_particles::{Bound, Encoder, Geometry, Layout, Order};

/// A third of the particles lie within a few units in the last place of a face of some level.
/// Some are outside the domain.
fn near_faces(geometry: Geometry, precision: Precision, bound: Bound) -> Case {
    let (lo, length, mut random) = (geometry.lo[0], geometry.hi[0] - geometry.lo[0], Random(5));
    let particle = |n: usize| {
        let mut x = lo + length * (1.2 * random.unit() - 0.1);
        if n.is_multiple_of(3) {
            let size = geometry.cell_sizes[random.below(geometry.cell_sizes.len())][0];
            let epsilon =
                if precision == Precision::F32 { f32::EPSILON.into() } else { f64::EPSILON };
            x = lo + ((x - lo) / size).round() * size;
            x += (random.below(13) as f64 - 6.0) * epsilon / 2.0 * x.abs().max(lo.abs());
        }
        Particle { ints: vec![n as i32, 0], reals: vec![x] }
    };
    Case {
        layout: Layout { ints: 2, reals: 1, dims: 1, precision, packed_ids: false },
        runs: vec![(0..3000).map(particle).collect()],
        bounds: vec![bound],
        geometry: Some(geometry),
        order: Order::Keep,
    }
}

fn is_exact(case: &Case) -> bool {
    case.encode_with(&mut Encoder::default()).1.columns[2].exact
}

#[test]
fn particles_on_faces_and_outside_the_domain_stay_in_their_cells() {
    for (lo, size, cells) in
        [(0.0, 0.3125, 64), (-1.2e-5, 7.5e-7, 32), (1.63e-5, 1e-7, 128), (0.0, 0.1, 2048)]
    {
        for precision in [Precision::F32, Precision::F64] {
            let abs = [0.002, 0.03, 5.0].map(|cells| Bound::Abs(cells * size));
            for bound in abs.into_iter().chain([Bound::PwRel(1e-5)]) {
                let case = near_faces(geometry(lo, size, cells), precision, bound);
                case.check();
                assert!(!is_exact(&case), "{lo} {size} {precision:?} {bound:?}");
            }
        }
    }
}

#[test]
fn cell_sizes_with_few_digits_keep_the_faces_of_every_level() {
    let cell_sizes = vec![[0.033_333_3; 3], [0.016_666_7; 3], [0.008_333_33; 3]];
    let geometry = Geometry { lo: [0.0; 3], hi: [1.0; 3], cell_sizes };
    let case = near_faces(geometry, Precision::F64, Bound::Abs(1e-4));
    case.check();
    assert!(!is_exact(&case));
}

#[test]
fn positions_stay_exact_on_a_mesh_that_makes_no_sense() {
    for size in [0.0, f64::NAN, f64::INFINITY, 0.07] {
        let mut case = near_faces(geometry(0.0, 0.1, 64), Precision::F64, Bound::Abs(1e-3));
        case.geometry.as_mut().unwrap().cell_sizes[2] = [size; 3];
        assert!(is_exact(&case), "{size}");
    }
}

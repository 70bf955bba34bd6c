//! Small particles that between them use every part of the format.

use crate::support::{Case, Random};
use amric_core::Precision;
use amric_particles::{Bound, Order};

pub fn samples() -> [(&'static str, Case); 6] {
    let mut tiled = Case::lattice(8, Precision::F32);
    let run = &mut tiled.runs[0];
    Random(7).shuffle(&mut run[100..400]);
    run.sort_by_key(|particle| particle.reals[1] >= 4.0);
    run[9].reals[5] = f64::NAN;
    let short = run.split_off(500);
    tiled.runs.extend([Vec::new(), short]);

    let mut mixed = Case { order: Order::Drop, geometry: None, ..Case::lattice(7, Precision::F64) };
    mixed.bounds[0] = Bound::Abs(1e-11);
    mixed.bounds[4] = Bound::PwRel(0.01);
    mixed.bounds[5] = Bound::Both { abs: 0.003, pwrel: 0.01 };
    mixed.bounds[6] = Bound::Floored { pwrel: 0.01, floor: 0.003 };
    mixed.layout.packed_ids = true;
    let mut random = Random(10);
    for particle in &mut mixed.runs[0] {
        particle.reals[4] = random.normal();
    }

    let (mut wide, mut random) = (Case::lattice(7, Precision::F32), Random(8));
    for particle in &mut wide.runs[0] {
        let decades = random.normal() * f64::from(1 << random.below(30));
        particle.reals.extend([decades, random.normal().max(0.0), random.normal()]);
        particle.reals[..3].iter_mut().for_each(|x| *x += 0.01 * random.normal());
        particle.reals[3] = f64::from(particle.ints[0] / 100);
        particle.ints.extend([random.below(50) as i32, random.bits() as i32]);
    }
    (wide.layout.ints, wide.layout.reals, wide.bounds) = (4, 10, vec![Bound::Exact; 10]);

    let mut nameless = Case::lattice(7, Precision::F64);
    (nameless.layout.ints, nameless.layout.dims) = (0, 2);
    nameless.runs[0].iter_mut().for_each(|particle| particle.ints.clear());

    let mut raw = Case::lattice(1, Precision::F32);
    raw.runs[0][0].ints[1] = 77_777;
    let mut repeated = Case::lattice(1, Precision::F64);
    repeated.runs = vec![repeated.runs[0].clone(); 9];
    repeated.runs[4][0].reals = vec![0.1; 7];

    [
        ("tiled", tiled),
        ("mixed", mixed),
        ("wide", wide),
        ("nameless", nameless),
        ("raw", raw),
        ("repeated", repeated),
    ]
}

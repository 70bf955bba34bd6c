//! Damage is detected, and no bytes bring the decoder down.

use crate::support::{Case, Random};
use amric_core::Precision;
use amric_particles::{Bound, Decoder, Header, Order};

/// Small particles that between them use every part of the format.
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

fn sealed(content: &[u8]) -> Vec<u8> {
    [content, &crc32fast::hash(content).to_le_bytes()].concat()
}

#[test]
fn any_changed_byte_and_any_cut_is_detected() {
    let mut decoder = Decoder::default();
    let chunk = samples()[0].1.encode();
    for at in 0..chunk.len() {
        let mut changed = chunk.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(Header::read(&changed).is_err());
        assert!(decoder.decode(&changed, &mut Vec::new()).is_err());
        assert!(decoder.decode(&chunk[..at], &mut Vec::new()).is_err());
    }
}

#[test]
fn a_matching_checksum_does_not_let_damage_do_harm() {
    let (mut decoder, mut rows, mut random) = (Decoder::default(), Vec::new(), Random(9));
    for (name, case) in samples() {
        let chunk = case.encode();
        let content = &chunk[..chunk.len() - 4];
        assert!(decoder.decode(&sealed(&[content, &[0]].concat()), &mut rows).is_err(), "{name}");
        for _ in 0..1500 {
            let (mut changed, at) = (content.to_vec(), random.below(content.len()));
            changed[at] = [0, 0xff, changed[at] ^ (1 << random.below(8))][random.below(3)];
            if let Ok(header) = decoder.decode(&sealed(&changed), &mut rows) {
                assert_eq!(rows.len(), header.particles() * header.layout.row_bytes());
            }
        }
        for length in (0..content.len()).step_by(content.len() / 100 + 1) {
            assert!(decoder.decode(&sealed(&content[..length]), &mut rows).is_err(), "{name}");
        }
    }
}

#[test]
fn a_header_from_the_future_or_beyond_the_limits_is_refused() {
    let refusal = |content: &[u8]| Header::read(&sealed(content)).unwrap_err().0;
    assert!(refusal(&[2, 0, 3, 2, 3, 0, 0]).contains("version"));
    assert!(refusal(&[1, 8, 3, 2, 3, 0, 0]).contains("flag"));
    assert!(refusal(&[1, 0, 3, 2, 2, 0, 0]).contains("position"));
    assert!(refusal(&[1, 0, 3, 2, 3, 2, 0x80, 0x80, 0x10, 1, 3]).contains("limit"));
}

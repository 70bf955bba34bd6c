//! Any particles come back within their bounds.

use crate::support::{Case, Particle, Random, geometry, wave};
use amric_core::Precision;
use amric_particles::{Bound, Decoder, Encoder, Layout, MAX_RUNS, Order};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SPECIAL: [f64; 12] = [
    0.0,
    -0.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::from_bits(0xfff0_0000_0000_1234),
    f64::NAN,
    f64::MAX,
    f32::MIN as f64,
    5e-324,
    -1e-42,
    1e30,
    1.0,
];

fn real(style: usize, n: usize, random: &mut Random) -> f64 {
    match style {
        0 => 4.0 + 3.0 * wave(n as f64 / 200.0) + 0.01 * random.normal(),
        1 => random.normal(),
        2 => random.normal() * 2f64.powi(random.below(240) as i32 - 120),
        3 => f64::from_bits(random.bits()),
        4 => 562_500.0 + random.below(3) as f64,
        5 => f64::from(random.normal() as f32),
        6 => (random.normal() - 0.5).max(0.0),
        7 => random.normal() * 1e-310,
        8 => random.normal() * 1e-40,
        9 => (2.0 * random.unit() - 1.0) * f64::MAX,
        10 => 1e6 + random.unit(),
        _ => -2.5,
    }
}

fn int(style: usize, n: usize, random: &mut Random) -> i32 {
    match style {
        0 => n as i32 + 1,
        1 => 0,
        2 => random.below(5) as i32 - 2,
        3 => random.bits() as i32,
        4 => i32::MAX.wrapping_add(3 * n as i32 - 100),
        _ => random.below(3000) as i32,
    }
}

fn bound() -> impl Strategy<Value = Bound> {
    let size = || {
        prop::sample::select(
            &[0.0, 1e-320, 1e-17, 3e-15, 1e-10, 2e-7, 1e-4, 1e-2, 0.7, 50.0, f64::INFINITY][..],
        )
    };
    prop_oneof![
        Just(Bound::Exact),
        size().prop_map(Bound::Abs),
        size().prop_map(Bound::PwRel),
        (size(), size()).prop_map(|(abs, pwrel)| Bound::Both { abs, pwrel }),
        (size(), size()).prop_map(|(pwrel, floor)| Bound::Floored { pwrel, floor }),
    ]
}

prop_compose! {
    fn case()(
        ints in prop::collection::vec(0..6usize, 0..5),
        reals in prop::collection::vec((0..12usize, bound()), 1..12),
        counts in prop::collection::vec(prop_oneof![0..4usize, 0..700usize], 0..4),
        dims in 1..=3usize,
        [double, packed_ids, keep, meshed, shuffled, odd] in any::<[bool; 6]>(),
        seed: u64,
    ) -> Case {
        let mut random = Random(seed);
        let mut run = |&count: &usize| {
            let mut particle = |n| Particle {
                ints: ints.iter().map(|&style| int(style, n, &mut random)).collect(),
                reals: reals.iter().map(|&(style, _)| match random.below(40 * SPECIAL.len()) {
                    pick if odd && pick < SPECIAL.len() => SPECIAL[pick],
                    _ => real(style, n, &mut random),
                }).collect(),
            };
            let mut run: Vec<_> = (0..count).map(&mut particle).collect();
            random.shuffle(&mut run[..if shuffled { count } else { 0 }]);
            run
        };
        let precision = if double { Precision::F64 } else { Precision::F32 };
        let dims = dims.min(reals.len());
        Case {
            layout: Layout { ints: ints.len(), reals: reals.len(), dims, precision, packed_ids },
            runs: counts.iter().map(&mut run).collect(),
            bounds: reals.iter().map(|&(_, bound)| bound).collect(),
            geometry: meshed.then(|| geometry(-1.1, 0.3, 32)),
            order: if keep { Order::Keep } else { Order::Drop },
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_promise_holds(case in case()) {
        case.check();
    }
}

#[test]
fn what_was_coded_before_leaves_no_trace() {
    let mut exact = Case::lattice(9, Precision::F64);
    exact.bounds.fill(Bound::Exact);
    let (mut encoder, mut decoder, mut rows) = (Encoder::default(), Decoder::default(), Vec::new());
    for case in [Case::lattice(12, Precision::F32), exact, Case::lattice(10, Precision::F64)] {
        let chunk = case.encode_with(&mut encoder).0;
        assert_eq!(chunk, case.encode());
        decoder.decode(&chunk, &mut rows).unwrap();
        assert_eq!(rows, case.check_chunk(&chunk));
    }
}

#[test]
fn a_full_chunk_in_any_order_comes_back() {
    let mut case = Case::lattice(51, Precision::F32);
    case.runs[0].truncate(1 << 17);
    assert_eq!(case.runs[0].len(), case.layout.max_particles());
    Random(1).shuffle(&mut case.runs[0]);
    case.check();
}

#[test]
fn bad_arguments_are_refused_and_nothing_is_written() {
    let case = Case::lattice(2, Precision::F32);
    let refusal = |case: &Case, runs: &[usize]| {
        let mut out = Vec::new();
        let result =
            Encoder::default().encode(&case.layout, runs, &case.rows(), &case.settings(), &mut out);
        assert!(out.is_empty());
        result.unwrap_err().0
    };
    assert!(refusal(&case, &[7]).contains("length"));
    assert!(refusal(&case, &[usize::MAX, 9]).contains("too many"));
    assert!(refusal(&case, &vec![0; MAX_RUNS + 1]).contains("too many"));
    assert!(refusal(&Case { bounds: vec![], ..case.clone() }, &[8]).contains("one bound"));
    for bad in [Bound::Abs(-1.0), Bound::PwRel(f64::NAN)] {
        assert!(refusal(&Case { bounds: vec![bad; 7], ..case.clone() }, &[8]).contains("negative"));
    }
    let layout = Layout { dims: 4, ..case.layout };
    assert!(refusal(&Case { layout, ..case }, &[8]).contains("position"));
}

//! `--covered drop` stores every uncovered cell once and no other, and refills the rest.

use crate::round_trip::column;
use crate::support::Scratch;
use amric::{Archive, Bound, CompressOptions, Covered, Engine, Plotfile, Preset, RestoreOptions};
use amric_benches::{noise, tiles};
use amric_core::{Hierarchy, IndexBox, Point};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const BOUND: f64 = 0.01;

fn cells(b: IndexBox) -> impl Iterator<Item = Point> {
    b.rows().flat_map(move |[_, y, z]| (b.lo[0]..=b.hi[0]).map(move |x| [x, y, z]))
}

/// The finer cells over `cell`, if they all exist.
fn children(hierarchy: &Hierarchy, level: usize, cell: Point) -> Option<IndexBox> {
    let fine = IndexBox::new(cell, cell).refine(hierarchy.ratio(level)?);
    let shared = hierarchy.levels[level + 1].boxes.iter().filter_map(|b| b.intersect(&fine));
    (shared.map(|b| b.cells()).sum::<usize>() == fine.cells()).then_some(fine)
}

/// Noise, except that a covered cell is the average of the finer ones.
fn averaged(hierarchy: &Hierarchy, level: usize, cell: Point) -> f64 {
    match children(hierarchy, level, cell) {
        Some(fine) => {
            cells(fine).map(|c| averaged(hierarchy, level + 1, c)).sum::<f64>()
                / fine.cells() as f64
        }
        None => noise([cell[0], cell[1], cell[2], level as i64]),
    }
}

/// Three levels whose boxes are a random choice of tiles, which need not align with coarse cells.
fn any_hierarchy() -> impl Strategy<Value = Hierarchy> {
    let ratios = prop::array::uniform2(prop::array::uniform3(1..=3i64));
    (1..=3usize, -6..3i64, ratios, 3..9usize, any::<i64>(), 0..2i64).prop_map(
        |(dims, lo, ratios, side, seed, ghost)| {
            let only = |point: Point, rest| {
                std::array::from_fn(|a| if a < dims { point[a] } else { rest })
            };
            let mut domain =
                IndexBox::new(only([lo; 3], 0), only([lo + [0, 40, 11, 5][dims]; 3], 0));
            let boxes = vec![tiles(domain, side), Vec::new(), Vec::new()];
            let mut hierarchy = amric_benches::hierarchy(dims, domain, &["a"], boxes);
            hierarchy.levels[0].ghost = only([ghost; 3], 0);
            for (level, ratio) in hierarchy.levels[1..].iter_mut().zip(ratios) {
                domain = domain.refine(only(ratio, 1));
                let chosen = |b: &IndexBox| noise([b.lo[0], b.lo[1], b.lo[2], seed]) > -0.2;
                (level.domain, level.boxes) = (domain, tiles(domain, side + domain.shape()[0] / 8));
                level.boxes.retain(chosen);
            }
            hierarchy
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        cases: 32,
        ..ProptestConfig::default()
    })]

    #[test]
    fn averages_are_refilled_within_the_bound(hierarchy in any_hierarchy(), preset in 0..Preset::ALL.len()) {
        let (scratch, mut engine) = (Scratch::new(), Engine::cpu(2).unwrap());
        let [plt, path, out] = ["plt", "a.h5", "out"].map(|name| scratch.path(name));
        amric_benches::write(&plt, &hierarchy, |level, _, cell| averaged(&hierarchy, level, cell));
        let mut options = CompressOptions::new(Bound::Abs(BOUND));
        (options.covered, options.preset) = (Covered::Drop, Some(Preset::ALL[preset]));
        engine.compress(&plt, &path, &options).unwrap();
        let (original, archive) = (Plotfile::open(&plt).unwrap(), Archive::open(&path).unwrap());
        engine.decompress(&archive, &out, &RestoreOptions::default()).unwrap();
        let restored = Plotfile::open(&out).unwrap();
        for (was, is) in column(&original, 0).into_iter().zip(column(&restored, 0)) {
            prop_assert!((was - is).abs() <= BOUND + 1e-14);
        }

        let report = engine.verify(Some(&original), &archive).unwrap();
        let mut covered = 0;
        for (n, level) in hierarchy.levels.iter().enumerate() {
            let all = level.boxes.iter().flat_map(|&b| cells(b));
            covered += all.filter(|&cell| children(&hierarchy, n, cell).is_some()).count();
            for b in 0..level.boxes.len() {
                prop_assert_eq!(archive.read_box::<f64>(0, n, b).unwrap(), restored.read_box::<f64>(0, n, b).unwrap());
            }
        }
        prop_assert!(report.ok);
        prop_assert_eq!(report.fields[0].dropped_cells, covered as u64);
    }
}

#[test]
fn dropped_cells_are_reported_apart_and_exact_fields_keep_them() {
    let scratch = Scratch::with("formats/covered-not-average");
    let size = |flags| {
        scratch.json(&format!("compress plt -o a.h5 --rel 1e-4 --force {flags}"))["archive_bytes"]
            .as_u64()
    };
    assert!(size("--field tracer=lossless") > size("--field tracer=lossless --covered drop"));
    assert_eq!(scratch.json("info a.h5")["archive"]["covered"], "drop");
    let report = scratch.json("verify plt a.h5");
    let [lossy, exact] = [0, 2].map(|field| &report["fields"][field]);
    assert!(lossy["dropped_max_error"].as_f64() > lossy["allowed_error"].as_f64());
    assert_eq!(exact["dropped_cells"], 0);
}

#[test]
fn nodal_values_are_kept() {
    let scratch = Scratch::with("formats/nodal");
    scratch.ok("compress plt -o a.h5 --rel 1e-3 --covered drop");
    assert_eq!(scratch.json("verify plt a.h5")["fields"][0]["dropped_cells"], 0);
}

#[test]
fn dropped_f32_cells_read_as_f64_are_those_of_the_restore() {
    let scratch = Scratch::with("formats/float32");
    scratch.ok("compress plt -o a.h5 --rel 1e-3 --covered drop");
    assert_ne!(scratch.json("verify plt a.h5")["fields"][0]["dropped_cells"], 0);
    scratch.ok("decompress a.h5 -o out");
    let archive = Archive::open(scratch.path("a.h5")).unwrap();
    let restored = Plotfile::open(scratch.path("out")).unwrap();
    for b in 0..restored.hierarchy().levels[0].boxes.len() {
        let expected = restored.read_box::<f32>(0, 0, b).unwrap().mapv(f64::from);
        assert_eq!(archive.read_box::<f64>(0, 0, b).unwrap(), expected);
    }
}

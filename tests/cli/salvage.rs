//! `decompress --salvage` restores all that is intact, names the rest, and invents nothing.

use crate::round_trip::column;
use crate::support::{Scratch, expect_failure};
use amric::{Engine, Plotfile, RestoreOptions, SalvageReport};
use std::fs;

/// Salvages `bytes` into `out`, and checks every cell against `right`: the same, or NaN in a field
/// that is said to be lost. Returns the report and the number of NaNs.
fn salvage(scratch: &Scratch, engine: &mut Engine, bytes: &[u8]) -> (SalvageReport, usize) {
    fs::write(scratch.path("b.h5"), bytes).unwrap();
    let mut options = RestoreOptions::default();
    options.force = true;
    let report = engine.salvage(scratch.path("b.h5"), scratch.path("out"), &options).unwrap();
    let [right, out] = ["right", "out"].map(|name| Plotfile::open(scratch.path(name)).unwrap());
    let mut nans = 0;
    for (field, name) in right.hierarchy().fields.iter().enumerate() {
        let is_lost = report.lost.iter().any(|lost| lost.field.as_ref() == Some(name));
        for (was, is) in column(&right, field).into_iter().zip(column(&out, field)) {
            assert!(was == is || (is.is_nan() && is_lost), "{name}");
            nans += usize::from(is.is_nan());
        }
    }
    assert_eq!(report.complete, scratch.same("right", "out"));
    (report, nans)
}

fn archive(sample: &str, flags: &str) -> (Scratch, Vec<u8>) {
    let scratch = Scratch::with(sample);
    scratch.ok(&format!("compress plt -o a.h5 {flags}"));
    scratch.ok("decompress a.h5 -o right");
    let bytes = fs::read(scratch.path("a.h5")).unwrap();
    (scratch, bytes)
}

#[test]
fn no_lost_sector_takes_more_than_what_lay_in_it() {
    let (scratch, intact) =
        archive("nyx32", "--rel 1e-3 --positions cells:1e-2 --particles rel:1e-3");
    let (mut engine, mut seen) = (Engine::cpu(1).unwrap(), Vec::new());
    for start in (0..intact.len()).step_by(4096) {
        let mut bytes = intact.clone();
        bytes.iter_mut().skip(start).take(4096).for_each(|byte| *byte = 0);
        // Most of the file is a chunk of particles, whose sectors are all alike.
        if seen.len() > 2 && seen[seen.len() - 2..] == [true; 2] && start + 40_000 < intact.len() {
            continue;
        }
        let (report, _) = salvage(&scratch, &mut engine, &bytes);
        assert!(report.lost.iter().all(|lost| lost.level.is_some()), "{start}: {report:?}");
        assert!(report.lost.len() < 6, "{start}: {report:?}");
        for file in ["job_info", "comoving_a"] {
            let is_lost = report.lost_files.iter().any(|lost| lost == file);
            assert_eq!(scratch.path("out").join(file).exists(), !is_lost);
        }
        seen.push(report.lost_particles > 0);
    }
    assert!(seen.contains(&true));
}

#[test]
fn a_cut_archive_gives_what_is_left() {
    for (sample, flags) in
        [("formats/header-v1", "--lossless"), ("hdf5/amrex-multi.h5", "--rel 1e-6")]
    {
        let (scratch, intact) = archive(sample, flags);
        let mut engine = Engine::cpu(1).unwrap();
        let mut after_cut = |kept: usize| salvage(&scratch, &mut engine, &intact[..kept]);
        assert!(after_cut(intact.len() - 1).0.complete);
        let (half, little) = (after_cut(intact.len() / 3).1, after_cut(2000).1);
        assert!(0 < half && half < little, "{sample}: {half}, {little}");
    }
}

#[test]
fn a_lost_fine_chunk_takes_only_the_dropped_cells_under_it() {
    let (scratch, mut bytes) = archive("formats/three-levels", "--rel 1e-9 --covered drop");
    let (mut engine, hierarchy) =
        (Engine::cpu(1).unwrap(), Plotfile::open(scratch.path("plt")).unwrap());
    let finest = hierarchy.hierarchy().levels[2].stored_cells() as usize;
    for at in (2000..bytes.len()).step_by(1500) {
        bytes[at] ^= 1;
        let (report, nans) = salvage(&scratch, &mut engine, &bytes);
        if report.lost.first().is_some_and(|lost| lost.level == Some(2)) {
            assert!(finest < nans && nans <= finest + finest / 8 + finest / 64, "{nans}");
            return;
        }
        bytes[at] ^= 1;
    }
    panic!("no chunk of the finest level was hit");
}

#[test]
fn the_command_lists_the_losses_and_its_result_is_a_whole_plotfile() {
    let (scratch, intact) = archive("formats/warpx-particles", "--lossless");
    scratch.ok("decompress a.h5 -o sound --salvage");
    scratch.edit("a.h5", |bytes| bytes.truncate(intact.len() / 8));
    scratch.fails("decompress a.h5 -o out", 1, "--salvage");
    let output = scratch.run("decompress a.h5 -o out --salvage");
    expect_failure(&output, 1, "not all");
    let list = String::from_utf8(output.stdout).unwrap();
    for line in ["lost: field \"", "level 0, boxes 0", "electrons", "lost: file warpx_job_info"] {
        assert!(list.contains(line), "{line:?} is not in {list}");
    }
    assert_eq!(scratch.json("info out")["species"][0]["particles"], 0);
    scratch.ok("compress out -o again.h5 --lossless --verify");
}

//! Particles come back exactly, or within their bounds and their cells.

use crate::support::Scratch;
use amric::{Archive, Plotfile};
use serde_json::Value;

const BOUNDED: &str = "--rel 1e-3 --positions cells:1e-2 --particles rel:1e-3";

/// Every column of the first species of a plotfile.
fn columns(scratch: &Scratch, name: &str) -> Vec<Vec<f64>> {
    let plotfile = Plotfile::open(scratch.path(name)).unwrap();
    let particles = plotfile.particles()[0];
    particles.read_all(&(0..particles.components().len()).collect::<Vec<_>>()).unwrap()
}

fn largest_error(was: &[f64], is: &[f64]) -> f64 {
    assert_eq!(was.len(), is.len());
    was.iter().zip(is).map(|(was, is)| (was - is).abs()).fold(0.0, f64::max)
}

fn extremes(values: &[f64]) -> (f64, f64) {
    values.iter().fold((f64::MAX, f64::MIN), |(min, max), &x| (min.min(x), max.max(x)))
}

fn bytes_per_particle(report: &Value) -> f64 {
    let species = &report["species"][0];
    species["stored_bytes"].as_f64().unwrap() / species["particles"].as_f64().unwrap()
}

/// Whether each component of the first species is exact.
fn exact(report: &Value) -> Vec<bool> {
    let components = report["species"][0]["components"].as_array().unwrap();
    components.iter().map(|component| component["exact"] == true).collect()
}

#[test]
fn particles_are_exact_by_default_and_compress_says_what_a_bound_would_save() {
    let scratch = Scratch::with("nyx32");
    let report = scratch.json("compress plt -o a.h5 --rel 1e-3 --verify");
    assert!(bytes_per_particle(&report) < 19.5);
    scratch.ok("decompress a.h5 -o out");
    assert!(scratch.same("plt/DM", "out/DM"));
    let bounded = scratch.json(&format!("compress plt -o b.h5 {BOUNDED}"));
    let promised = report["bytes_with_bounded_particles"].as_f64().unwrap();
    assert!((promised / bounded["archive_bytes"].as_f64().unwrap() - 1.0).abs() < 0.25);
    assert_eq!(bounded["bytes_with_bounded_particles"], Value::Null);
}

#[test]
fn bounded_particles_keep_their_bounds_ranges_and_cells() {
    let scratch = Scratch::with("nyx32");
    let report = scratch.json(&format!("compress plt -o a.h5 {BOUNDED} --verify"));
    assert!(report["whole_ratio"].as_f64() > Some(12.0) && bytes_per_particle(&report) < 4.9);
    scratch.ok("decompress a.h5 -o out");
    let (was, is) = (columns(&scratch, "plt"), columns(&scratch, "out"));
    let mesh = Plotfile::open(scratch.path("plt")).unwrap().hierarchy().clone();
    let side = mesh.levels.last().unwrap().cell_size[0];
    // id, cpu, x, y, z, mass, and three velocities.
    for (column, (was, is)) in was.iter().zip(&is).enumerate() {
        let ((min, max), error) = (extremes(was), largest_error(was, is));
        assert!(is.iter().all(|value| (min..=max).contains(value)));
        match column {
            0 | 1 | 5 => assert_eq!(error, 0.0),
            2..5 => {
                assert!(0.0 < error && error <= 1e-2 * side);
                assert!(was.iter().zip(is).all(|(a, b)| (a / side).floor() == (b / side).floor()));
            }
            _ => assert!(0.0 < error && error <= 1e-3 * (max - min)),
        }
    }
}

#[test]
fn a_dropped_order_is_smaller_and_keeps_each_particle_in_its_grid() {
    let scratch = Scratch::with("nyx32");
    let report =
        scratch.json(&format!("compress plt -o a.h5 {BOUNDED} --particle-order drop --verify"));
    assert!(bytes_per_particle(&report) < 4.4);
    let plotfile = Plotfile::open(scratch.path("plt")).unwrap();
    let archive = Archive::open(scratch.path("a.h5")).unwrap();
    let mut ids = plotfile.particles()[0].read_grid(&[0], 1, 2).unwrap().remove(0);
    assert!(!ids.is_sorted());
    ids.sort_by(f64::total_cmp);
    assert_eq!(archive.particles()[0].read_grid(&[0], 1, 2).unwrap(), [ids]);
}

#[test]
fn ids_positions_and_masses_take_a_bound_only_by_name() {
    let scratch = Scratch::with("nyx32");
    // The masses are all equal, and so would be exact under any bound.
    scratch.replace("plt/DM/Header", "mass\nxvel", "other\nmass");
    let with = |flags: &str| {
        exact(&scratch.json(&format!("compress plt -o a.h5 --force --lossless {flags}")))
    };
    let lossy = |columns: &[usize]| (0..9).map(|n| !columns.contains(&n)).collect::<Vec<_>>();
    assert_eq!(with("--component DM/*=rel:1e-2"), lossy(&[7, 8]));
    assert_eq!(with("--particles rel:1e-2 --component DM/?vel=lossless"), lossy(&[]));
    assert_eq!(with("--component */mass=rel:1e-2 --component DM/y=abs:1e-3"), lossy(&[3, 6]));
    for (flags, cause) in [
        ("--component DM/id=abs:1", "DM/id is an integer"),
        ("--component gas/*=abs:1", "there is no component \"gas/*\""),
        ("--particles cells:1", "only for particles' positions"),
    ] {
        scratch.fails(&format!("compress plt -o b.h5 --lossless {flags}"), 2, cause);
    }
}

#[test]
fn a_region_holds_the_particles_that_a_restore_has_there() {
    let scratch = Scratch::with("nyx32");
    scratch.ok(&format!("compress plt -o a.h5 {BOUNDED}"));
    scratch.ok("decompress a.h5 -o out");
    let all = columns(&scratch, "out");
    let archive = Archive::open(scratch.path("a.h5")).unwrap();
    let side = archive.hierarchy().prob_hi[0];
    let (lo, hi) = ([0.1 * side, 0.0, 0.45 * side], [0.4 * side, side, 0.7 * side]);
    let inside = |row: &usize| (0..3).all(|a| (lo[a]..hi[a]).contains(&all[2 + a][*row]));
    let expected: Vec<_> = (0..all[0].len()).filter(inside).map(|row| all[7][row]).collect();
    assert!(expected.len() > 100);
    let particles = archive.particles()[0];
    let yvel = particles.component("yvel").unwrap();
    assert_eq!(particles.read_region(&[yvel], lo, hi).unwrap(), [expected]);
}

#[test]
fn a_partial_restore_has_the_species_that_are_chosen() {
    let scratch = Scratch::with("nyx32");
    scratch.ok("compress plt -o a.h5 --rel 1e-3");
    scratch.ok("decompress a.h5 -o none --fields density");
    assert!(!scratch.path("none/DM").exists());
    scratch.ok("decompress a.h5 -o some --fields density --species DM");
    assert!(scratch.same("plt/DM", "some/DM"));
    let coarse = scratch.json("decompress a.h5 -o coarse --max-level 0 --species D?");
    assert!(coarse["warnings"][0].as_str().unwrap().contains("on finer levels are left out"));
    let (whole, part) = (columns(&scratch, "plt"), columns(&scratch, "coarse"));
    assert!(whole[2].len() > part[2].len() && whole[2].starts_with(&part[2]));
    scratch.fails("decompress a.h5 -o out --species gas", 2, "\"gas\"");
}

#[test]
fn sweep_and_the_benchmark_code_what_compress_does() {
    let scratch = Scratch::with("formats/warpx-particles");
    let species = scratch.json(&format!("compress plt -o a.h5 {BOUNDED}"))["species"].clone();
    assert_eq!(scratch.json("info a.h5")["species"], species);
    assert_eq!(scratch.json(&format!("sweep plt {BOUNDED}"))["trials"][0]["species"], species);
    let bench = scratch.json(&format!("bench codec plt {BOUNDED} --threads 1"));
    assert_eq!(bench["particles"]["compressed_bytes"], species[0]["stored_bytes"]);
}

#[test]
fn a_species_that_cannot_be_read_stays_exact_with_a_warning_if_it_has_a_bound() {
    let scratch = Scratch::with("nyx32");
    scratch.replace("plt/DM/Header", "Two_Dot_Zero", "Two_Dot_Nine");
    let warnings = |flags: &str| {
        let report =
            scratch.json(&format!("compress plt -o a.h5 --force --rel 1e-7 --verify{flags}"));
        report["warnings"].to_string()
    };
    assert!(!warnings("").contains("DM"));
    assert!(warnings(" --component DM/xvel=abs:1").contains("DM is stored as it is"));
    scratch.ok("decompress a.h5 -o out");
    assert!(scratch.same("plt/DM", "out/DM"));
}

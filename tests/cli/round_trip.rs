//! Nothing is lost, the bound holds, and the bytes depend on nothing but the input and options.

use crate::support::{Scratch, data};
use amric::{Plotfile, Preset};

fn samples() -> Vec<String> {
    let paths = data("formats").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let name =
        |path: std::path::PathBuf| format!("formats/{}", path.file_name().unwrap().display());
    let mut names: Vec<_> = paths.filter(|path| path.is_dir()).map(name).collect();
    names.sort();
    assert!(names.len() > 30);
    names.into_iter().chain(["nyx32".into()]).collect()
}

/// Every stored value of one field.
pub fn column(plotfile: &Plotfile, field: usize) -> Vec<f64> {
    let levels = plotfile.hierarchy().levels.iter().enumerate();
    let boxes = levels.flat_map(|(n, level)| (0..level.boxes.len()).map(move |b| (n, b)));
    boxes.flat_map(|(level, b)| plotfile.read_box::<f64>(field, level, b).unwrap()).collect()
}

/// Checks `out` against `plt`. `allowed` takes a value and its field's span.
pub fn check_bound(scratch: &Scratch, allowed: impl Fn(f64, f64) -> f64) {
    let [original, restored] =
        ["plt", "out"].map(|name| Plotfile::open(scratch.path(name)).unwrap());
    assert_eq!(original.hierarchy(), restored.hierarchy());
    for field in 0..original.hierarchy().fields.len() {
        let values = column(&original, field);
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let (min, max) = (finite().fold(f64::MAX, f64::min), finite().fold(f64::MIN, f64::max));
        for (&was, is) in values.iter().zip(column(&restored, field)) {
            let near = (was - is).abs() <= allowed(was, max - min) && (min..=max).contains(&is);
            assert!(was.to_bits() == is.to_bits() || near, "field {field}: {was} became {is}");
        }
    }
}

#[test]
fn lossless_gives_back_every_byte() {
    for sample in samples() {
        let scratch = Scratch::with(&sample);
        scratch.ok("compress plt -o a.h5 --lossless --covered drop --verify");
        scratch.ok("decompress a.h5 -o out");
        assert!(scratch.same("plt", "out"), "{sample}");
    }
}

#[test]
fn every_bound_holds_on_every_sample() {
    type Allowed = fn(f64, f64) -> f64;
    let bounds: [(&str, Allowed); 3] = [
        ("--rel 1e-3", |_, span| 1e-3 * span),
        ("--abs 0.01", |_, _| 0.01),
        ("--pwrel 0.02", |value, _| 0.02 * value.abs()),
    ];
    for (n, sample) in samples().iter().enumerate() {
        let scratch = Scratch::with(sample);
        for (k, (bound, allowed)) in bounds.iter().enumerate() {
            let preset = Preset::ALL[(n + k) % Preset::ALL.len()].name();
            scratch.ok(&format!("compress plt -o a.h5 {bound} --preset {preset} --verify --force"));
            scratch.ok("decompress a.h5 -o out --force");
            check_bound(&scratch, allowed);
            assert!(scratch.same("plt/Header", "out/Header"), "{sample}");
        }
    }
}

#[test]
fn side_files_are_exact_under_a_lossy_bound() {
    let scratch = Scratch::with("nyx32");
    scratch.ok("compress plt -o a.h5 --rel 1e-2");
    scratch.ok("decompress a.h5 -o out");
    for name in ["DM", "job_info", "comoving_a"] {
        assert!(scratch.same(&format!("plt/{name}"), &format!("out/{name}")), "{name}");
    }
}

#[test]
fn threads_do_not_change_an_archive() {
    let scratch = Scratch::with("nyx32");
    scratch.ok("compress plt -o one.h5 --rel 1e-3 --threads 1");
    scratch.ok("compress plt -o five.h5 --rel 1e-3 --threads 5");
    assert!(scratch.same("one.h5", "five.h5"));
}

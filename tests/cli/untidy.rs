//! Plotfiles as they look after editors, copies and other tools have been at them.

use crate::round_trip::{check_bound, column};
use crate::support::Scratch;
use amric::Plotfile;
use amric_core::{IndexBox, Precision};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

const TEXTS: [&str; 3] = ["plt/Header", "plt/Level_0/Cell_H", "plt/Level_1/Cell_H"];

/// Checks both kinds of round trip, and returns the last field after the lossy one.
#[track_caller]
fn round_trips(scratch: &Scratch) -> Vec<f64> {
    scratch.ok("compress plt -o exact.h5 --lossless --verify --force");
    scratch.ok("decompress exact.h5 -o out --force");
    assert!(scratch.same("plt", "out"));
    scratch.ok("compress plt -o a.h5 --rel 1e-3 --verify --force");
    scratch.ok("decompress a.h5 -o out --force");
    check_bound(scratch, |_, span| 1e-3 * span);
    let restored = Plotfile::open(scratch.path("out")).unwrap();
    column(&restored, restored.hierarchy().fields.len() - 1)
}

#[test]
fn line_endings_do_not_change_the_values() {
    for version in 1..=4 {
        let scratch = Scratch::with(&format!("formats/header-v{version}"));
        let clean = round_trips(&scratch);
        TEXTS.iter().for_each(|text| scratch.replace(text, "\n", "\r\n"));
        assert_eq!(round_trips(&scratch), clean);
        for text in TEXTS {
            scratch.edit(text, |bytes| bytes.truncate(bytes.trim_ascii_end().len()));
        }
        assert_eq!(round_trips(&scratch), clean);
    }
}

#[test]
fn stray_files_links_and_bytes_come_back() {
    let scratch = Scratch::with("formats/scattered-fabs");
    fs::write(scratch.path("plt/.DS_Store"), [0, 1, 2]).unwrap();
    fs::write(scratch.path("plt/Level_0/empty"), "").unwrap();
    fs::create_dir_all(scratch.path("plt/a/b")).unwrap();
    fs::write(scratch.path("plt/a/run.sh"), vec![b'#'; 9 << 20]).unwrap();
    fs::set_permissions(scratch.path("plt/a/run.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink("../nowhere", scratch.path("plt/dangling")).unwrap();
    scratch.edit("plt/Level_0/Cell_D_00000", |bytes| bytes.extend(b"left over"));
    scratch.edit("plt/Header", |bytes| {
        bytes.splice(17..17, *b"caf\xe9 ");
    });
    round_trips(&scratch);
    assert!(scratch.same("plt/a", "out/a"));
    assert_eq!(
        fs::metadata(scratch.path("out/a/run.sh")).unwrap().permissions().mode() & 0o100,
        0o100
    );
}

#[test]
fn the_spelling_of_a_path_does_not_matter() {
    let scratch = Scratch::with("formats/header-v1");
    symlink("plt", scratch.path("link")).unwrap();
    scratch.ok("compress plt -o a.h5 --rel 1e-3");
    for input in ["plt/", "link", "link/", "./plt/Level_0/.."] {
        scratch.ok(&format!("compress {input} -o b.h5 --rel 1e-3 --force"));
        assert!(scratch.same("a.h5", "b.h5"), "{input}");
    }
    scratch.ok("decompress a.h5 -o out/");
    assert!(scratch.same("plt/Header", "out/Header"));
}

#[test]
fn stale_extremes_are_only_a_hint() {
    let scratch = Scratch::with("formats/header-v1");
    let bound = |scratch: &Scratch| {
        scratch.json("info a.h5")["archive"]["fields"][2]["resolved_bound"].clone()
    };
    let (clean, clean_bound) = (round_trips(&scratch), bound(&scratch));
    for (old, new) in [("e-05,", "e+05,"), ("e+05,", "e-15,"), ("e-15,", "x,")] {
        TEXTS[1..].iter().for_each(|text| scratch.replace(text, old, new));
        assert_eq!((round_trips(&scratch), bound(&scratch)), (clean.clone(), clean_bound.clone()));
    }
}

#[test]
fn restored_extremes_describe_the_restored_values() {
    let scratch = Scratch::with("formats/ghost-cells");
    round_trips(&scratch);
    let (restored, text) =
        (Plotfile::open(scratch.path("out")).unwrap(), scratch.path("out/Level_1/Cell_H"));
    let valid = restored.read_region::<f64>(1, 1, restored.hierarchy().levels[1].boxes[1]).unwrap();
    let text = fs::read_to_string(text).unwrap();
    let last: f64 = text.trim_end().rsplit(',').nth(1).unwrap().parse().unwrap();
    assert_eq!(last, valid.fold(f64::MIN, |max, &value| max.max(value)));
}

#[test]
fn oddities_mix() {
    for dims in 1..=3 {
        let along = |on: i64| std::array::from_fn(|a| if a < dims { on - a as i64 } else { 0 });
        let domain = IndexBox::new(along(-5), along(7));
        let fine = vec![IndexBox::new(along(-3), along(4))];
        let boxes = vec![amric_benches::tiles(domain, 5), fine, Vec::new()];
        let mut hierarchy =
            amric_benches::hierarchy(dims, domain, &["a, b=c", "../x", "../x"], boxes);
        hierarchy.levels[0].ghost = along(2);
        hierarchy.levels[0].precision = Precision::F32;
        hierarchy.levels[1].nodal[dims - 1] = true;
        let scratch = Scratch::new();
        amric_benches::write(&scratch.path("plt"), &hierarchy, |level, field, [x, y, z]| {
            if x == y + 1 { f64::NAN } else { (x * y + z) as f64 * 0.37 + (level + field) as f64 }
        });
        round_trips(&scratch);
    }
}

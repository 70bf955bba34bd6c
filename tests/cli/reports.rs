//! What `compress`, `verify`, `info` and `bench codec` say is true.

use crate::round_trip::column;
use crate::support::Scratch;
use amric::Plotfile;
use amric_benches::noise;
use amric_core::IndexBox;
use serde_json::json;

/// One level of 24³ cells, with a mask, a volume fraction, a heavy tail and a wave.
fn special_fields() -> Scratch {
    let (scratch, domain) = (Scratch::new(), IndexBox::with_shape([0; 3], [24; 3]));
    let hierarchy =
        amric_benches::hierarchy(3, domain, &["mask", "vfrac", "tail", "wave"], vec![vec![domain]]);
    amric_benches::write(&scratch.path("plt"), &hierarchy, |_, field, [x, y, z]| {
        let random = noise([x, y, z, 0]);
        [
            (random * 900.0).round(),
            random.abs(),
            (30.0 * random).exp(),
            (x as f64 * 0.4).sin() + random / 9.0,
        ][field]
    });
    scratch
}

#[test]
fn masks_and_volume_fractions_are_exact_unless_they_are_named() {
    let scratch = special_fields();
    let exact = |flags| {
        let report = scratch.json(&format!("compress plt -o a.h5 --force --rel 0.01{flags}"));
        scratch.ok("decompress a.h5 -o out --force");
        let [original, restored] =
            ["plt", "out"].map(|name| Plotfile::open(scratch.path(name)).unwrap());
        [0, 1, 3].map(|field| {
            let same = column(&original, field) == column(&restored, field);
            assert_eq!(report["fields"][field]["exact"], same);
            same
        })
    };
    assert_eq!(exact(""), [true, true, false]);
    assert_eq!(
        exact(" --field mask=abs:20 --field vfrac=rel:0.1 --field wave=lossless"),
        [false, false, true]
    );
}

#[test]
fn a_heavy_tail_or_a_sentinel_gets_a_warning() {
    let scratch = special_fields();
    let warnings =
        String::from_utf8(scratch.run("compress plt -o a.h5 --rel 1e-3").stderr).unwrap();
    assert!(
        warnings.lines().count() == 1
            && warnings.contains("\"tail\"")
            && warnings.contains("--field 'tail=rel:1e-3,pwrel:1e-2'")
    );
    assert_eq!(scratch.json("compress plt -o b.h5 --pwrel 1e-3")["warnings"], json!([]));
    let sentinel = Scratch::with("formats/special-values").json("compress plt -o a.h5 --rel 1e-3");
    assert!(
        sentinel["warnings"].to_string().contains(sentinel["fields"][6]["name"].as_str().unwrap())
    );
}

#[test]
fn verify_measures_what_a_restore_gives() {
    let scratch = special_fields();
    scratch.ok("compress plt -o a.h5 --rel 0.01");
    scratch.ok("decompress a.h5 -o out");
    let [was, is] =
        ["plt", "out"].map(|name| column(&Plotfile::open(scratch.path(name)).unwrap(), 3));
    let errors = || was.iter().zip(&is).map(|(was, is)| is - was);
    let span =
        was.iter().copied().fold(f64::MIN, f64::max) - was.iter().copied().fold(f64::MAX, f64::min);
    let mean = |sum: f64| sum / was.len() as f64;
    let report = scratch.json("verify plt a.h5");
    for (key, expected) in [
        ("allowed_error", 0.01 * span),
        ("max_error", errors().map(f64::abs).fold(0.0, f64::max)),
        ("psnr", 20.0 * span.log10() - 10.0 * mean(errors().map(|e| e * e).sum()).log10()),
        ("mean_error", mean(errors().sum())),
        ("integral_change", errors().sum::<f64>() / was.iter().map(|v| v.abs()).sum::<f64>()),
    ] {
        let found = report["fields"][3][key].as_f64().unwrap();
        assert!((found / expected - 1.0).abs() < 1e-6, "{key}: {found} is not {expected}");
    }
}

#[test]
fn verify_fails_on_any_difference_from_the_original() {
    type Change = fn(&Scratch);
    let changes: [(Change, &str); 6] = [
        (
            |s| s.edit("plt/Level_1/Cell_D_00000", |b| *b.last_mut().unwrap() ^= 0x10),
            "break its bound",
        ),
        (|s| s.edit("plt/DM/Level_0/DATA_00000", |b| b[999] ^= 1), "\"DM/cpu\" break its bound"),
        (|s| s.edit("plt/job_info", |b| b.push(0)), "job_info"),
        (|s| std::fs::write(s.path("plt/new"), "").unwrap(), "plt/new"),
        (|s| s.replace("plt/Header", "HyperCLaw", "Other"), "plt/Header"),
        (|s| s.replace("plt/Header", "density", "rho"), "fields differ"),
    ];
    for (change, cause) in changes {
        let scratch = Scratch::with("nyx32");
        scratch.ok("compress plt -o a.h5 --rel 1e-6 --preset fast");
        change(&scratch);
        scratch.fails("verify plt a.h5", 1, cause);
    }
}

#[test]
fn info_describes_a_plotfile_and_its_archive_alike() {
    let scratch = Scratch::with("formats/negative-lo");
    scratch.ok("compress plt -o a.h5 --abs 0.5 --preset fast");
    let (plotfile, mut archive) = (scratch.json("info plt"), scratch.json("info a.h5"));
    assert_eq!(plotfile["levels"][0]["domain_lo"], json!([-8, -24, 8]));
    assert_eq!(archive["archive"]["fields"][1]["bound"], "abs:5e-1");
    assert_eq!(archive["bytes"], std::fs::metadata(scratch.path("a.h5")).unwrap().len());
    (archive["archive"], archive["bytes"]) = (json!(null), plotfile["bytes"].clone());
    assert_eq!(archive, plotfile);
}

#[test]
fn the_benchmark_codes_what_compress_does() {
    let scratch = Scratch::with("formats/three-levels");
    let fields = scratch.json("compress plt -o a.h5 --rel 1e-3 --covered drop")["fields"].clone();
    let stored: u64 =
        fields.as_array().unwrap().iter().map(|f| f["stored_bytes"].as_u64().unwrap()).sum();
    let bench = scratch.json("bench codec plt --rel 1e-3 --covered drop --threads 1");
    assert_eq!(bench["compressed_bytes"], stored);
    for key in ["ratio", "compress_mb_per_s", "decompress_mb_per_s"] {
        assert!(bench[key].as_f64() > Some(0.0), "{key}");
    }
}

//! Mixed bounds hold, needs are met and proved, and warnings come where science is lost.

use crate::round_trip::{check_bound, column};
use crate::support::{Scratch, data};
use amric::{Hierarchy, IndexBox, Plotfile, Point, Preset};
use amric_benches::noise;
use serde_json::Value;

const SIDE: usize = 24;

/// One level of one box, with a field `a`.
fn cube(value: impl Fn(Point) -> f64) -> Scratch {
    let (scratch, domain) = (Scratch::new(), IndexBox::with_shape([0; 3], [SIDE; 3]));
    let hierarchy = amric_benches::hierarchy(3, domain, &["a"], vec![vec![domain]]);
    amric_benches::write(&scratch.path("plt"), &hierarchy, |_, _, cell| value(cell));
    scratch
}

/// Like a cosmic density: positive, rough, and with a long tail.
fn lognormal([x, y, z]: Point) -> f64 {
    let wave = |at: i64, phase: f64| (at as f64 * 0.52 + phase).sin();
    (1.1 * (wave(x, 0.3) + wave(y, 1.0) * wave(z, 2.0)) + 0.8 * noise([x, y, z, 1])).exp()
}

fn before_and_after(scratch: &Scratch, flags: &str) -> (Value, [Vec<f64>; 2]) {
    let report = scratch.json(&format!("compress plt -o a.h5 --force --verify {flags}"));
    scratch.ok("decompress a.h5 -o out --force");
    (report, ["plt", "out"].map(|name| column(&Plotfile::open(scratch.path(name)).unwrap(), 0)))
}

fn measured(report: &Value) -> f64 {
    report["verification"]["fields"][0]["needs"][0]["measured"].as_f64().unwrap()
}

#[test]
fn mixed_bounds_hold_under_every_preset() {
    let scratch = cube(|cell| lognormal(cell).powi(4) * if cell[0] == 3 { -1.0 } else { 1.0 });
    for preset in Preset::ALL.iter().map(|preset| preset.name()) {
        before_and_after(&scratch, &format!("--preset {preset} --rel 1e-3 --pwrel 0.05"));
        check_bound(&scratch, |value, span| (1e-3 * span).min(0.05 * value.abs()));
        before_and_after(&scratch, &format!("--preset {preset} --pwrel 0.05 --floor 0.1"));
        check_bound(&scratch, |value, _| (0.05 * value.abs()).max(0.1));
    }
    scratch.fails("compress plt -o b.h5 --rel 1e-3 --floor 1", 2, "--floor");
}

#[test]
fn an_integral_is_kept_with_the_true_volumes() {
    let domain = IndexBox::with_shape([0; 3], [64, 48, 1]);
    let flat = amric_benches::hierarchy(2, domain, &["a"], vec![vec![domain]]);
    let (dr, dtheta) = (flat.levels[0].cell_size[0], flat.levels[0].cell_size[1]);
    for (system, preset) in [(0, "fast"), (1, "balanced"), (2, "fast"), (2, "balanced")] {
        let (scratch, hierarchy) =
            (Scratch::new(), Hierarchy { coordinate_system: system, ..flat.clone() });
        amric_benches::write(&scratch.path("plt"), &hierarchy, |_, _, cell| lognormal(cell));
        let volume = |n: usize| {
            let (i, j) = ((n % 64) as f64, (n / 64) as f64);
            let shell = ((i + 1.0) * dr).powi(system + 1) - (i * dr).powi(system + 1);
            shell * if system == 2 { (j * dtheta).cos() - ((j + 1.0) * dtheta).cos() } else { 1.0 }
        };
        let change = |keep: &str| {
            let (_, both) =
                before_and_after(&scratch, &format!("--rel 1e-2 --preset {preset}{keep}"));
            let [was, is] =
                both.map(|all| all.iter().enumerate().map(|(n, v)| v * volume(n)).sum::<f64>());
            (is / was - 1.0).abs()
        };
        assert!(change("") > 1e-7 && change(" --keep *:integral=1e-8") <= 1e-8, "{system}");
        check_bound(&scratch, |_, span| 1e-2 * span);
    }
}

#[test]
fn a_histogram_is_kept_by_a_limit_on_each_value() {
    let scratch = cube(lognormal);
    let worst = |[was, is]: &[Vec<f64>; 2]| {
        let least = was.iter().copied().fold(f64::MAX, f64::min);
        let count = |all: &[f64], bin: usize| {
            all.iter().filter(|value| ((*value / least).log10() * 10.0) as usize == bin).count()
                as f64
        };
        let full = (0..40).filter(|&bin| count(was, bin) >= 1000.0);
        full.map(|bin| (count(is, bin) / count(was, bin) - 1.0).abs()).reduce(f64::max).unwrap()
    };
    assert!(worst(&before_and_after(&scratch, "--rel 3e-2").1) > 0.03);
    let (report, both) = before_and_after(&scratch, "--rel 3e-2 --keep a:histogram=0.03");
    assert!(worst(&both) <= measured(&report) + 1e-9 && measured(&report) <= 0.03);
    assert_eq!(report["fields"][0]["bound"], "rel:3e-2");
    check_bound(&scratch, |_, span| 3e-2 * span);
}

#[test]
fn a_gradient_is_kept() {
    let scratch = cube(lognormal);
    let (report, [was, is]) = before_and_after(&scratch, "--rel 1e-1 --keep a:gradient=0.02");
    let (mut errors, mut gradients) = (0.0, 0.0);
    for stride in [1, SIDE, SIDE * SIDE] {
        for n in (0..was.len()).filter(|n| n / stride % SIDE + 1 < SIDE) {
            let [before, after] = [&was, &is].map(|all| all[n + stride] - all[n]);
            errors += (after - before).powi(2);
            gradients += before * before;
        }
    }
    assert!(((errors / gradients).sqrt() / measured(&report) - 1.0).abs() < 1e-9);
    // The search ends near the limit, and not far below it.
    assert!((0.012..=0.02).contains(&measured(&report)));
}

#[test]
fn a_spectrum_is_kept() {
    let scratch = cube(lognormal);
    // The first shell holds the modes with one or two wave numbers of 1, here by their definition.
    let first_shell = |values: &[f64]| -> f64 {
        let modes = (0..27).map(|n| [n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1]);
        let power = |waves: [i32; 3]| {
            let phase = |n: usize| {
                let cell = [n % SIDE, n / SIDE % SIDE, n / SIDE / SIDE];
                let turns: f64 = (0..3).map(|a| f64::from(waves[a]) * cell[a] as f64).sum();
                std::f64::consts::TAU * turns / SIDE as f64
            };
            let part =
                |f: fn(f64) -> f64| (0..values.len()).map(|n| values[n] * f(phase(n))).sum::<f64>();
            part(f64::cos).powi(2) + part(f64::sin).powi(2)
        };
        modes.filter(|waves| (1..=2).contains(&waves.iter().map(|w| w * w).sum())).map(power).sum()
    };
    let change = |[was, is]: &[Vec<f64>; 2]| (first_shell(is) / first_shell(was) - 1.0).abs();
    assert!(change(&before_and_after(&scratch, "--rel 1e-1").1) > 2e-3);
    let (report, both) = before_and_after(&scratch, "--rel 1e-1 --keep a:spectrum=2e-3");
    assert!(change(&both) <= measured(&report) + 1e-9 && measured(&report) <= 2e-3);
    let recorded = &scratch.json("info a.h5")["archive"]["fields"][0]["needs"][0];
    assert_eq!((&recorded["measure"], &recorded["limit"]), (&"spectrum".into(), &2e-3.into()));
    assert!((recorded["measured"].as_f64().unwrap() / measured(&report) - 1.0).abs() < 0.01);
}

#[test]
fn verify_fails_on_a_need_that_is_missed_although_the_bound_holds() {
    let scratch = cube(lognormal);
    let (_, [_, restored]) = before_and_after(&scratch, "--abs 0.1 --keep a:integral=1e-6");
    // Another original: within the bound of the archive, around its range, but higher on the whole.
    let least = restored.iter().copied().fold(f64::MAX, f64::min);
    let other = cube(|[x, y, z]| match restored[(x + 24 * (y + 24 * z)) as usize] {
        value if value == least => value,
        value => value + 0.05,
    });
    std::fs::copy(scratch.path("a.h5"), other.path("a.h5")).unwrap();
    other.fails("verify plt a.h5", 1, "the integral of \"a\" changes by");
}

#[test]
fn a_need_with_no_meaning_is_refused() {
    for (sample, flags, why) in [
        ("nyx32", "--keep x_velocity:histogram=0.1", "both signs"),
        ("nyx32", "--keep density:spectrum=0.1 --covered drop", "--covered drop"),
        ("nyx32", "--keep density:integral=0.1 --field density=rate:4", "under rate:4"),
        ("nyx32", "--keep rho*:integral=0.1", "there is no field \"rho*\""),
        ("nyx32", "--keep density:mass=0.1", "there is no measure \"mass\""),
        ("formats/nodal", "--keep density:integral=0.1", "no volume"),
    ] {
        Scratch::with(sample).fails(&format!("compress plt -o a.h5 --rel 1e-3 {flags}"), 2, why);
    }
}

#[test]
fn outliers_of_both_signs_get_a_warning_and_a_wave_in_a_vacuum_gets_none() {
    let smooth = |[x, y, z]: Point| ((x + 2 * y + 3 * z) as f64 * 0.1).sin();
    let spoilt = cube(|cell| match cell {
        [1, 2, 3] => 1e30,
        [9, 9, 9] => -1e30,
        _ => smooth(cell),
    });
    let warnings = |scratch: &Scratch, flags: &str| {
        scratch.json(&format!("compress plt -o a.h5 --force --rel 1e-3{flags}"))["warnings"].clone()
    };
    let warning = warnings(&spoilt, "")[0].as_str().unwrap().to_owned();
    let mend = warning.split('\'').nth(1).unwrap();
    assert_eq!(warnings(&spoilt, &format!(" --field {mend}")).to_string(), "[]");
    let undershot = cube(|cell| lognormal(cell).powi(5) - if cell == [5; 3] { 1e4 } else { 0.0 });
    assert!(warnings(&undershot, "")[0].as_str().unwrap().contains("keeps none of its digits"));
    let pulse = cube(|cell| smooth(cell) * (-(cell[2] as f64 - 12.0).powi(2)).exp());
    assert_eq!(warnings(&pulse, "").to_string(), "[]");
}

#[test]
fn omitted_fields_are_named_and_all_else_is_kept() {
    let scratch = Scratch::with("nyx32");
    scratch.ok("compress plt -o a.h5 --rel 1e-3 --field *=omit --field ?e*=rel:1e-4 --verify");
    for command in ["info a.h5", "verify plt a.h5"] {
        assert!(scratch.ok(command).contains("left out of the archive: x_velocity, y_velocity"));
    }
    scratch.ok("decompress a.h5 -o out");
    assert_eq!(scratch.json("info out")["fields"].to_string(), r#"["density","Temp"]"#);
    assert!(scratch.same("plt/DM", "out/DM") && scratch.same("plt/job_info", "out/job_info"));
}

#[test]
fn a_file_gives_options_and_flags_override_it() {
    let scratch = Scratch::with("formats/odd-names");
    // As Notepad saves it: with a byte order mark and CRLF.
    let text = "\u{feff}rel = 1e-3\r\npwrel = 0.1\r\n[field]\r\n\"Y(*)\" = \"abs:1e-8\"\r\nT = \"abs:1\"\r\n";
    std::fs::write(scratch.path("c.toml"), text).unwrap();
    let bounds = |flags: &str| {
        let report = scratch.json(&format!("compress plt -o a.h5 --force --config c.toml{flags}"));
        [0, 1, 5].map(|field| report["fields"][field]["bound"].as_str().unwrap().to_owned())
    };
    assert_eq!(bounds(""), ["abs:1e-8", "rel:1e-3,pwrel:1e-1", "abs:1e0"]);
    assert_eq!(bounds(" --abs 2 --field T=lossless"), ["abs:1e-8", "abs:2e0", "lossless"]);
    let trial = &scratch.json("sweep plt --config c.toml")["trials"][0];
    assert_eq!(
        (&trial["bound"], &trial["fields"][0]["bound"]),
        (&"rel:1e-3,pwrel:1e-1".into(), &"abs:1e-8".into())
    );
    for (text, cause) in [
        ("rel = 1e-3\nrell = 1", "c.toml: there is no option \"rell\""),
        ("rel = 1e-3\n\npreset = fast", "c.toml: line 3"),
        ("preset = \"fast\"", "a bound is required"),
        ("rel = 1e-3\nforce = true", "force cannot be given in a file"),
    ] {
        std::fs::write(scratch.path("c.toml"), text).unwrap();
        scratch.fails("compress plt -o b.h5 --config c.toml", 2, cause);
    }
}

#[test]
fn the_example_settings_work_and_leave_nothing_to_warn_of() {
    let pele = Scratch::with("formats/odd-names");
    for (name, scratch) in [
        ("nyx", Scratch::with("nyx32")),
        ("warpx", Scratch::with("formats/warpx-particles")),
        ("pele", pele),
    ] {
        std::fs::copy(data(&format!("../../examples/{name}.toml")), scratch.path("c.toml"))
            .unwrap();
        let report = scratch.json("compress plt -o a.h5 --config c.toml --verify");
        assert_eq!(report["warnings"].to_string(), "[]", "{name}");
    }
}

#[test]
fn a_sweep_gives_the_median_error() {
    let scratch = cube(lognormal);
    let (_, [was, is]) = before_and_after(&scratch, "--rel 1e-2");
    let mut errors: Vec<_> = was.iter().zip(is).map(|(was, is)| (is / was - 1.0).abs()).collect();
    errors.sort_by(f64::total_cmp);
    let swept =
        scratch.json("sweep plt --rel 1e-2")["trials"][0]["fields"][0]["median_relative_error"]
            .clone();
    assert!((swept.as_f64().unwrap() / errors[errors.len() / 2] - 1.0).abs() < 0.04);
}

#[test]
fn a_rate_fixes_the_size_and_is_said_to_bound_nothing() {
    let scratch = cube(lognormal);
    let (report, _) = before_and_after(&scratch, "--rate 4");
    let bits = 8.0 * report["fields"][0]["stored_bytes"].as_f64().unwrap() / SIDE.pow(3) as f64;
    assert!((4.0..4.1).contains(&bits));
    assert!(report["warnings"][0].as_str().unwrap().contains("bounds no error"));
    assert!(scratch.ok("info a.h5").contains("a rate bounds no error"));
    assert!(report["verification"]["fields"][0]["max_error"].as_f64() > Some(0.0));
    check_bound(&scratch, |_, span| span);
}

#[test]
fn a_psnr_holds_on_the_field_and_on_its_covered_cells() {
    let scratch = Scratch::with("nyx32");
    let (report, [was, is]) =
        before_and_after(&scratch, "--psnr 55 --field *=omit --field density=psnr:55");
    let measured = &report["verification"]["fields"][0];
    assert!((55.0..55.5).contains(&measured["psnr"].as_f64().unwrap()), "{measured}");
    let errors = || was.iter().zip(&is).map(|(was, is)| (was - is).abs());
    let field = &report["fields"][0];
    let span = field["max"].as_f64().unwrap() - field["min"].as_f64().unwrap();
    let mean_square = errors().map(|error| error * error).sum::<f64>() / was.len() as f64;
    assert!(mean_square.sqrt() <= span * 10f64.powf(-55.0 / 20.0));
    let largest = errors().fold(0.0, f64::max);
    assert!((1.0..1.01).contains(&(field["largest_error"].as_f64().unwrap() / largest + 1e-12)));
    assert_eq!(report["preset"], "mgard");
    for sample in ["ghost-cells", "special-values", "nodal", "1d-three-levels", "float32"] {
        let scratch = Scratch::with(&format!("formats/{sample}"));
        let report = scratch.json("compress plt -o a.h5 --psnr 40 --verify");
        let fields = report["verification"]["fields"].as_array().unwrap();
        assert!(
            fields.iter().all(|f| f["psnr"].as_f64().is_none_or(|psnr| psnr >= 40.0)),
            "{sample}"
        );
    }
}

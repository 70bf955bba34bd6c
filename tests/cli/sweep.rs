//! A sweep foretells exactly what compressing and verifying will find, and leaves no archive.

use crate::plot::Picture;
use crate::support::Scratch;

#[test]
fn its_figures_are_those_of_real_archives() {
    let cases = [
        ("nyx32", ""),
        ("formats/three-levels", " --covered drop --preset fast"),
        ("formats/special-values", " --preset sz-lr"),
        ("formats/float32", ""),
        ("hdf5/amrex-multi.h5", ""),
    ];
    for (sample, options) in cases {
        let scratch = Scratch::with(sample);
        let sweep = format!("sweep plt --rel 1e-2,1e-4 --abs 0.5 --pwrel 0.01 --lossless{options}");
        let report = scratch.json(&sweep);
        assert_eq!(scratch.names(), ["plt"]);
        let bounds = ["--rel 1e-2", "--rel 1e-4", "--abs 0.5", "--pwrel 0.01", "--lossless"];
        for (n, bound) in bounds.iter().enumerate() {
            let written = scratch.json(&format!("compress plt -o a.h5 --force {bound}{options}"));
            let (checked, trial) = (scratch.json("verify plt a.h5"), &report["trials"][n]);
            assert!(*bound == "--lossless" || report["side_bytes"] == written["side_bytes"]);
            for field in 0..written["fields"].as_array().unwrap().len() {
                let agree = |real: &serde_json::Value, key: &str| {
                    let (tried, real) = (&trial["fields"][field], &real["fields"][field]);
                    assert_eq!(tried.get(key).unwrap(), &real[key], "{sample} {bound}: {key}");
                };
                ["name", "bound", "stored_bytes", "ratio"]
                    .iter()
                    .for_each(|key| agree(&written, key));
                ["psnr", "max_error", "integral_change"]
                    .iter()
                    .for_each(|key| agree(&checked, key));
            }
        }
    }
}

#[test]
fn it_has_default_bounds_and_takes_chosen_fields() {
    let scratch = Scratch::with("nyx32");
    let report = scratch.json("sweep plt --fields Temp,density --threads 3");
    assert_eq!(report, scratch.json("sweep plt --fields Temp --fields density --threads 1"));
    let trials = report["trials"].as_array().unwrap();
    let bounds: Vec<_> = trials.iter().map(|trial| trial["bound"].as_str().unwrap()).collect();
    assert_eq!(bounds, ["rel:1e-2", "rel:1e-3", "rel:1e-4", "rel:1e-5", "rel:1e-6"]);
    assert!(trials.is_sorted_by_key(|trial| trial["stored_bytes"].as_u64().unwrap()));
    let fields = trials[0]["fields"].as_array().unwrap();
    assert!(fields.iter().map(|field| &field["name"]).eq(["Temp", "density"]));

    let table = scratch.ok("sweep plt --fields Temp");
    assert_eq!(table.lines().filter(|line| line.starts_with("Temp ")).count(), 5, "{table}");
    assert!(table.contains("particles"), "{table}");
}

#[test]
fn it_draws_whatever_it_finds() {
    let cases = [
        ("odd-names", "--rel 1e-2,1e-3"),
        ("special-values", "--lossless"),
        ("warpx-particles-only", "--abs 0"),
    ];
    for (sample, bounds) in cases {
        let scratch = Scratch::with(&format!("formats/{sample}"));
        scratch.ok(&format!("sweep plt {bounds} --plot p.png"));
        let first_curve = Picture::read(&scratch, "p.png").count([0x1f, 0x77, 0xb4]);
        assert_eq!(first_curve > 0, sample != "warpx-particles-only", "{sample}");
    }
}

#[test]
fn it_refuses_before_it_works() {
    let scratch = Scratch::with("nyx32");
    scratch.fails("sweep plt --rel 1e-3,-1", 2, "not negative");
    scratch.fails("sweep plt --fields nothing", 2, "\"density\"");
    scratch.fails("sweep plt --plot plt/p.png", 2, "overlaps the input");
    std::fs::write(scratch.path("p.png"), "mine").unwrap();
    scratch.fails("sweep plt --plot p.png", 1, "--force");
    assert!(scratch.run("sweep plt --plot p.png").stdout.is_empty());
}

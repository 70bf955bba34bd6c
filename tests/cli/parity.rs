//! Parity: adding it, auditing with it, and repairing from it.

use crate::support::{Scratch, data, expect_failure};
use std::fs;
use std::os::unix::fs::PermissionsExt;

fn zero(scratch: &Scratch, name: &str, start: usize, length: usize) {
    scratch.edit(name, |bytes| bytes.iter_mut().skip(start).take(length).for_each(|b| *b = 0));
}

fn copy(scratch: &Scratch, from: &str, to: &str) -> usize {
    fs::copy(scratch.path(from), scratch.path(to)).unwrap() as usize
}

#[test]
fn protecting_later_gives_the_same_file_and_can_be_redone() {
    let scratch = Scratch::with("formats/warpx-particles");
    let report = scratch.json("compress plt -o a.h5 --lossless --parity 2% --verify");
    assert_eq!(report["archive_bytes"], copy(&scratch, "a.h5", "first.h5"));
    scratch.ok("compress plt -o b.h5 --lossless");
    fs::set_permissions(scratch.path("b.h5"), PermissionsExt::from_mode(0o440)).unwrap();
    for share in ["50%", "2%"] {
        scratch.ok(&format!("protect b.h5 --parity {share}"));
    }
    assert!(scratch.same("a.h5", "b.h5"));
    assert_eq!(fs::metadata(scratch.path("b.h5")).unwrap().permissions().mode() & 0o777, 0o440);
    assert_eq!(scratch.json("info a.h5")["archive"]["parity"]["blocks"], 4);
    scratch.ok("decompress a.h5 -o out");
    assert!(scratch.same("plt", "out"));
    for share in ["2", "-1%", "51%", "nan%"] {
        scratch.fails(&format!("protect a.h5 --parity {share}"), 2, "0% to 50%");
    }
}

#[test]
fn an_archive_of_the_first_release_can_be_protected() {
    let scratch = Scratch::new();

    fs::copy(data("../frozen/particles.h5"), scratch.path("a.h5")).unwrap();
    scratch.ok("protect a.h5 --parity 2%");
    copy(&scratch, "a.h5", "b.h5");
    zero(&scratch, "b.h5", 0, 4096);
    scratch.ok("repair b.h5 -o c.h5");
    assert!(scratch.same("a.h5", "c.h5"));
}

#[test]
fn protecting_never_leaves_an_archive_worse() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o a.h5 --lossless");
    let size = copy(&scratch, "a.h5", "before.h5");
    for limit in [0, size / 2, size + 10, size + 9000] {
        let mut command = scratch.program("prlimit");
        command.arg(format!("--fsize={limit}")).arg(env!("CARGO_BIN_EXE_amric"));
        let output = command.args(["protect", "a.h5", "--parity", "2%"]).output().unwrap();
        expect_failure(&output, 1, "File too large");
        assert!(scratch.same("a.h5", "before.h5") && scratch.names().len() == 3);
    }
    zero(&scratch, "a.h5", size / 3, 8);
    scratch.fails("protect a.h5 --parity 2%", 1, "checksum");
    scratch.fails("repair a.h5 -o b.h5", 1, "has no parity");
}

#[test]
fn any_lost_sector_is_found_and_repaired() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o a.h5 --rel 1e-3 --parity 2%");
    assert!(scratch.ok("verify a.h5").contains("margin: 4 more block(s)"));
    for start in (0..copy(&scratch, "a.h5", "b.h5") - 36).step_by(4096) {
        copy(&scratch, "a.h5", "b.h5");
        zero(&scratch, "b.h5", start, 4096);
        scratch.fails("verify b.h5", 1, "`amric repair` gives back the exact archive");
        scratch.ok("repair b.h5 -o c.h5 --force");
        assert!(scratch.same("a.h5", "c.h5"), "{start}");
    }
    zero(&scratch, "a.h5", 0, 4096);
    scratch.fails("decompress a.h5 -o out", 1, "amric repair");
    scratch.ok("decompress a.h5 -o out --salvage");
    scratch.ok("decompress c.h5 -o right");
    assert!(scratch.same("right", "out"));
}

#[test]
fn damage_past_the_parity_is_named_and_stays_visible() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o a.h5 --lossless --parity 2%");
    zero(&scratch, "a.h5", 8192, 5 * 4096);
    let output = scratch.run("repair a.h5 -o b.h5");
    expect_failure(&output, 1, "--salvage");
    assert!(String::from_utf8_lossy(&output.stdout).contains("beyond repair: bytes 8192-28671"));
    scratch.fails("verify b.h5", 1, "beyond its parity");
    scratch.fails("decompress b.h5 -o out", 1, "checksum");
}

#[test]
fn an_audit_has_a_line_for_each_archive_and_totals() {
    let scratch = Scratch::with("formats/header-v1");
    fs::create_dir_all(scratch.path("all/deep")).unwrap();
    scratch.ok("compress plt -o all/a.h5 --rel 1e-3");
    scratch.ok("compress plt -o all/deep/b.h5 --rel 1e-3 --parity 2%");
    fs::write(scratch.path("all/README"), "no archive").unwrap();
    assert_eq!(scratch.ok("verify all").lines().count(), 3);
    assert_eq!(scratch.json("verify all/a.h5 all/deep/b.h5")["totals"]["ok"], 2);
    copy(&scratch, "all/a.h5", "all/c.h5");
    zero(&scratch, "all/c.h5", 0, 4096);
    zero(&scratch, "all/deep/b.h5", 0, 4096);
    let output = scratch.run("verify all gone.h5 --json");
    expect_failure(&output, 1, "all/c.h5, all/deep/b.h5, gone.h5");
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let statuses: Vec<_> =
        report["files"].as_array().unwrap().iter().map(|f| &f["status"]).collect();
    assert_eq!(statuses, ["ok", "damaged", "repairable", "failed"]);
    fs::create_dir(scratch.path("none")).unwrap();
    scratch.fails("verify none", 1, "holds no archive");
}

#[test]
fn an_archive_that_is_written_in_situ_gets_parity_too() {
    let (scratch, domain) = (Scratch::new(), amric::IndexBox::new([0; 3], [7; 3]));
    let hierarchy = amric_benches::hierarchy(3, domain, &["a"], vec![vec![domain]]);
    let values = vec![1.5f64; domain.cells()];
    let mut snapshot = amric::Snapshot::new(hierarchy);
    snapshot.add(0, 0, 0..1, amric::BoxValues::host(domain, &values));
    let mut options = amric::CompressOptions::new(amric::Bound::Lossless);
    options.set("parity", "2%").unwrap();
    let mut engine = amric::Engine::cpu(1).unwrap();
    engine.write(&amric::Ranks::alone(), &snapshot, scratch.path("a.h5"), &options).unwrap();
    assert!(engine.audit(scratch.path("a.h5")).unwrap().parity.is_some_and(|found| found.intact));
}

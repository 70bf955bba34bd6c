//! A damaged archive gives an error or the right values: never wrong ones, a crash or a hang.

use crate::support::{Scratch, data, expect_failure};
use amric::{Archive, Engine, ErrorKind, RestoreOptions};
use std::fs;
use std::path::Path;

/// Set in the process that runs under the caps.
const CAPPED: &str = "AMRIC_TEST_CAPPED";
const TRIALS: i64 = 1000;

/// The bytes of a file, or of all files under a folder.
fn contents(path: &Path) -> Vec<u8> {
    let Ok(entries) = path.read_dir() else { return fs::read(path).unwrap() };
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| contents(path)).collect()
}

/// What an archive restores to, if it does. Verifying must have foretold which.
fn restore(engine: &mut Engine, path: &Path) -> Option<Vec<u8>> {
    let clear = |error: amric::Error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}");
    let archive = Archive::open(path).map_err(clear).ok()?;
    // A restore needs none of the second copies.
    let is_spare = |damage: &amric::Damage| damage.problem.contains("second copies");
    let report = engine.verify(None, &archive).map_err(clear);
    let sound = report.is_ok_and(|report| report.damage.iter().all(is_spare));
    let (output, mut options) = (path.with_file_name("out"), RestoreOptions::default());
    options.force = true;
    assert_eq!(engine.decompress(&archive, &output, &options).map_err(clear).is_ok(), sound);
    sound.then(|| contents(&output))
}

#[test]
fn thousands_of_seeded_faults() {
    if std::env::var_os(CAPPED).is_none() {
        let mut capped = std::process::Command::new("timeout");
        capped.args(["600", "prlimit", "--data=500000000"]).arg(std::env::current_exe().unwrap());
        capped.args(["--exact", "damage::thousands_of_seeded_faults"]).env(CAPPED, "1");
        let output = capped.output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
    }
    // In memory, the thousands of syncs cost nothing.
    let (scratch, folder) = (Scratch::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    let (mut engine, path) = (Engine::cpu(1).unwrap(), folder.path().join("a.h5"));
    for (sample, flags) in [
        ("formats/three-levels", "--rel 1e-3 --covered drop"),
        ("formats/warpx-2d", "--pwrel 0.1 --preset fast --field Ex=lossless"),
        ("formats/float32", "--rel 1e-3 --preset sz-lr"),
        ("hdf5/amrex-multi.h5", "--rel 1e-3 --preset sz-interp"),
    ] {
        let made = scratch
            .command(&format!("compress --force {flags} -o"))
            .args([&path, &data(sample)])
            .output();
        assert!(made.unwrap().status.success());
        let (intact, right) = (fs::read(&path).unwrap(), restore(&mut engine, &path).unwrap());
        let mut noticed = 0;
        for trial in 0..TRIALS {
            let random = amric_benches::noise([trial, intact.len() as i64, 0, 0]).abs();
            let (bit, mut bytes) = ((random * 8.0 * intact.len() as f64) as usize, intact.clone());
            match trial % 10 {
                0 => bytes.truncate(bit / 8),
                1 => bytes[bit / 8..].iter_mut().take(512).for_each(|byte| *byte = 0),
                _ => bytes[bit / 8] ^= 1 << (bit % 8),
            }
            fs::write(&path, bytes).unwrap();
            match restore(&mut engine, &path) {
                Some(restored) => assert!(restored == right, "{sample}, trial {trial}"),
                None => noticed += 1,
            }
        }
        assert!(noticed > TRIALS / 5, "{sample}: {noticed}");
    }
}

/// Flips a bit in some bytes of `a.h5`.
fn spoil(scratch: &Scratch, find: impl Fn(&[u8]) -> usize) {
    scratch.edit("a.h5", |bytes| {
        let at = find(bytes);
        bytes[at] ^= 4;
    });
}

#[test]
fn verify_names_a_bad_chunk_and_the_other_fields_restore() {
    let scratch = Scratch::with("formats/header-v1");
    scratch.ok("compress plt -o a.h5 --rel 1e-2 --field xmom=lossless");
    scratch.ok("decompress a.h5 -o before --fields density,tracer");
    // The lossless field's first chunk is by far the largest thing in the file.
    spoil(&scratch, |bytes| bytes.len() / 3);
    let output = scratch.run("verify a.h5");
    expect_failure(&output, 1, "checksum");
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(report.contains("damaged: field \"xmom\", level 0, boxes 0-7\n"), "{report}");
    scratch.fails("decompress a.h5 -o out", 1, "\"xmom\"");
    scratch.ok("decompress a.h5 -o after --fields density,tracer");
    assert!(scratch.same("before", "after"));
}

#[test]
fn fields_restore_when_the_side_files_are_damaged() {
    const ZSTD: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
    // The last three frames are the side bytes, the origin and the index.
    for blob in 1..3 {
        let scratch = Scratch::with("formats/warpx-particles");
        scratch.ok("compress plt -o a.h5 --rel 1e-2");
        scratch.ok("decompress a.h5 -o part --max-level 0");
        assert!(scratch.same("plt/warpx_job_info", "part/warpx_job_info"));
        spoil(&scratch, |bytes| {
            let mut frames = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(&ZSTD));
            frames.nth_back(blob).unwrap() + 20
        });
        scratch.fails("verify a.h5", 1, "checksum");
        scratch.fails("decompress a.h5 -o out", 1, "checksum");
        assert_eq!(
            scratch.json("decompress a.h5 -o out --max-level 0")["warnings"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
        assert!(
            scratch.same("part/Level_0", "out/Level_0")
                && !scratch.path("out/warpx_job_info").exists()
        );
    }
}

//! Many ranks give what one process gives, and fail together.

use crate::support::Scratch;
use amric_core::IndexBox;
use serde_json::Value;
use std::process::Output;

const TIMEOUT_SECONDS: &str = "120";
const AMRIC: &str = env!("CARGO_BIN_EXE_amric");

impl Scratch {
    /// `mpirun` with arguments that are separated by spaces, among which `amric` is the command.
    fn mpirun(&self, arguments: &str) -> Output {
        // Two `mpirun` that start at once race to create a common session folder.
        let session = tempfile::tempdir().unwrap();
        self.program("mpirun")
            .args(["--oversubscribe", "--quiet", "--timeout", TIMEOUT_SECONDS])
            .args(arguments.split(' ').map(|word| if word == "amric" { AMRIC } else { word }))
            .envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")])
            .envs([
                ("OMPI_MCA_mpi_yield_when_idle", "1"),
                ("OMPI_MCA_odls_base_sigkill_timeout", "0"),
            ])
            // Shared memory only, which also saves probing for networks.
            .envs([("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self,vader")])
            .env("TMPDIR", session.path())
            .output()
            .expect("mpirun is installed")
    }

    /// The report of a command that must succeed. Two reports would not parse.
    #[track_caller]
    fn on_ranks(&self, ranks: u64, arguments: &str) -> Value {
        let output = self.mpirun(&format!("-n {ranks} amric {arguments} --json"));
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// A run that must end with `status`, complain once of `cause`, and leave nothing new.
    #[track_caller]
    fn all_fail(&self, arguments: &str, status: i32, cause: &str) {
        let (before, output) = (self.names(), self.mpirun(arguments));
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{complaint}");
        assert_eq!(complaint.matches("error: ").count(), 1, "{complaint}");
        assert!(complaint.contains(cause), "{cause:?} is not in {complaint:?}");
        assert_eq!(self.names(), before);
    }
}

/// Three levels of `fields` that hardly compress.
fn noisy(fields: usize) -> Scratch {
    let (scratch, domain) = (Scratch::new(), IndexBox::with_shape([0; 3], [16; 3]));
    let names: Vec<_> = (0..fields).map(|n| format!("f{n}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let hierarchy =
        amric_benches::hierarchy(3, domain, &names, vec![amric_benches::tiles(domain, 8); 3]);
    amric_benches::write(&scratch.path("plt"), &hierarchy, |level, field, [x, y, z]| {
        amric_benches::noise([x, y, z, (field * 3 + level) as i64])
    });
    scratch
}

#[test]
fn any_number_of_ranks_restores_to_the_serial_values() {
    let cases = [
        (1, "nyx32", "--rel 1e-3"),
        (2, "nyx32", "--rel 1e-3 --covered drop --field Temp=pwrel:1e-2 --verify"),
        (3, "hdf5/amrex-multi.h5", "--rel 1e-4 --preset fast"),
        (7, "formats/float32-big-endian", "--lossless"),
        (16, "formats/single-level", "--rel 1e-2 --preset sz-lr"),
    ];
    for (ranks, name, options) in cases {
        let scratch = Scratch::with(name);
        let serial = scratch.json(&format!("compress plt -o serial.h5 {options}"));
        let shared = scratch.on_ranks(ranks, &format!("compress plt -o shared.h5 {options} --mpi"));
        assert_eq!(shared["ranks"], ranks);
        for key in ["fields", "warnings", "stored_side_bytes", "verified"] {
            assert_eq!(shared[key], serial[key], "{name}");
        }
        scratch.ok("decompress serial.h5 -o serial");
        scratch.ok("decompress shared.h5 -o alone");
        scratch.on_ranks(ranks, "decompress shared.h5 -o shared --mpi");
        assert!(scratch.same("serial", "alone") && scratch.same("serial", "shared"), "{name}");
    }
}

#[test]
fn an_archive_of_ten_times_the_cap_is_written_in_rounds() {
    const CAP: u64 = 100 << 10;
    let scratch = noisy(16);
    let tuning = format!("--memory-cap {CAP} --aggregators 2 --stripe 4K --buffer 16K");
    let report = scratch.on_ranks(3, &format!("compress plt -o a.h5 --lossless --mpi {tuning}"));
    let number = |key: &str| report["mpi"][key].as_u64().unwrap();
    assert!(report["archive_bytes"].as_u64().unwrap() > 10 * CAP, "{report}");
    assert!(number("most_held_bytes") <= CAP && number("rounds") >= 4, "{report}");
    assert!(number("largest_call") <= 16 << 10, "{report}");
    scratch.ok("decompress a.h5 -o out");
    assert!(scratch.same("plt", "out"));
}

#[test]
fn ranks_with_less_memory_than_their_share_of_the_archive_write_it() {
    const MEMORY: usize = 112 << 20;
    let scratch = noisy(1);
    // Side files are packed in blocks that are shorter than this, so repeating it saves nothing.
    let noise = (0..2 << 20).flat_map(|n| amric_benches::noise([n, 0, 0, 0]).to_le_bytes());
    let (noise, side) =
        (noise.collect::<Vec<_>>(), std::fs::File::create(scratch.path("plt/more")));
    let mut side = side.unwrap();
    (0..18).for_each(|_| std::io::Write::write_all(&mut side, &noise).unwrap());
    let compress = "amric compress plt -o a.h5 --lossless --mpi --threads 1 --buffer 4M";
    let output =
        scratch.mpirun(&format!("-n 2 prlimit --data={MEMORY} {compress} --memory-cap 16M"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(scratch.path("a.h5").metadata().unwrap().len() > 2 * MEMORY as u64);
}

#[test]
fn side_files_and_a_stale_range_are_shared_too() {
    let scratch = Scratch::with("nyx32");
    let particles = (0..20u32 << 20).map(|n| (n / 4099) as u8).collect::<Vec<_>>();
    std::fs::write(scratch.path("plt/DM/more"), particles).unwrap();
    // A maximum that is far too high makes all ranks start over.
    scratch.edit("plt/Level_1/Cell_H", |text| {
        let at = text.windows(2).rposition(|pair| pair == b"e+").unwrap();
        text[at + 2] = b'7';
    });
    let serial = scratch.json("compress plt -o serial.h5 --rel 1e-3");
    let shared = scratch.on_ranks(3, "compress plt -o shared.h5 --rel 1e-3 --mpi --verify");
    assert_eq!(shared["fields"], serial["fields"]);
    scratch.on_ranks(2, "decompress shared.h5 -o out --mpi");
    assert!(scratch.same("plt/DM", "out/DM"));
}

#[test]
fn hdf5_takes_one_collective_call_for_each_rank_and_level() {
    let scratch = noisy(8);
    scratch.ok("compress plt -o a.h5 --rel 1e-3 --covered drop");
    scratch.ok("decompress a.h5 -o serial.h5 --to hdf5");
    let whole = scratch.on_ranks(3, "decompress a.h5 -o whole.h5 --to hdf5 --mpi");
    assert_eq!(whole["mpi"]["calls"], 3 * 3);
    // A round takes half the cap.
    let capped =
        scratch.on_ranks(2, "decompress a.h5 -o capped.h5 --to hdf5 --mpi --memory-cap 128K");
    assert_eq!(
        (&capped["mpi"]["calls"], &capped["mpi"]["largest_call"]),
        (&12.into(), &65536.into())
    );
    assert!(scratch.same("serial.h5", "whole.h5") && scratch.same("serial.h5", "capped.h5"));
}

#[test]
fn a_whole_run_carries_on_past_a_failure_and_resumes() {
    let scratch = Scratch::with("formats/three-levels");
    let output = scratch.mpirun("-n 3 amric compress missing plt -o all/ --rel 1e-3 --mpi --json");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["totals"]["compressed"]), (Some(1), &1.into()));
    let again = scratch.on_ranks(2, "compress plt -o all/ --rel 1e-3 --mpi --verify");
    assert_eq!(again["files"][0]["status"], "skipped");
}

#[test]
fn ranks_share_a_verification_and_find_the_errors_that_one_finds() {
    let scratch = Scratch::with("nyx32");
    let options = "--rel 1e-3 --particles rel:1e-3 --keep density:gradient=0.1 --verify";
    let one = scratch.json(&format!("compress plt -o one.h5 {options}"));
    let three = scratch.on_ranks(3, &format!("compress plt -o three.h5 {options} --mpi"));
    let [one, three] = [one, three].map(|report| report["verification"].clone());
    assert_eq!(one["components"], three["components"]);
    for (one, three) in
        std::iter::zip(one["fields"].as_array().unwrap(), three["fields"].as_array().unwrap())
    {
        assert_eq!(one["max_error"], three["max_error"]);
        for figure in ["/psnr", "/needs/0/measured"] {
            let [a, b] =
                [one, three].map(|all| all.pointer(figure).and_then(Value::as_f64).unwrap_or(0.0));
            assert!((a - b).abs() <= 1e-9 * a.abs(), "{figure}: {a} and {b}");
        }
    }
}

#[test]
fn a_resumed_run_notices_a_change_in_the_share_of_any_rank() {
    let scratch = noisy(3);
    scratch.ok("compress plt -o all/ --lossless");
    let data = scratch.path("plt/Level_2/Cell_D_00000");
    let original = std::fs::read(&data).unwrap();
    for (field, check) in [(0, ""), (1, ""), (2, " --verify")] {
        let mut changed = original.clone();
        changed[original.len() - 2 - (2 - field) * 8 * 8 * 8 * 8] ^= 1;
        std::fs::write(&data, changed).unwrap();
        let output = scratch
            .mpirun(&format!("-n 3 amric compress plt -o all/ --lossless --mpi --json{check}"));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let error = report["files"][0]["error"].as_str().unwrap();
        assert!(error.contains(&format!("other values of \"f{field}\" on level 2")), "{error}");
    }
}

#[test]
fn a_failure_on_one_rank_ends_all_and_leaves_nothing() {
    let scratch = noisy(8);
    let compress = "amric compress plt -o a.h5 --lossless --mpi";
    let beside = |other: &str| format!("-n 2 {compress} : -n 1 {other}");
    scratch.all_fail(&beside(&compress.replace("plt", "gone")), 1, "rank 2: gone");
    scratch.all_fail(&beside(&format!("{compress} --preset fast")), 2, "rank 2: its levels");
    scratch.all_fail(&format!("-n 3 {compress} --rel"), 2, "--rel");
    scratch.fails("compress plt -o a.h5 --lossless --stripe 4M", 2, "need --mpi");

    scratch.ok("compress plt -o a.h5 --lossless");
    scratch.all_fail(&format!("-n 2 {compress}"), 1, "exists");
    scratch.edit("a.h5", |bytes| {
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
    });
    for format in ["plotfile", "hdf5 --memory-cap 32K"] {
        let restore = format!("-n 3 amric decompress a.h5 -o out --mpi --to {format}");
        scratch.all_fail(&restore, 1, "is damaged");
    }
}

#[test]
fn a_rank_that_cannot_write_ends_all_and_leaves_nothing() {
    // The limit leaves room for the files of MPI's shared memory.
    const LIMIT: usize = 8 << 20;
    let scratch = noisy(128);
    let compress = "amric compress plt -o a.h5 --lossless --mpi --memory-cap 2M";
    let arguments = format!("-n 1 {compress} : -n 1 prlimit --fsize={LIMIT} {compress}");
    scratch.all_fail(&arguments, 1, "rank 1: cannot write a.h5");
}

#[test]
fn the_io_benchmark_reports_and_leaves_nothing() {
    let scratch = Scratch::with("nyx32");
    let report = scratch.on_ranks(3, "bench io --bytes-per-rank 512K --repeats 1");
    assert_eq!(report["studies"]["rows"].as_array().unwrap().len(), 20);
    assert_eq!(
        (&report["raw_bytes"], &report["uncompressed"]["bytes"]),
        (&(3 << 19).into(), &(3 << 19).into())
    );
    assert!(report["compressed"]["ratio"].as_f64().unwrap() > 5.0, "{report}");
    let dealt = scratch.on_ranks(5, "bench io --plotfile plt --repeats 1");
    assert_eq!(dealt["uncompressed"]["bytes"], scratch.json("info plt")["raw_bytes"]);
    assert!(dealt["compressed"]["ratio"].as_f64().unwrap() > 10.0, "{dealt}");
    assert_eq!(scratch.names(), ["plt"]);
}

#[test]
fn ranks_archive_a_run_with_parity_and_loosen_an_archive() {
    let scratch = crate::run_folder::run_folder();
    scratch.on_ranks(3, "compress run -o all --lossless --parity 2% --mpi");
    assert_eq!(scratch.json("verify all")["totals"]["protected"], 5);
    scratch.on_ranks(2, "decompress all -o back --mpi");
    assert!(scratch.same("run", "back"));
    scratch.on_ranks(2, "compress all/diags/deep/plt0.h5 -o a.h5 --rel 1e-3 --verify --mpi");
    scratch.ok("verify run/diags/deep/plt0 a.h5");
    // The map must hold the places that rank 0 reserved.
    scratch.edit("a.h5", |bytes| bytes[..48].fill(0));
    scratch.ok("decompress a.h5 -o salvaged --salvage");
}

//! Real ranks under `mpirun`. Each test starts copies of this program that run only that test.

mod failures;
mod study;
mod writes;

use amric_mpi_writer::{Error, Extent, Options, SharedFile, Team};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Set for the ranks, to the folder that they work in.
const FOLDER: &str = "MPI_WRITER_TEST_FOLDER";
const FINISHED: &str = "this rank has finished";
const TIMEOUT_SECONDS: &str = "90";

/// Runs `body` on each of these numbers of ranks, in an empty folder.
fn on_ranks(counts: &[usize], body: impl Fn(&Team, &Path)) {
    if let Some(folder) = std::env::var_os(FOLDER) {
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            std::process::exit(1);
        }));
        let universe = amric_mpi_writer::mpi::initialize().unwrap();
        body(&Team::new(&universe.world()), folder.as_ref());
        return println!("{FINISHED}");
    }
    for count in counts {
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new("mpirun")
            .args(["--oversubscribe", "--timeout", TIMEOUT_SECONDS, "-n", &count.to_string()])
            .arg(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
            .env(FOLDER, folder.path())
            .envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")])
            .env("OMPI_MCA_mpi_yield_when_idle", "1")
            // Shared memory only, which also saves probing for networks.
            .envs([("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self,vader")])
            // Two `mpirun` that start at once race to create a common session folder.
            .env("TMPDIR", folder.path())
            .output()
            .expect("mpirun is installed");
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{count} ranks:\n{text}");
        assert_eq!(text.matches(FINISHED).count(), *count, "{text}");
    }
}

/// Collective: rank 0 writes a file.
fn create(team: &Team, folder: &Path, contents: &[u8]) -> PathBuf {
    let path = folder.join("shared");
    // No rank may still be reading the last one.
    team.agree(Ok::<_, Error>(())).unwrap();
    team.agree(if team.rank() == 0 { std::fs::write(&path, contents) } else { Ok(()) }).unwrap();
    path
}

fn options(aggregators: usize, stripe: u64, buffer: u64) -> Options {
    let mut options = Options::default();
    (options.aggregators, options.stripe, options.buffer) = (aggregators, stripe, buffer);
    options
}

#[derive(Clone, Copy, Debug)]
enum Write {
    Independent,
    Aggregated(u64),
    TwoPhase(Options),
}

impl Write {
    fn to(self, file: &mut SharedFile<'_>, extents: &[Extent<'_>]) -> Result<(), Error> {
        match self {
            Self::Independent => file.write_independent(extents),
            Self::Aggregated(cap) => file.write_aggregated(extents, cap),
            Self::TwoPhase(options) => file.write_two_phase(extents, &options),
        }
    }
}

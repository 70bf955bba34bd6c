//! `amric bench io`.

use crate::failure::Outcome;
use crate::mpi::{WritingFlags, bytes};
use crate::options::{EngineFlags, choice};
use crate::report::ReportFlags;
use amric::{Bound, Preset};
use std::path::PathBuf;

/// Time ways to write one file from many ranks. Run it under mpirun
#[derive(clap::Args)]
pub struct Io {
    /// A folder on the file system to measure. Nothing is left in it
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Each rank's data. It takes this much disk, and twice this much memory
    #[arg(long, value_name = "BYTES", default_value = "64M", value_parser = bytes::<1024>)]
    bytes_per_rank: u64,
    /// How often each write is timed. The best time counts
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Time only the in situ write, on this plotfile's boxes dealt among the ranks
    #[arg(long, conflicts_with = "bytes_per_rank")]
    plotfile: Option<PathBuf>,
    /// The bound of the in situ write: rel:X, abs:X, pwrel:X or lossless
    #[arg(long, default_value = "rel:1e-3")]
    bound: Bound,
    /// Its codec [default: balanced, or fast with --device cuda]
    #[arg(long, value_parser = choice(Preset::ALL, Preset::name))]
    preset: Option<Preset>,
    #[command(flatten)]
    writing: WritingFlags,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Io {
    #[cfg(feature = "mpi")]
    pub fn run(self) -> Outcome {
        self.writing.run(|ranks| {
            let mut options = amric::CompressOptions::new(self.bound);
            options.preset = self.preset;
            let bench = amric::internal::IoBench {
                folder: &self.folder,
                bytes_per_rank: self.bytes_per_rank,
                repeats: self.repeats,
                plotfile: self.plotfile.as_deref(),
                options,
            };
            let mut engine = self.engine.engine_of(ranks)?;
            let result = amric::internal::bench_io(&mut engine, ranks, &bench)?;
            self.report.print(&result, || result.to_string().lines().map(Into::into).collect())
        })
    }

    /// Says how to get MPI.
    #[cfg(not(feature = "mpi"))]
    pub fn run(self) -> Outcome {
        self.writing.run(|_| Ok(()))
    }
}

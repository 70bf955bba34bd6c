//! The studies of parallel writes, and an in situ write timed with and without compression.

use super::simulation::Simulation;
use crate::operations::in_situ;
use crate::pipeline::{Workers, guarded};
use crate::{CompressOptions, Error, MpiReport, Ranks, Result};
use amric_mpi_writer::study;
use serde::Serialize;
use std::fmt;
use std::path::Path;
use std::time::Instant;

/// What to measure.
pub struct IoBench<'a> {
    /// Where to write. Nothing is left there.
    pub folder: &'a Path,
    /// Each rank's bytes before compression.
    pub bytes_per_rank: u64,
    /// How often each write is timed.
    pub repeats: u32,
    /// The data for the in situ write, which is then all that is timed.
    pub plotfile: Option<&'a Path>,
    /// How the in situ write compresses.
    pub options: CompressOptions,
}

/// The results. They display as tables.
#[derive(Serialize)]
pub struct IoReport {
    ranks: usize,
    studies: Option<study::Report>,
    raw_bytes: u64,
    uncompressed: Write,
    compressed: Write,
}

/// The best of some writes, each timed until the file is on the disk under its name.
#[derive(Serialize)]
struct Write {
    seconds: f64,
    mb_per_s: f64,
    ratio: f64,
    #[serde(flatten)]
    calls: MpiReport,
}

impl IoBench<'_> {
    /// Collective: runs it on ranks of MPI.
    pub(crate) fn run(&self, workers: &Workers, ranks: &Ranks) -> Result<IoReport> {
        let team = ranks.team().ok_or_else(|| Error::usage("the benchmark needs MPI"))?;
        let mut config = study::Config::default();
        (config.bytes_per_rank, config.repeats) = (self.bytes_per_rank, self.repeats);
        config.two_phase = ranks.options.two_phase();
        let studies = self.plotfile.is_none().then(|| study::run(team, self.folder, &config));
        let studies = studies.transpose()?;
        let simulation = ranks.agree(guarded(|| match self.plotfile {
            Some(path) => Simulation::of_plotfile(path, ranks),
            None => Ok(Simulation::made_up(self.bytes_per_rank, ranks)),
        }))?;
        let (snapshot, extents) = (simulation.snapshot(), simulation.extents(ranks)?);
        let raw_bytes = snapshot.hierarchy().raw_bytes();
        let uncompressed = self.time(ranks, raw_bytes, |path| {
            ranks.staged(path, false, None, |draft| {
                ranks.first(workers, || std::fs::write(draft, []).map_err(Error::io(draft)))?;
                let mut rounds = ranks.open(draft)?.expect("the ranks are MPI's");
                rounds.write_placed(&extents)?;
                Ok((1.0, rounds.close()?))
            })
        })?;
        let compressed = self.time(ranks, raw_bytes, |path| {
            let report = in_situ::write(workers, ranks, &snapshot, path, &self.options)?;
            Ok((report.ratio, report.mpi.expect("the ranks are MPI's")))
        })?;
        Ok(IoReport { ranks: ranks.size(), studies, raw_bytes, uncompressed, compressed })
    }

    fn time(
        &self,
        ranks: &Ranks,
        raw_bytes: u64,
        mut write: impl FnMut(&Path) -> Result<(f64, MpiReport)>,
    ) -> Result<Write> {
        let mut once = || {
            let make =
                || tempfile::Builder::new().prefix("amric-bench-io.").tempdir_in(self.folder);
            let scratch = (ranks.rank() == 0).then(make).transpose();
            // Agreeing also starts all ranks together, and a write ends with an agreement.
            let scratch = ranks.agree(scratch.map_err(Error::io(self.folder)))?;
            let path = scratch.as_ref().map_or(self.folder, |s| s.path()).join("output");
            let start = Instant::now();
            let (ratio, calls) = write(&path)?;
            let seconds = start.elapsed().as_secs_f64();
            Ok::<_, Error>(Write {
                seconds,
                mb_per_s: raw_bytes as f64 / 1e6 / seconds,
                ratio,
                calls,
            })
        };
        (1..self.repeats).try_fold(once()?, |best, _| {
            once().map(|next| if next.seconds < best.seconds { next } else { best })
        })
    }
}

impl fmt::Display for IoReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.studies.iter().try_for_each(|studies| writeln!(f, "{studies}"))?;
        writeln!(f, "in situ write of {} raw bytes from {} rank(s)", self.raw_bytes, self.ranks)?;
        write!(f, "data             ratio   seconds  raw MB/s    calls")?;
        writeln!(f, "    smallest        mean     largest  imbalance")?;
        for (name, row) in [("uncompressed", &self.uncompressed), ("compressed", &self.compressed)]
        {
            let Write { seconds, mb_per_s, ratio, calls } = row;
            let MpiReport { calls, bytes, smallest_call, largest_call, imbalance, .. } = calls;
            write!(f, "{name:14}{ratio:8.2}{seconds:10.4}{mb_per_s:10.0}{calls:9}")?;
            let mean = bytes / calls.max(&1);
            writeln!(f, "{smallest_call:12}{mean:12}{largest_call:12}{imbalance:11.2}")?;
        }
        Ok(())
    }
}

//! `amric decompress`.

use crate::failure::Outcome;
use crate::mpi::{MpiFlags, Timing};
use crate::options::{EngineFlags, SelectionFlags, choice};
use crate::report::{self, ReportFlags, size};
use crate::terminal::with_progress;
use amric::{Archive, DeviceReport, Engine, Format, Ranks, RestoreOptions, RestoreReport};
use std::path::PathBuf;
use std::time::Instant;

/// Restore a plotfile, or a part of it, from an archive
#[derive(clap::Args)]
pub struct Decompress {
    /// The archive
    archive: PathBuf,
    /// The plotfile to write
    #[arg(short, long)]
    output: PathBuf,
    /// A native plotfile, or one uncompressed HDF5 file [default: as the original was]
    #[arg(long, value_parser = choice(Format::ALL, Format::name))]
    to: Option<Format>,
    /// Only these species of particles, by name or pattern, separated by commas [default: all, or
    /// none with --fields or --max-level]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    species: Option<Vec<String>>,
    /// Replace an existing file or plotfile
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    mpi: MpiFlags,
    #[command(flatten)]
    report: ReportFlags,
}

#[derive(serde::Serialize)]
struct Report {
    #[serde(flatten)]
    result: RestoreReport,
    device: Option<DeviceReport>,
    #[serde(flatten)]
    timing: Option<Timing>,
}

impl Decompress {
    pub fn run(self) -> Outcome {
        self.mpi.run(|ranks| self.run_on(ranks))
    }

    fn run_on(&self, ranks: &Ranks) -> Outcome {
        let (mut engine, start) = (self.engine.engine_of(ranks)?, Instant::now());
        let archive = ranks.agree(amric::internal::guarded(|| Archive::open(&self.archive)))?;
        let mut options = RestoreOptions::default();
        (options.format, options.force) = (self.to, self.force);
        options.selection = self.selection.selection(&archive.hierarchy().fields);
        options.selection.species.clone_from(&self.species);
        let work =
            |engine: &mut Engine| engine.decompress_on(ranks, &archive, &self.output, &options);
        let result = with_progress(&mut engine, &self.archive, work)?;
        let timing = self.mpi.timing(ranks, start);
        let report = Report { result, device: engine.device_report(), timing };
        self.report.print(&report, || {
            let RestoreReport { levels, fields, raw_bytes, mpi, .. } = &report.result;
            let (output, fields, bytes) = (self.output.display(), fields.len(), size(*raw_bytes));
            let line =
                format!("{output}: {fields} field(s) on {levels} level(s), {bytes} of values");
            let timing = report.timing.iter().map(|timing| timing.line(*raw_bytes, mpi.as_ref()));
            report.device.iter().map(report::device_line).chain(timing).chain([line]).collect()
        })?;
        report::warn(&report.result.warnings);
        Ok(())
    }
}

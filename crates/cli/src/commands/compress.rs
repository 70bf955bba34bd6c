//! `amric compress`, for one plotfile.

use super::whole_run;
use crate::failure::Outcome;
use crate::mpi::{MpiFlags, Timing};
use crate::options::{CodingFlags, EngineFlags};
use crate::report::{self, ReportFlags, summary};
use crate::terminal::with_progress;
use amric::{Batch, CompressOptions, CompressReport, DeviceReport, Engine, Ranks};
use std::path::PathBuf;
use std::time::Instant;

/// Compress plotfiles into archives
#[derive(clap::Args)]
pub struct Compress {
    /// Native or HDF5 plotfiles, checkpoints, or folders of whole runs; or one archive, to loosen
    /// its bound
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The archive; or a folder, which gets one for each input that has none there yet
    #[arg(short, long)]
    output: PathBuf,
    /// Read each archive back from the disk and check it against its input before naming it
    #[arg(long)]
    verify: bool,
    /// Replace existing archives
    #[arg(long)]
    force: bool,
    /// Add parity of this share of each archive, such as 2%, from which `amric repair` undoes damage
    #[arg(long, value_name = "X%", allow_hyphen_values = true, value_parser = super::parity::share)]
    parity: Option<f64>,
    #[command(flatten)]
    coding: CodingFlags,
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
    result: CompressReport,
    device: Option<DeviceReport>,
    #[serde(flatten)]
    timing: Option<Timing>,
}

impl Compress {
    fn options(&self) -> Outcome<CompressOptions> {
        let mut options = self.coding.options()?;
        options.verify |= self.verify;
        options.force = self.force;
        options.parity = self.parity.unwrap_or(options.parity);
        Ok(options)
    }

    pub fn run(self) -> Outcome {
        self.mpi.run(|ranks| self.run_on(ranks))
    }

    fn run_on(&self, ranks: &Ranks) -> Outcome {
        let (mut engine, start) = (self.engine.engine_of(ranks)?, Instant::now());
        let into_folder = Batch::is_meant(ranks, &self.inputs, &self.output);
        let options = crate::mpi::agree(ranks, self.options())?;
        let ([input], false) = (&self.inputs[..], into_folder) else {
            let batch = Batch::new(ranks, &self.inputs, &self.output, &options)?;
            let timing = || self.mpi.timing(ranks, start);
            return whole_run::run(ranks, &mut engine, batch, &self.report, timing);
        };
        let work = |engine: &mut Engine| engine.compress_on(ranks, input, &self.output, &options);
        let result = with_progress(&mut engine, input, work)?;
        let timing = self.mpi.timing(ranks, start);
        let report = Report { result, device: engine.device_report(), timing };
        self.report.print(&report, || self.text(&report))?;
        report::warn(&report.result.warnings);
        Ok(())
    }

    fn text(&self, Report { result, device, timing }: &Report) -> Vec<String> {
        let mut lines = report::archive_lines(result);
        lines.extend(device.iter().map(report::device_line));
        lines.extend(timing.iter().map(|t| t.line(result.raw_bytes, result.mpi.as_ref())));
        lines.push(format!("{}: {}", self.output.display(), summary(result)));
        lines
    }
}

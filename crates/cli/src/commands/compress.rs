//! `amric compress`, for one plotfile.

use super::whole_run;
use crate::failure::Outcome;
use crate::mpi::{MpiFlags, Timing};
use crate::options::{CodingFlags, EngineFlags};
use crate::report::{self, ReportFlags, size};
use crate::terminal::with_progress;
use amric::{CompressOptions, CompressReport, DeviceReport, Engine, Ranks};
use std::path::PathBuf;
use std::time::Instant;

/// Compress plotfiles into archives
#[derive(clap::Args)]
pub struct Compress {
    /// Native plotfiles, or HDF5 plotfiles from AMReX or Chombo
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The archive; or a folder, which gets one for each input that has none there yet
    #[arg(short, long)]
    pub output: PathBuf,
    /// Read each archive back from the disk and check it against its input before naming it
    #[arg(long)]
    verify: bool,
    /// Replace existing archives
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    coding: CodingFlags,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    pub mpi: MpiFlags,
    #[command(flatten)]
    pub report: ReportFlags,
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
    pub fn options(&self) -> Outcome<CompressOptions> {
        let mut options = self.coding.options()?;
        options.verify |= self.verify;
        options.force = self.force;
        Ok(options)
    }

    pub fn run(self) -> Outcome {
        self.mpi.run(|ranks| self.run_on(ranks))
    }

    fn run_on(&self, ranks: &Ranks) -> Outcome {
        let (mut engine, start) = (self.engine.engine_of(ranks)?, Instant::now());
        let into_folder = self.output.is_dir() || self.output.to_string_lossy().ends_with('/');
        let into_folder = amric::internal::broadcast(ranks, vec![into_folder.into()]) == [1];
        let ([input], false) = (&self.inputs[..], into_folder) else {
            return whole_run::run(self, ranks, &mut engine);
        };
        let options = crate::mpi::agree(ranks, self.options())?;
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

/// One line on a whole archive.
pub fn summary(result: &CompressReport) -> String {
    let (before, after) = (result.input_bytes, result.archive_bytes);
    let (times, verified) = (result.whole_ratio, if result.verified { ", verified" } else { "" });
    format!(
        "{} -> {}, {times:.1} times smaller (whole ratio), preset {}{verified}",
        size(before),
        size(after),
        result.preset
    )
}

//! `amric decompress`.

use crate::failure::{Failure, Outcome};
use crate::mpi::{MpiFlags, Timing};
use crate::options::{EngineFlags, SelectionFlags, choice};
use crate::report::{self, ReportFlags, damage_line, size};
use crate::terminal::with_progress;
use amric::{Archive, DeviceReport, Engine, Format, Ranks, RestoreOptions, RestoreReport};
use amric::{RunRestoreReport, SalvageReport};
use std::path::PathBuf;
use std::time::Instant;

/// Restore a plotfile, or a part of it, from an archive; or a run's folder from all its archives
#[derive(clap::Args)]
pub struct Decompress {
    /// The archive, or the folder that holds those of a run
    archive: PathBuf,
    /// The plotfile or the run's folder to write
    #[arg(short, long)]
    output: PathBuf,
    /// A native plotfile, or one uncompressed HDF5 file [default: as the original was]
    #[arg(long, value_parser = choice(Format::ALL, Format::name))]
    to: Option<Format>,
    /// Only these species of particles, by name or pattern, separated by commas [default: all, or
    /// none with --fields or --max-level]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    species: Option<Vec<String>>,
    /// Restore all that is intact of a damaged archive: lost cells become NaN, and lost particles
    /// and files are left out
    #[arg(long, conflicts_with = "mpi")]
    salvage: bool,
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
struct Report<R> {
    #[serde(flatten)]
    result: R,
    device: Option<DeviceReport>,
    #[serde(flatten)]
    timing: Option<Timing>,
}

impl Decompress {
    pub fn run(self) -> Outcome {
        self.mpi.run(|ranks| {
            let mut engine = self.engine.engine_of(ranks)?;
            match (self.salvage, self.archive.is_dir()) {
                (true, _) => self.salvage(&mut engine),
                (false, true) => self.whole_run(ranks, &mut engine),
                (false, false) => self.one(ranks, &mut engine),
            }
        })
    }

    /// `fields` are the archive's, whose names may hold commas.
    fn options(&self, fields: &[String]) -> RestoreOptions {
        let mut options = RestoreOptions::default();
        (options.format, options.force) = (self.to, self.force);
        options.selection = self.selection.selection(fields);
        options.selection.species.clone_from(&self.species);
        options
    }

    fn one(&self, ranks: &Ranks, engine: &mut Engine) -> Outcome {
        let start = Instant::now();
        let archive = ranks.agree(amric::internal::guarded(|| Archive::open(&self.archive)))?;
        let options = self.options(&archive.hierarchy().fields);
        let work =
            |engine: &mut Engine| engine.decompress_on(ranks, &archive, &self.output, &options);
        let result = with_progress(engine, &self.archive, work)?;
        let timing = self.mpi.timing(ranks, start);
        let report = Report { result, device: engine.device_report(), timing };
        self.report.print(&report, || {
            let RestoreReport { raw_bytes, mpi, .. } = &report.result;
            let timing = report.timing.iter().map(|timing| timing.line(*raw_bytes, mpi.as_ref()));
            let device = report.device.iter().map(report::device_line);
            device.chain(timing).chain([self.line(&report.result)]).collect()
        })?;
        report::warn(&report.result.warnings);
        Ok(())
    }

    fn whole_run(&self, ranks: &Ranks, engine: &mut Engine) -> Outcome {
        let (start, options) = (Instant::now(), self.options(&[]));
        let work = |e: &mut Engine| e.decompress_run(ranks, &self.archive, &self.output, &options);
        let result = with_progress(engine, &self.archive, work)?;
        let timing = self.mpi.timing(ranks, start);
        let report = Report { result, device: engine.device_report(), timing };
        self.report.print(&report, || {
            let RunRestoreReport { restored, raw_bytes, .. } = &report.result;
            let (output, count) = (self.output.display(), restored.len());
            let line = format!("{output}: {count} plotfile(s) and checkpoint(s), and all the rest");
            report.timing.iter().map(|timing| timing.line(*raw_bytes, None)).chain([line]).collect()
        })?;
        report::warn(&report.result.warnings);
        Ok(())
    }

    fn salvage(&self, engine: &mut Engine) -> Outcome {
        let known = Archive::open(&self.archive).map(|archive| archive.hierarchy().fields.clone());
        let options = self.options(&known.unwrap_or_default());
        let work = |engine: &mut Engine| engine.salvage(&self.archive, &self.output, &options);
        let result = with_progress(engine, &self.archive, work)?;
        let SalvageReport { restored, lost, lost_files, lost_particles, .. } = &result;
        self.report.print(&result, || {
            let chunks = lost.iter().map(|damage| format!("lost: {}", damage_line(damage)));
            let files = lost_files.iter().map(|name| format!("lost: file {name}"));
            let particles =
                (*lost_particles > 0).then(|| format!("lost: {lost_particles} particles"));
            chunks.chain(particles).chain(files).chain([self.line(restored)]).collect()
        })?;
        report::warn(&restored.warnings);
        if result.complete {
            return Ok(());
        }
        let (archive, output) = (self.archive.display(), self.output.display());
        Err(Failure::new(format!(
            "{output} holds what is intact of {archive}, and that is not all"
        )))
    }

    fn line(&self, RestoreReport { levels, fields, raw_bytes, .. }: &RestoreReport) -> String {
        let (output, fields, bytes) = (self.output.display(), fields.len(), size(*raw_bytes));
        format!("{output}: {fields} field(s) on {levels} level(s), {bytes} of values")
    }
}

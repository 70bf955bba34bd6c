//! `amric verify`.

use super::audit;
use crate::failure::{Failure, Outcome};
use crate::options::ThreadFlags;
use crate::report::{ReportFlags, damage_line, margin_line, omitted_line, verification_lines};
use crate::terminal::with_progress;
use amric::internal::is_only_archives;
use amric::{Archive, Engine, Plotfile, VerifyReport};
use std::path::PathBuf;

/// Check archives, or every value and side file of one against its original
#[derive(clap::Args)]
#[command(override_usage = "amric verify [OPTIONS] <ARCHIVE|FOLDER>...\n       \
    amric verify [OPTIONS] <ORIGINAL> <ARCHIVE>")]
pub struct Verify {
    /// Archives and folders of them; or a plotfile and the archive that was made from it
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    threads: ThreadFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Verify {
    pub fn run(self) -> Outcome {
        let mut engine = self.threads.engine()?;
        let (original, path) = match &self.paths[..] {
            [archive] if !archive.is_dir() => (None, archive),
            [original, archive] if !is_only_archives(original) => (Some(original), archive),
            paths => return audit::run(&mut engine, paths, &self.report),
        };
        let work = |engine: &mut Engine| match original {
            Some(original) => {
                engine.verify(Some(&Plotfile::open(original)?), &Archive::open(path)?)
            }
            None => engine.audit(path),
        };
        let report = with_progress(&mut engine, path, work)?;
        self.report.print(&report, || text(&report, original.is_some()))?;
        report.first_fault().map_or(Ok(()), |fault| Err(Failure::new(fault)))
    }
}

fn text(report: &VerifyReport, compared: bool) -> Vec<String> {
    let mut lines = verification_lines(report);
    lines.extend(omitted_line(&report.omitted));
    lines.extend(report.damage.iter().map(|damage| format!("damaged: {}", damage_line(damage))));
    lines.extend(report.parity.iter().map(margin_line));
    lines.push(
        match (report.ok, compared, report.side_files_compared) {
            (false, ..) => "FAILED",
            (true, false, _) => "ok: all checksums hold and every chunk decodes",
            (true, true, true) => {
                "ok: every stored value is within its bound, and all other files are exact"
            }
            (true, true, false) => {
                "ok: every stored value is within its bound, and the original holds no more"
            }
        }
        .into(),
    );
    lines
}

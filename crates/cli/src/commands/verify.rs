//! `amric verify`.

use crate::failure::{Failure, Outcome};
use crate::options::ThreadFlags;
use crate::report::{ReportFlags, omitted_line, verification_lines};
use crate::terminal::with_progress;
use amric::{Archive, Damage, Engine, Plotfile, VerifyReport};
use std::path::PathBuf;

/// Check an archive's checksums, or every value and side file against the original
#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub struct Verify {
    /// The plotfile that the archive was made from
    original: Option<PathBuf>,
    /// The archive
    archive: PathBuf,
    #[command(flatten)]
    threads: ThreadFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Verify {
    pub fn run(self) -> Outcome {
        let mut engine = self.threads.engine()?;
        let archive = Archive::open(&self.archive)?;
        let original = self.original.as_ref().map(Plotfile::open).transpose()?;
        let work = |engine: &mut Engine| engine.verify(original.as_ref(), &archive);
        let report = with_progress(&mut engine, &self.archive, work)?;
        self.report.print(&report, || text(&report, original.is_some()))?;
        report.first_fault().map_or(Ok(()), |fault| Err(Failure::new(fault)))
    }
}

fn text(report: &VerifyReport, compared: bool) -> Vec<String> {
    let mut lines = verification_lines(report);
    lines.extend(omitted_line(&report.omitted));
    lines.extend(report.damage.iter().map(damage_line));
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

fn damage_line(damage: &Damage) -> String {
    let Some(level) = damage.level else {
        return format!("damaged: side files: {}", damage.problem);
    };
    let what = match (&damage.owner, &damage.field) {
        (Some(extra), Some(field)) => format!("{field} of {extra}"),
        (None, Some(field)) => format!("field {field:?}"),
        (species, None) => format!("particles of {}", species.as_deref().unwrap_or_default()),
    };
    let span = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let boxes: Vec<_> = damage.boxes.chunk_by(|a, b| a + 1 == *b).map(span).collect();
    format!("damaged: {what}, level {level}, boxes {}", boxes.join(","))
}

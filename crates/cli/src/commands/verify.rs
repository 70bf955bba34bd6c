//! `amric verify`.

use crate::failure::{Failure, Outcome};
use crate::options::ThreadFlags;
use crate::report::{ReportFlags, table};
use crate::terminal::with_progress;
use amric::{Archive, Damage, Engine, FieldErrors, Plotfile, VerifyReport};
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
    let mut lines = Vec::new();
    if compared {
        let heads =
            ["field", "bound", "allowed", "largest error", "PSNR", "mean error", "integral", ""];
        lines = table(heads, report.fields.iter().map(row));
    }
    for field in report.fields.iter().filter(|field| field.dropped_cells > 0) {
        let FieldErrors { name, dropped_cells, dropped_max_error, .. } = field;
        lines.push(format!("{name}: {dropped_cells} dropped cells, which have no bound, are off by up to {dropped_max_error:.3e}"));
    }
    lines.extend(report.damage.iter().map(damage_line));
    lines.push(
        match (report.ok, compared, report.side_files_compared) {
            (false, ..) => "FAILED",
            (true, false, _) => "ok: all checksums hold and every chunk decodes",
            (true, true, true) => {
                "ok: every stored value is within its bound, and all other files are exact"
            }
            (true, true, false) => {
                "ok: every stored value is within its bound; other files were not compared, \
                                since the archive was not made from this format"
            }
        }
        .into(),
    );
    lines
}

fn row(field: &FieldErrors) -> [String; 8] {
    [
        field.name.clone(),
        field.bound.to_string(),
        format!("{:.3e}", field.allowed_error),
        format!("{:.3e}", field.max_error),
        field.psnr.map_or("exact".into(), |decibels| format!("{decibels:.1}")),
        format!("{:+.2e}", field.mean_error),
        format!("{:+.4}%", 100.0 * field.integral_change),
        if field.breaches == 0 { "ok".into() } else { format!("{} BROKEN", field.breaches) },
    ]
}

fn damage_line(damage: &Damage) -> String {
    let (Some(field), Some(level)) = (&damage.field, damage.level) else {
        return format!("damaged: side files: {}", damage.problem);
    };
    let span = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let boxes: Vec<_> = damage.boxes.chunk_by(|a, b| a + 1 == *b).map(span).collect();
    format!("damaged: field {field:?}, level {level}, boxes {}", boxes.join(","))
}

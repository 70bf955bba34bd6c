//! `amric compress` into a folder: a line for each input as it is done, and then the totals.

use crate::failure::{Failure, Outcome};
use crate::mpi::{Timing, agree};
use crate::report::{self, ReportFlags, complain, say, size, summary};
use crate::terminal::with_progress;
use amric::{Batch, BatchItem, BatchReport, BatchStatus, BatchTotals};
use amric::{DeviceReport, Engine, ErrorKind, Ranks};
use std::path::PathBuf;

#[derive(serde::Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    result: &'a BatchReport,
    device: Option<DeviceReport>,
    #[serde(flatten)]
    timing: Option<Timing>,
}

/// Collective. `timing` is asked when all is done.
pub fn run(
    ranks: &Ranks,
    engine: &mut Engine,
    mut batch: Batch,
    flags: &ReportFlags,
    timing: impl FnOnce() -> Option<Timing>,
) -> Outcome {
    report::warn(&batch.report().warnings);
    while let Some(input) = batch.next_input().map(PathBuf::from) {
        let item = match with_progress(engine, &input, |e| e.compress_next(ranks, &mut batch)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                return Err(Failure::new("interrupted; run the same command again to carry on"));
            }
            other => other?,
        };
        agree(ranks, item.map_or(Ok(()), |item| announce(item, flags.json)))?;
    }
    let (result, timing) = (batch.report(), timing());
    let report = Report { result, device: engine.device_report(), timing };
    flags.print(&report, || text(&report))?;
    let failed = result.files.iter().filter(|i| matches!(i.status, BatchStatus::Failed { .. }));
    match failed.map(|item| &item.input[..]).collect::<Vec<_>>() {
        names if names.is_empty() => Ok(()),
        names => Err(Failure::new(format!("these have no good archive: {}", names.join(", ")))),
    }
}

fn announce(BatchItem { input, status, .. }: &BatchItem, json: bool) -> Outcome {
    let line = match status {
        BatchStatus::Compressed { report } => {
            report.warnings.iter().for_each(|w| complain("warning", &format!("{input}: {w}")));
            summary(report)
        }
        BatchStatus::Skipped { verified: true } => "skipped, already done, verified".into(),
        BatchStatus::Failed { error } => {
            complain("error", &format!("{input}: {error}"));
            "FAILED".into()
        }
        _ => "skipped, already done by a quick check".into(),
    };
    if json { Ok(()) } else { say(&[format!("{input}: {line}")]) }
}

fn text(Report { result, device, timing }: &Report<'_>) -> Vec<String> {
    let BatchTotals { compressed, skipped, failed, .. } = result.totals;
    let mut lines = vec![format!("{compressed} compressed, {skipped} skipped, {failed} failed")];
    if compressed + skipped > 0 {
        lines.extend(size_lines(&result.totals));
    }
    let is_quick = |i: &BatchItem| matches!(i.status, BatchStatus::Skipped { verified: false });
    if result.files.iter().any(is_quick) {
        let caution = "a skip without --verify is only a quick check; give --verify before you \
            delete originals";
        lines.push(caution.into());
    }
    lines.extend(device.iter().map(report::device_line));
    let raw_bytes = |item: &BatchItem| match &item.status {
        BatchStatus::Compressed { report } => report.raw_bytes,
        _ => 0,
    };
    let raw_bytes = result.files.iter().map(raw_bytes).sum();
    lines.extend(timing.iter().map(|timing| timing.line(raw_bytes, None)));
    lines
}

fn size_lines(totals: &BatchTotals) -> [String; 2] {
    let BatchTotals { input_bytes, archive_bytes, side_bytes, stored_side_bytes, .. } = *totals;
    let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
    let (before, after, times) =
        (size(input_bytes), size(archive_bytes), share(input_bytes, archive_bytes));
    [
        format!("in all {before} -> {after}, {}", report::gain(times)),
        format!(
            "particles and other side files are {:.1}% of the inputs and {:.1}% of the archives",
            100.0 * share(side_bytes, input_bytes),
            100.0 * share(stored_side_bytes, archive_bytes),
        ),
    ]
}

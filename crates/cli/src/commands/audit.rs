//! `amric verify` of many archives: a line for each, and the totals.

use crate::failure::{Failure, Outcome};
use crate::report::{ReportFlags, margin_line, say, size};
use crate::terminal::with_progress;
use amric::{Archive, Engine, ErrorKind, VerifyReport};
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Repairable,
    Damaged,
    /// It is missing, foreign or too new, so it could not be checked.
    Failed,
}

#[derive(Serialize)]
struct Item {
    archive: String,
    status: Status,
    bytes: u64,
    /// The first thing that is wrong.
    error: Option<String>,
    report: Option<VerifyReport>,
}

#[derive(Serialize)]
struct Totals {
    archives: usize,
    ok: usize,
    repairable: usize,
    damaged: usize,
    failed: usize,
    /// The archives that have parity.
    protected: usize,
    bytes: u64,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    files: Vec<Item>,
    totals: Totals,
}

/// Checks each of `paths`, and all archives under those that are folders.
pub fn run(engine: &mut Engine, paths: &[PathBuf], flags: &ReportFlags) -> Outcome {
    let mut archives = Vec::new();
    for path in paths {
        archives.extend(if path.is_dir() { Archive::find_all(path)? } else { vec![path.clone()] });
    }
    let mut files = Vec::new();
    for path in &archives {
        let item = check(engine, path)?;
        if !flags.json {
            say(&[line(&item)])?;
        }
        files.push(item);
    }
    let totals = Totals::of(&files);
    let report = Report { ok: totals.ok == totals.archives, files, totals };
    flags.print(&report, || vec![report.totals.line()])?;
    let bad = report.files.iter().filter(|item| item.status != Status::Ok);
    match bad.map(|item| &item.archive[..]).collect::<Vec<_>>() {
        names if names.is_empty() => Ok(()),
        names => Err(Failure::new(format!("these are not sound: {}", names.join(", ")))),
    }
}

fn check(engine: &mut Engine, path: &Path) -> Outcome<Item> {
    let (status, error, report) = match with_progress(engine, path, |e| e.audit(path)) {
        Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error.into()),
        Err(error) => (Status::Failed, Some(error.to_string()), None),
        Ok(report) => {
            let status = match report.parity {
                _ if report.ok => Status::Ok,
                Some(parity) if parity.repairable && !parity.intact => Status::Repairable,
                _ => Status::Damaged,
            };
            (status, report.first_fault(), Some(report))
        }
    };
    let bytes = path.metadata().map_or(0, |file| file.len());
    Ok(Item { archive: path.display().to_string(), status, bytes, error, report })
}

fn line(Item { archive, status, bytes, error, report }: &Item) -> String {
    let parity = report.as_ref().and_then(|report| report.parity.as_ref());
    let (parity, error) = (parity.map_or("no parity".into(), margin_line), error.iter());
    let error: String = error.map(|error| format!(": {error}")).collect();
    match status {
        Status::Ok => format!("{archive}: ok, {}; {parity}", size(*bytes)),
        Status::Repairable => format!("{archive}: DAMAGED; {parity}; run `amric repair`"),
        Status::Damaged => format!("{archive}: DAMAGED{error}"),
        Status::Failed => format!("{archive}: FAILED{error}"),
    }
}

impl Totals {
    fn of(files: &[Item]) -> Self {
        let count = |status| files.iter().filter(|item| item.status == status).count();
        Self {
            archives: files.len(),
            ok: count(Status::Ok),
            repairable: count(Status::Repairable),
            damaged: count(Status::Damaged),
            failed: count(Status::Failed),
            protected: files.iter().filter_map(|item| item.report.as_ref()?.parity).count(),
            bytes: files.iter().map(|item| item.bytes).sum(),
        }
    }

    fn line(&self) -> String {
        let Self { archives, ok, repairable, damaged, failed, protected, bytes } = *self;
        format!(
            "{archives} archive(s) of {}, {protected} with parity: {ok} ok, {repairable} repairable, \
             {damaged} damaged, {failed} failed",
            size(bytes)
        )
    }
}

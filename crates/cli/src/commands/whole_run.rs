//! `amric compress` into a folder: many plotfiles, carrying on past failures, and resumable.

use super::compress::{Compress, summary};
use crate::failure::{Failure, Outcome};
use crate::mpi::Timing;
use crate::report::{self, complain, say, size};
use crate::terminal::with_progress;
use amric::internal::{broadcast, guarded};
use amric::{
    Archive, CompressOptions, CompressReport, DeviceReport, Engine, ErrorKind, Plotfile, Ranks,
};
use serde::Serialize;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Status {
    Compressed { report: Box<CompressReport> },
    Skipped { verified: bool },
    Failed { error: String },
}

#[derive(Serialize)]
struct Item {
    input: String,
    output: String,
    #[serde(flatten)]
    status: Status,
}

/// The sizes are those of all inputs that now have an archive.
#[derive(Default, Serialize)]
struct Totals {
    compressed: usize,
    skipped: usize,
    failed: usize,
    input_bytes: u64,
    archive_bytes: u64,
    side_bytes: u64,
    stored_side_bytes: u64,
}

#[derive(Serialize)]
struct Report {
    files: Vec<Item>,
    totals: Totals,
    device: Option<DeviceReport>,
    #[serde(flatten)]
    timing: Option<Timing>,
}

/// Collective. Rank 0 goes through the inputs, and announces each that all ranks are to compress.
pub fn run(command: &Compress, ranks: &Ranks, engine: &mut Engine) -> Outcome {
    if ranks.rank() == 0 {
        let outcome = guarded(|| Ok(lead(command, ranks, engine)));
        broadcast(ranks, Vec::new());
        return outcome?;
    }
    while let [number] = broadcast(ranks, Vec::new())[..] {
        // Rank 0 names the archive, and hears of any failure.
        let input = command.inputs.get(number as usize).map_or("".as_ref(), PathBuf::as_path);
        drop(engine.compress_on(ranks, input, "", &command.options()?));
    }
    Ok(())
}

fn lead(command: &Compress, ranks: &Ranks, engine: &mut Engine) -> Outcome {
    let (folder, options, start) = (&command.output, command.options()?, Instant::now());
    let pairs = outputs(&command.inputs, folder)?;
    make_folder(folder, &command.inputs)?;
    let (mut files, mut totals) = (Vec::new(), Totals::default());
    for (input, output) in pairs {
        let work = |engine: &mut Engine| {
            if !options.force && output.exists() {
                return skip(engine, (input, &output), &options, &mut totals);
            }
            let number = command.inputs.iter().position(|given| given == input);
            broadcast(ranks, vec![number.unwrap_or(0) as u64]);
            let report = engine.compress_on(ranks, input, &output, &options)?;
            let CompressReport { input_bytes, archive_bytes, side_bytes, .. } = report;
            totals.add([input_bytes, archive_bytes, side_bytes, report.stored_side_bytes]);
            Ok(Status::Compressed { report: report.into() })
        };
        let status = match with_progress(engine, input, work) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                return Err(Failure::new("interrupted; run the same command again to carry on"));
            }
            Err(error) => Status::Failed { error: error.to_string() },
            Ok(status) => status,
        };
        let (input, output) = (input.display().to_string(), output.display().to_string());
        let line = match &status {
            Status::Compressed { report } => {
                totals.compressed += 1;
                report.warnings.iter().for_each(|w| complain("warning", &format!("{input}: {w}")));
                summary(report)
            }
            Status::Skipped { verified } => {
                totals.skipped += 1;
                format!("skipped, already done{}", if *verified { ", verified" } else { "" })
            }
            Status::Failed { error } => {
                totals.failed += 1;
                complain("error", &format!("{input}: {error}"));
                "FAILED".into()
            }
        };
        if !command.report.json {
            say(&[format!("{input}: {line}")])?;
        }
        files.push(Item { input, output, status });
    }
    let timing = command.mpi.timing(ranks, start);
    let report = Report { files, totals, device: engine.device_report(), timing };
    command.report.print(&report, || text(&report))?;
    let failed = report.files.iter().filter(|item| matches!(item.status, Status::Failed { .. }));
    match failed.map(|item| &item.input[..]).collect::<Vec<_>>() {
        names if names.is_empty() => Ok(()),
        names => Err(Failure::new(format!("these have no good archive: {}", names.join(", ")))),
    }
}

/// The archive of each input. An input that is one of those, or their folder, is passed over,
/// since `plt*` also matches what an earlier run wrote.
fn outputs<'a>(inputs: &'a [PathBuf], folder: &Path) -> Outcome<Vec<(&'a Path, PathBuf)>> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let (mut pairs, mut owners) = (Vec::new(), HashMap::new());
    for input in inputs {
        let mut name = input.file_name().or(real(input).file_name()).unwrap_or_default().to_owned();
        name.push(if input.is_file() { ".amric.h5" } else { ".h5" });
        let output = folder.join(name);
        match owners.insert(real(&output), input) {
            Some(other) if real(other) != real(input) => {
                let [a, b, output] = [other, input, &output].map(|path| path.display());
                return Err(Failure::usage(format!("{a} and {b} would both become {output}")));
            }
            Some(_) => {}
            None => pairs.push((input.as_path(), output)),
        }
    }
    let is_output = |input: &Path| {
        owners.contains_key(&real(input)) || (inputs.len() > 1 && real(input) == real(folder))
    };
    pairs.retain(|(input, _)| !is_output(input));
    Ok(pairs)
}

fn make_folder(folder: &Path, inputs: &[PathBuf]) -> Outcome {
    let nearest = std::path::absolute(folder)
        .ok()
        .and_then(|full| full.ancestors().find_map(|p| p.canonicalize().ok()));
    let holds_it = |input: &&PathBuf| {
        let real = input.canonicalize().ok().filter(|real| real.join("Header").exists());
        real.zip(nearest.as_ref()).is_some_and(|(input, nearest)| nearest.starts_with(input))
    };
    if let Some(input) = inputs.iter().find(holds_it) {
        let (folder, input) = (folder.display(), input.display());
        return Err(Failure::usage(format!("{folder} is inside {input}, which is never changed")));
    }
    let cannot = |why| {
        Failure::new(format!("{} cannot be the folder of the archives: {why}", folder.display()))
    };
    std::fs::create_dir_all(folder).map_err(cannot)
}

/// Passes over an input whose archive exists, if it is the right one.
fn skip(
    engine: &mut Engine,
    (input, output): (&Path, &Path),
    options: &CompressOptions,
    totals: &mut Totals,
) -> amric::Result<Status> {
    let (plotfile, archive) = (Plotfile::open(input)?, Archive::open(output)?);
    let fault = if !archive.matches(&plotfile, options)? {
        Some("it is of other data or has other options".into())
    } else if options.verify {
        engine.verify(Some(&plotfile), &archive)?.first_fault()
    } else {
        None
    };
    if let Some(fault) = fault {
        let error = format!("{} exists, but {fault}; give --force to replace it", output.display());
        return Ok(Status::Failed { error });
    }
    let (before, after) = (plotfile.info()?, archive.info()?);
    let stored_side_bytes = after.archive.map_or(0, |archive| archive.stored_side_bytes);
    totals.add([before.bytes, after.bytes, after.side_bytes, stored_side_bytes]);
    Ok(Status::Skipped { verified: options.verify })
}

impl Totals {
    fn add(&mut self, [input, archive, side, stored_side]: [u64; 4]) {
        self.input_bytes += input;
        self.archive_bytes += archive;
        self.side_bytes += side;
        self.stored_side_bytes += stored_side;
    }
}

fn text(Report { files, totals, device, timing }: &Report) -> Vec<String> {
    let Totals { compressed, skipped, failed, input_bytes, archive_bytes, .. } = *totals;
    let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
    let (before, after, times) =
        (size(input_bytes), size(archive_bytes), share(input_bytes, archive_bytes));
    let mut lines = vec![
        format!("{compressed} compressed, {skipped} skipped, {failed} failed"),
        format!("in all {before} -> {after}, {times:.1} times smaller"),
        format!(
            "particles and other side files are {:.1}% of the inputs and {:.1}% of the archives",
            100.0 * share(totals.side_bytes, input_bytes),
            100.0 * share(totals.stored_side_bytes, archive_bytes),
        ),
    ];
    lines.extend(device.iter().map(report::device_line));
    let raw_bytes = |item: &Item| match &item.status {
        Status::Compressed { report } => report.raw_bytes,
        _ => 0,
    };
    lines.extend(timing.iter().map(|timing| timing.line(files.iter().map(raw_bytes).sum(), None)));
    lines
}

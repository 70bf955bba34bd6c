//! `amric compress` into a folder: many plotfiles, carrying on past failures, and resumable.

use super::compress::{Compress, summary};
use crate::failure::{Failure, Outcome};
use crate::report::{self, complain, say, size};
use crate::terminal::with_progress;
use amric::{Archive, CompressOptions, CompressReport, DeviceReport, Engine, ErrorKind, Plotfile};
use serde::Serialize;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Status {
    Compressed { report: CompressReport },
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
}

pub fn run(command: &Compress, engine: &mut Engine) -> Outcome {
    let (folder, options) = (&command.output, command.options());
    let pairs = outputs(&command.inputs, folder)?;
    make_folder(folder, &command.inputs)?;
    let (mut files, mut totals) = (Vec::new(), Totals::default());
    for (input, output) in pairs {
        let work = |engine: &mut Engine| one(engine, (input, &output), &options, &mut totals);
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
    let report = Report { files, totals, device: engine.device_report() };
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

fn one(
    engine: &mut Engine,
    (input, output): (&Path, &Path),
    options: &CompressOptions,
    totals: &mut Totals,
) -> amric::Result<Status> {
    if options.force || !output.exists() {
        let report = engine.compress(input, output, options)?;
        totals.add([
            report.input_bytes,
            report.archive_bytes,
            report.side_bytes,
            report.stored_side_bytes,
        ]);
        return Ok(Status::Compressed { report });
    }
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

fn text(Report { totals, device, .. }: &Report) -> Vec<String> {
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
    lines
}

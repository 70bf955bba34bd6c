//! Checks an archive: its checksums, and with the original at hand, every value and side byte.

mod errors;

pub use errors::FieldErrors;
pub(crate) use errors::Sums;

use crate::pipeline::{Buffer, Contents, Job, Restored, Workers, decode, lock};
use crate::{Archive, Error, ErrorKind, Format, Hierarchy, Plotfile, Result};
use amric_archive::format::Origin;
use amric_core::Coverage;
use std::sync::Mutex;

/// What a verification found.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct VerifyReport {
    /// Whether nothing is damaged, no bound is broken and no side file differs.
    pub ok: bool,
    /// The number of chunks that were checked.
    pub chunks: usize,
    /// The parts that cannot be read.
    pub damage: Vec<Damage>,
    /// The errors of each field. It is empty if there was no original.
    pub fields: Vec<FieldErrors>,
    /// Whether the text and side files were compared, which takes an original of the format that
    /// the archive was made from.
    pub side_files_compared: bool,
    /// A file of the original that a restore would not give back, if there is one.
    pub differing_file: Option<String>,
}

/// A part of an archive that cannot be read.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Damage {
    /// The chunk's field; `None` for side files and their metadata.
    pub field: Option<String>,
    /// The chunk's level.
    pub level: Option<usize>,
    /// The numbers of the chunk's boxes in that level.
    pub boxes: Vec<usize>,
    /// What is wrong.
    pub problem: String,
}

impl VerifyReport {
    /// One line on the first thing that is wrong, unless all is well.
    pub fn first_fault(&self) -> Option<String> {
        let breach = |field: &FieldErrors| {
            format!("{} values of {:?} break its bound or range", field.breaches, field.name)
        };
        let differs = |file| format!("{file} is not as it was when the archive was made");
        (self.damage.first().map(|damage| damage.problem.clone()))
            .or_else(|| self.fields.iter().find(|field| field.breaches > 0).map(breach))
            .or_else(|| self.differing_file.as_ref().map(differs))
    }
}

/// Damage is a finding; any other error ends the verification.
fn finding<T>(result: Result<T>) -> Result<std::result::Result<T, String>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Damaged => Ok(Err(error.to_string())),
        other => other.map(Ok),
    }
}

/// Decodes all of an archive, and if there is an `original`, compares the two.
pub(crate) fn compare(
    workers: &Workers,
    original: Option<&Plotfile>,
    archive: &Archive,
) -> Result<VerifyReport> {
    if let Some(original) = original
        && let Some(what) = difference(original.hierarchy(), archive.hierarchy())
    {
        let problem =
            format!("was not made from {}: their {what} differ", original.path().display());
        return Err(Error::about(ErrorKind::Mismatch, archive.path(), problem));
    }
    let mut report = compare_values(workers, original, &archive.contents)?;
    compare_side(workers, original, archive, &mut report)?;
    Ok(VerifyReport { ok: report.first_fault().is_none(), ..report })
}

/// The part of a verification that concerns the chunks. The original has their boxes.
pub(crate) fn compare_values(
    workers: &Workers,
    original: Option<&Plotfile>,
    contents: &Contents,
) -> Result<VerifyReport> {
    let (index, hierarchy) = (&contents.index, &contents.index.hierarchy);
    let levels = 0..if original.is_some() { hierarchy.levels.len() } else { 0 };
    let coverage: Vec<_> = levels.map(|level| Coverage::new(hierarchy, level)).collect();
    let spare_buffers = Mutex::new(Vec::<Buffer>::new());
    let measure = |job: Job, restored: Restored<'_>| {
        let Some(original) = original else { return Ok(Sums::EMPTY) };
        let mut values = lock(&spare_buffers).pop().unwrap_or_default();
        original.read((job.level, job.field), restored.pieces, &mut values)?;
        let sums = Sums::of(index, job, &coverage[job.level], &values, &restored);
        lock(&spare_buffers).push(values);
        Ok(sums)
    };
    let jobs = index.plan.all_jobs(hierarchy);
    let (mut totals, mut damage) = (vec![Sums::EMPTY; index.fields.len()], Vec::new());
    decode(
        workers,
        contents,
        &jobs,
        |job, restored| finding(restored.and_then(|restored| measure(job, restored))),
        |job, found| {
            match found {
                Ok(sums) => totals[job.field].add(&sums),
                Err(problem) => {
                    let mut boxes: Vec<_> =
                        index.plan.pieces(job).iter().map(|p| p.box_index).collect();
                    boxes.dedup();
                    let field = Some(hierarchy.fields[job.field].clone());
                    damage.push(Damage { field, level: Some(job.level), boxes, problem });
                }
            }
            Ok(())
        },
    )?;
    let totals = totals.iter().enumerate().filter(|_| original.is_some());
    let fields = totals.map(|(field, sums)| sums.report(index, field)).collect();
    let (chunks, side_files_compared, differing_file) = (jobs.len(), false, None);
    let report =
        VerifyReport { ok: false, chunks, damage, fields, side_files_compared, differing_file };
    Ok(VerifyReport { ok: report.first_fault().is_none(), ..report })
}

fn compare_side(
    workers: &Workers,
    original: Option<&Plotfile>,
    archive: &Archive,
    report: &mut VerifyReport,
) -> Result<()> {
    let damage = |problem| Damage { field: None, level: None, boxes: Vec::new(), problem };
    let origin = match finding(archive.origin())? {
        Ok(origin) => origin,
        Err(problem) => {
            report.damage.push(damage(problem));
            return Ok(());
        }
    };
    let mut original = original.filter(|original| Some(original.format()) == Format::of(&origin));
    report.side_files_compared = original.is_some();
    report.differing_file = original.map(|o| other_shape(o, &origin)).transpose()?.flatten();
    original = original.filter(|_| report.differing_file.is_none());
    let side = origin.side();
    let check = |block: usize, buffer: &mut Buffer| {
        let stored = archive.store.side_block(side, block)?;
        workers.progress.advance(stored.len() as u64);
        let Some(original) = original else { return Ok(None) };
        let (runs, bytes) = (side.runs(block), buffer.resize(stored.len()));
        original.storage().files.read(&runs, bytes)?;
        let differing = runs.iter().find(|run| bytes[run.span()] != stored[run.span()]);
        Ok(differing.map(|run| original.file_name(run.extent.file).display().to_string()))
    };
    workers.progress.start(side.bytes());
    workers.run(
        side.blocks(),
        |lane, block| finding(check(block, &mut lane.split(1).1[0])),
        |_, found| {
            match found {
                Ok(file) => report.differing_file = report.differing_file.take().or(file),
                Err(problem) => report.damage.push(damage(problem)),
            }
            Ok(())
        },
    )
}

/// A file of `original` whose name, size or text is not what `origin` says.
pub(crate) fn other_shape(original: &Plotfile, origin: &Origin) -> Result<Option<String>> {
    let exact = matches!(origin, Origin::Folder(recipe) if recipe.is_exact());
    let differing = match (origin, &original.origin(exact)?) {
        (Origin::Folder(stored), Origin::Folder(now)) => {
            stored.first_difference(now).map(|file| original.path().join(file))
        }
        (stored, now) => (stored != now).then(|| original.path().into()),
    };
    Ok(differing.map(|file| file.display().to_string()))
}

/// What keeps the values of two hierarchies from being compared, if anything.
fn difference(a: &Hierarchy, b: &Hierarchy) -> Option<&'static str> {
    let mut levels = a.levels.iter().zip(&b.levels);
    if a.fields != b.fields {
        Some("fields")
    } else if a.levels.len() != b.levels.len() {
        Some("levels")
    } else if levels
        .clone()
        .any(|(a, b)| (&a.boxes, a.ghost, a.nodal) != (&b.boxes, b.ghost, b.nodal))
    {
        Some("boxes")
    } else if levels.any(|(a, b)| a.precision != b.precision && !a.boxes.is_empty()) {
        Some("precisions")
    } else {
        (a.time.to_bits() != b.time.to_bits()).then_some("times")
    }
}

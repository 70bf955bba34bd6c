//! Virtual datasets that show an archive's chunks in Chombo's layout.

use super::describe::{Audience, DATA, describe, level_map, obstacle, shown_levels};
use crate::error::{Error, Result};
use crate::format::{Job, Plan, Slots};
use crate::h5::{self, Blocks, Context, Mapping};
use amric_core::Hierarchy;
use amric_plotfile::{Files, Run, Storage};
use hdf5::{Dataset, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// An archive holds the view only up to this many boxes times fields, and this many mappings.
/// Every open of a virtual dataset parses all its mappings, and readers reopen it for each box.
const MAX_BOX_FIELDS: usize = 1 << 16;
const MAX_MAPPINGS: usize = 1 << 12;

/// The most runs of unequal size in one mapping. Fewer make reads slow, and more make opens slow.
const UNION: usize = 64;
/// So many equal runs at equal distances get a mapping of their own, which takes less room.
const SERIES: usize = 32;

/// The part of an archive's mesh that a view shows.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    /// Its levels and fields.
    pub part: &'a Hierarchy,
    /// The number that each of those fields has in the archive.
    pub fields: &'a [usize],
    /// The archive's plan.
    pub plan: &'a Plan,
}

/// Where the readers of a view find its values.
struct Sources<'a> {
    /// The name of the archive's file; `.` is the view's own.
    file: &'a [u8],
    /// The dataset of each level.
    datasets: &'a [&'a Dataset],
}

/// The mappings of each shown level.
fn mappings(Shown { part, fields, plan }: Shown<'_>) -> Vec<Vec<Mapping>> {
    let maps = part.levels.iter().map(|level| level_map(level, fields.len(), 0));
    let layout = Storage { files: Files::new(Vec::new()), levels: maps.collect() };
    let of_level = |level: usize| {
        let slots = Slots::of(plan, level);
        let width = part.levels[level].precision.bytes() as u64;
        // HDF5 1.10 stores a union's positions in 32 bits.
        let small = part.levels[level].stored_cells() * fields.len() as u64 <= u32::MAX.into();
        let mut all = Vec::new();
        for (shown, &field) in fields.iter().enumerate() {
            for (chunk, pieces) in plan.0[level].iter().enumerate() {
                let start = slots.start(Job { level, chunk, field });
                let runs = layout.runs(part, level, shown, pieces);
                for mut runs in runs.chunk_by(|a, b| a.span().end == b.at) {
                    while let Some(first) = runs.first() {
                        let (shown_at, taken) = take(runs, width, if small { UNION } else { 1 });
                        all.push(Mapping {
                            source_start: start + first.at as u64 / width,
                            shown_at,
                        });
                        runs = &runs[taken..];
                    }
                }
            }
        }
        all
    };
    (0..shown_levels(part).len()).map(of_level).collect()
}

/// The blocks of one mapping from the start of `runs`, and how many runs they hold.
fn take(runs: &[Run], width: u64, union: usize) -> (Vec<Blocks>, usize) {
    let one = |run: &Run| Blocks::one(run.extent.offset / width, run.extent.length / width);
    let first = one(&runs[0]);
    let stride = runs.get(1).map_or(first.length, |second| one(second).start - first.start);
    let in_step = |(n, run): &(usize, &Run)| {
        one(run) == Blocks::one(first.start + *n as u64 * stride, first.length)
    };
    match runs.iter().enumerate().take_while(in_step).count() {
        count if count >= SERIES.min(union).min(runs.len()) => {
            (vec![Blocks { stride, count: count as u64, ..first }], count)
        }
        _ => (runs.iter().take(union).map(one).collect(), union.min(runs.len())),
    }
}

fn write(
    file: &File,
    part: &Hierarchy,
    audience: Audience,
    sources: Sources<'_>,
    mappings: &[Vec<Mapping>],
) -> hdf5::Result<()> {
    describe(file, part, audience, |n, group| {
        let level = &part.levels[n];
        let shown = h5::Virtual {
            precision: level.precision,
            length: level.stored_cells() as usize * part.fields.len(),
            source: sources.datasets[n],
            source_file: sources.file,
            mappings: &mappings[n],
        };
        h5::create_virtual(group, DATA, shown)
    })
}

/// Adds the view to an archive whose chunks are in `datasets`, unless it cannot or is too large.
pub(crate) fn embed_view(
    file: &File,
    hierarchy: &Hierarchy,
    plan: &Plan,
    datasets: &[&Dataset],
) -> hdf5::Result<()> {
    let fields: Vec<_> = (0..hierarchy.fields.len()).collect();
    let pieces: usize = plan.0.iter().flatten().map(Vec::len).sum();
    if obstacle(hierarchy).is_some() || pieces * fields.len() > MAX_BOX_FIELDS {
        return Ok(());
    }
    let mappings = mappings(Shown { part: hierarchy, fields: &fields, plan });
    if mappings.iter().map(Vec::len).sum::<usize>() > MAX_MAPPINGS {
        return Ok(());
    }
    write(file, hierarchy, Audience::Viewers, Sources { file: b".", datasets }, &mappings)
}

/// Writes a view into a file of its own at `path`. `dataset` gives each level's in the `archive`.
pub(crate) fn write_view<'a>(
    path: &Path,
    shown: Shown<'_>,
    archive: &Path,
    dataset: impl Fn(usize) -> Result<&'a Dataset>,
) -> Result<()> {
    if let Some(why) = obstacle(shown.part) {
        return Err(Error::usage(format!("Chombo's layout cannot hold this data: {why}")));
    }
    let datasets = (0..shown_levels(shown.part).len()).map(dataset).collect::<Result<Vec<_>>>()?;
    let sources = Sources { file: archive.as_os_str().as_bytes(), datasets: &datasets };
    let file = h5::create(path).writing(path)?;
    write(&file, shown.part, Audience::Anyone, sources, &mappings(shown)).writing(path)?;
    file.flush().and_then(|()| file.close()).writing(path)
}

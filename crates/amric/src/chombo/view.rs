//! Virtual datasets that show an archive's chunks in Chombo's layout.

use super::describe::{Audience, DATA, describe, level_map, obstacle, shown_levels};
use crate::archive::{Index, first_element, slot_length};
use crate::h5::{self, Blocks, Context, Mapping};
use crate::pipeline::{Job, Plan};
use crate::staging::Staging;
use crate::{Archive, Error, Hierarchy, Result, Selection};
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

/// The mappings of each shown level, for a `part` of the archive that has these `fields` of it.
fn mappings(part: &Hierarchy, fields: &[usize], plan: &Plan) -> Vec<Vec<Mapping>> {
    let maps = part.levels.iter().map(|level| level_map(level, fields.len(), 0));
    let layout = Storage { files: Files(Vec::new()), levels: maps.collect() };
    let of_level = |level: usize| {
        let (chunks, slot) = (plan.0[level].len(), slot_length(plan, level));
        let width = part.levels[level].precision.bytes() as u64;
        // HDF5 1.10 stores a union's positions in 32 bits.
        let small = part.levels[level].stored_cells() * fields.len() as u64 <= u32::MAX.into();
        let mut all = Vec::new();
        for (shown, &field) in fields.iter().enumerate() {
            for (chunk, pieces) in plan.0[level].iter().enumerate() {
                let start = first_element(Job { level, chunk, field }, chunks, slot);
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
    (part, audience): (&Hierarchy, Audience),
    (source_file, sources): (&[u8], &[&Dataset]),
    mappings: &[Vec<Mapping>],
) -> hdf5::Result<()> {
    describe(file, part, audience, |n, group| {
        let level = &part.levels[n];
        let size = (level.precision, level.stored_cells() as usize * part.fields.len());
        h5::create_virtual((group, DATA), size, (source_file, sources[n]), &mappings[n])
    })
}

/// Adds the view to an archive whose chunks are in `datasets`, unless it cannot or is too large.
pub fn embed_view(file: &File, index: &Index, datasets: &[Option<&Dataset>]) -> hdf5::Result<()> {
    let (hierarchy, fields) = (&index.hierarchy, (0..index.fields.len()).collect::<Vec<_>>());
    let pieces: usize = index.plan.0.iter().flatten().map(Vec::len).sum();
    if obstacle(hierarchy).is_some() || pieces * fields.len() > MAX_BOX_FIELDS {
        return Ok(());
    }
    let mappings = mappings(hierarchy, &fields, &index.plan);
    if mappings.iter().map(Vec::len).sum::<usize>() > MAX_MAPPINGS {
        return Ok(());
    }
    let sources: Vec<_> = datasets.iter().copied().flatten().collect();
    write(file, (hierarchy, Audience::Viewers), (b".", &sources), &mappings)
}

impl Archive {
    /// Writes a small HDF5 file that shows a part of this archive in Chombo's layout, for tools
    /// that have the filter plugin. It refers to the archive by name if both are in one folder,
    /// and by its full path otherwise. `force` lets it replace a file.
    pub fn write_view(
        &self,
        output: impl AsRef<Path>,
        selection: &Selection,
        force: bool,
    ) -> Result<()> {
        let (part, fields) = selection.apply(self.hierarchy())?;
        if let Some(why) = obstacle(&part) {
            return Err(Error::usage(format!("Chombo's layout cannot hold this data: {why}")));
        }
        let sources = (0..shown_levels(&part).len()).map(|level| self.file.level(level));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let staging = Staging::new(output.as_ref(), Some(self.path()), force)?;
        let full = self.path().canonicalize().map_err(Error::io(self.path()))?;
        let name = full.strip_prefix(staging.real_folder()).ok().filter(|n| n.iter().count() == 1);
        let source_file = name.unwrap_or(&full).as_os_str().as_bytes();
        let mappings = mappings(&part, &fields, &self.contents.index.plan);
        let written = h5::create(staging.path()).and_then(|file| {
            write(&file, (&part, Audience::Anyone), (source_file, &sources), &mappings)?;
            file.flush().and_then(|()| file.close())
        });
        let written = written.writing(staging.path());
        staging.finish(written)
    }
}

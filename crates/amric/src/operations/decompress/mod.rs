//! From an archive to a plotfile.

mod destination;

use crate::output::WriteBehind;
use crate::pipeline::{Job, Restored, Workers, decode};
use crate::{Archive, ErrorKind, Format, MpiReport, Ranks, RestoreOptions, Result};
use amric_core::{Level, Range, Real, View, with_real};
use amric_plotfile::{Extremes, Run, Storage, extremes};
use destination::Destination;
use std::path::Path;

/// What restoring came to.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct RestoreReport {
    /// What was written.
    pub format: Format,
    /// The number of levels restored.
    pub levels: usize,
    /// The names of the fields restored.
    pub fields: Vec<String>,
    /// The size of their values.
    pub raw_bytes: u64,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
    /// How the ranks wrote, if they wrote one HDF5 file under MPI.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mpi: Option<MpiReport>,
}

impl RestoreReport {
    fn new(destination: Destination, mpi: Option<MpiReport>) -> Self {
        let (format, Destination { hierarchy, warnings, .. }) = (destination.format(), destination);
        let (levels, raw_bytes) = (hierarchy.levels.len(), hierarchy.raw_bytes());
        Self { format, levels, fields: hierarchy.fields, raw_bytes, warnings, mpi }
    }
}

/// Collective: restores an archive, or a part of it, at rank 0's `output`.
pub fn decompress(
    workers: &Workers,
    ranks: &Ranks,
    archive: &Archive,
    output: &Path,
    options: &RestoreOptions,
) -> Result<RestoreReport> {
    ranks.check_alike(archive.hierarchy(), (options, &archive.contents.index.fields))?;
    let mut to = ranks.each(workers, || Destination::new(archive, options))?;
    let write = |path: &Path| restore(workers, ranks, archive, &mut to, path);
    let mpi = ranks.staged(output, options.force, Some(archive.path()), write)?;
    Ok(RestoreReport::new(to, mpi))
}

fn restore(
    workers: &Workers,
    ranks: &Ranks,
    archive: &Archive,
    to: &mut Destination,
    path: &Path,
) -> Result<Option<MpiReport>> {
    let starts = ranks.broadcast(ranks.first(workers, || to.create(path))?.unwrap_or_default());
    let (storage, mut extremes) = (to.storage(path, &starts), to.extremes());
    let mpi = write_values(workers, ranks, archive, (to, &mut extremes), (path, &storage))?;
    let tables = extremes.iter_mut().flat_map(Extremes::levels_mut);
    tables.for_each(|table| ranks.unite(table));
    match restore_side(workers, ranks, archive, to, &storage) {
        Err(error) if error.kind() == ErrorKind::Damaged && !to.needs_side() => {
            ranks.first(workers, || to.remove_side(&storage))?;
            to.give_up_side(&error);
        }
        other => other?,
    }
    ranks.first(workers, || to.finish(path, extremes.as_ref()).and(workers.progress.check()))?;
    Ok(mpi)
}

/// Collective: writes this rank's share of the values.
fn write_values(
    workers: &Workers,
    ranks: &Ranks,
    archive: &Archive,
    (to, table): (&Destination, &mut Option<Extremes>),
    (path, storage): (&Path, &Storage),
) -> Result<Option<MpiReport>> {
    let (hierarchy, plan) = (&to.hierarchy, &archive.contents.index.plan);
    let jobs = plan.jobs(hierarchy.levels.len(), &to.fields);
    #[cfg(feature = "mpi")]
    if to.format() == Format::Hdf5
        && let Some(mut rounds) = ranks.open(&storage.files.0[0])?
    {
        for jobs in jobs.chunk_by(|a, b| a.level == b.level) {
            let own = ranks.share_jobs(hierarchy, plan, jobs);
            rounds.write_aggregated(workers, |sink| {
                restore_values(workers, archive, (to, table), &own, |job, field, restored| {
                    let (pieces, bytes) = (restored.pieces, restored.values.bytes_mut());
                    storage.reorder(hierarchy, job.level, pieces, bytes);
                    sink(storage.runs(hierarchy, job.level, field, pieces), bytes.to_vec())
                })
            })?;
        }
        return rounds.close().map(Some);
    }
    let own = ranks.share_jobs(hierarchy, plan, &jobs);
    let files = |&job: &Job| {
        let places = &storage.levels[job.level].boxes;
        plan.pieces(job).iter().map(|piece| places[piece.box_index].file)
    };
    let restore = |behind: &WriteBehind| {
        restore_values(workers, archive, (to, table), &own, |job, field, restored| {
            let bytes = restored.values.bytes_mut();
            to.write((path, storage), (job.level, field), restored.pieces, bytes)?;
            behind.note(files(&job), bytes.len());
            if field + 1 == to.fields.len() {
                behind.offer();
            }
            Ok(())
        })
    };
    ranks.each(workers, || WriteBehind::run(&storage.files, restore))?;
    ranks.sync(&storage.files, own.iter().flat_map(files)).map(|()| None)
}

/// Decodes `jobs`, notes their extremes if there is a table, and has `write` store them. It is
/// told the field's number in the destination.
fn restore_values(
    workers: &Workers,
    archive: &Archive,
    (to, table): (&Destination, &mut Option<Extremes>),
    jobs: &[Job],
    write: impl Fn(Job, usize, Restored<'_>) -> Result<()> + Sync,
) -> Result<()> {
    let mut numbers = vec![0; archive.hierarchy().fields.len()];
    to.fields.iter().enumerate().for_each(|(number, &field)| numbers[field] = number);
    let tabled = table.is_some();
    decode(
        workers,
        &archive.contents,
        jobs,
        |job, restored| {
            let (restored, level) = (restored?, &to.hierarchy.levels[job.level]);
            let scan = || with_real!(level.precision, T => piece_extremes::<T>(level, &restored));
            let ranges = if tabled { scan() } else { Vec::new() };
            write(job, numbers[job.field], restored).map(|()| ranges)
        },
        |job, ranges| {
            if let Some(table) = table {
                for (piece, range) in archive.contents.index.plan.pieces(job).iter().zip(ranges) {
                    table.include(job.level, piece.box_index, numbers[job.field], range);
                }
            }
            Ok(())
        },
    )
}

/// Collective: writes what the destination takes of this rank's share of the side bytes.
fn restore_side(
    workers: &Workers,
    ranks: &Ranks,
    archive: &Archive,
    to: &Destination,
    storage: &Storage,
) -> Result<()> {
    let blocks = ranks.share_blocks(&to.side);
    let renumber = |mut run: Run| {
        run.extent.file = (*to.side_files.get(run.extent.file)?)?;
        Some(run)
    };
    let runs_of = |&block: &usize| to.side.runs(block).into_iter().filter_map(renumber);
    let copy = |block: usize| {
        let runs: Vec<_> = runs_of(&block).collect();
        if !runs.is_empty() {
            storage.files.write(&runs, &archive.store.side_block(&to.side, block)?)?;
        }
        workers.progress.advance(to.side.block_bytes(block) as u64);
        Ok(())
    };
    workers.progress.start(blocks.iter().map(|&block| to.side.block_bytes(block) as u64).sum());
    ranks.each(workers, || workers.run(blocks.len(), |_, n| copy(blocks[n]), |_, ()| Ok(())))?;
    ranks.sync(&storage.files, blocks.iter().flat_map(runs_of).map(|run| run.extent.file))
}

/// The extremes of each piece, without its ghost cells.
fn piece_extremes<T: Real>(level: &Level, restored: &Restored<'_>) -> Vec<Range> {
    let regions: Vec<_> = restored.pieces.iter().map(|piece| piece.region).collect();
    let views = View::packed(&regions, restored.values.values::<T>());
    let of = |(view, piece): (View<'_, T>, &amric_core::Piece)| {
        let valid = view.region.intersect(&level.boxes[piece.box_index]);
        valid.map_or(Range::EMPTY, |valid| extremes(&view.part(valid)))
    };
    views.into_iter().zip(restored.pieces).map(of).collect()
}

//! From an archive to a plotfile.

use crate::destination::Destination;
use crate::pipeline::{Job, Restored};
use crate::staging::Staging;
use crate::{Archive, Engine, ErrorKind, Format, RestoreOptions, Result};
use amr_core::{Level, Range, Real, View, with_real};
use plotfile::{Extremes, Run, Storage, extremes};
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
}

impl RestoreReport {
    pub(crate) fn new(destination: Destination) -> Self {
        let (format, Destination { hierarchy, warnings, .. }) = (destination.format(), destination);
        let (levels, raw_bytes) = (hierarchy.levels.len(), hierarchy.raw_bytes());
        Self { format, levels, fields: hierarchy.fields, raw_bytes, warnings }
    }
}

impl Engine {
    /// Restores an archive, or a part of it, at `output`, which appears only once it is whole and
    /// on the disk. A part comes with the notes beside `Header`, such as `job_info`, but with no
    /// particles or other folders.
    pub fn decompress(
        &mut self,
        archive: &Archive,
        output: impl AsRef<Path>,
        options: &RestoreOptions,
    ) -> Result<RestoreReport> {
        let (engine, output) = (&*self, output.as_ref());
        engine.install(|| {
            let mut destination = Destination::new(archive, options)?;
            let staging = Staging::new(output, Some(archive.path()), options.force)?;
            let outcome = engine.restore(archive, &mut destination, staging.path());
            staging.finish(outcome).map(|()| RestoreReport::new(destination))
        })
    }

    fn restore(&self, archive: &Archive, to: &mut Destination, path: &Path) -> Result<()> {
        let (storage, mut extremes) = (to.create(path)?, to.extremes());
        let jobs = archive.contents.index.plan.jobs(to.hierarchy.levels.len(), &to.fields);
        let write = |job: Job, field, restored: Restored<'_>| {
            let bytes = restored.values.bytes_mut();
            Ok(storage.write(&to.hierarchy, (job.level, field), restored.pieces, bytes)?)
        };
        self.restore_values(archive, (to, &mut extremes), &jobs, write)?;
        let blocks: Vec<_> = (0..to.side.blocks()).collect();
        self.restore_side(archive, to, &storage, &blocks)?;
        to.finish(path, extremes.as_ref())?;
        self.progress.check()
    }

    /// Decodes `jobs`, notes their extremes if there is a table, and has `write` store them. It is
    /// told the field's number in the destination.
    pub(crate) fn restore_values(
        &self,
        archive: &Archive,
        (to, table): (&Destination, &mut Option<Extremes>),
        jobs: &[Job],
        write: impl Fn(Job, usize, Restored<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut numbers = vec![0; archive.hierarchy().fields.len()];
        to.fields.iter().enumerate().for_each(|(number, &field)| numbers[field] = number);
        let tabled = table.is_some();
        self.decode(
            &archive.contents,
            jobs,
            |job, restored| {
                let (restored, level) = (restored?, &to.hierarchy.levels[job.level]);
                let scan =
                    || with_real!(level.precision, T => piece_extremes::<T>(level, &restored));
                let ranges = if tabled { scan() } else { Vec::new() };
                write(job, numbers[job.field], restored).map(|()| ranges)
            },
            |job, ranges| {
                if let Some(table) = table {
                    for (piece, range) in archive.contents.index.plan.pieces(job).iter().zip(ranges)
                    {
                        table.include(job.level, piece.box_index, numbers[job.field], range);
                    }
                }
                Ok(())
            },
        )
    }

    /// Writes what the destination takes of some blocks of side bytes.
    pub(crate) fn restore_side(
        &self,
        archive: &Archive,
        to: &mut Destination,
        storage: &Storage,
        blocks: &[usize],
    ) -> Result<()> {
        let renumber = |mut run: Run| {
            run.extent.file = (*to.side_files.get(run.extent.file)?)?;
            Some(run)
        };
        let copy = |block: usize| {
            let runs: Vec<_> = to.side.runs(block).into_iter().filter_map(renumber).collect();
            if !runs.is_empty() {
                storage.files.write(&runs, &archive.file.side_block(&to.side, block)?)?;
            }
            self.progress.advance(to.side.block_bytes(block) as u64);
            Ok(())
        };
        self.progress.start(blocks.iter().map(|&block| to.side.block_bytes(block) as u64).sum());
        match self.run(blocks.len(), |_, n| copy(blocks[n]), |_, ()| Ok(())) {
            Err(error) if error.kind() == ErrorKind::Damaged && !to.needs_side() => {
                to.give_up_side(storage, &error)
            }
            other => other,
        }
    }
}

/// The extremes of each piece, without its ghost cells.
fn piece_extremes<T: Real>(level: &Level, restored: &Restored<'_>) -> Vec<Range> {
    let regions: Vec<_> = restored.pieces.iter().map(|piece| piece.region).collect();
    let views = View::packed(&regions, restored.values.values::<T>());
    let of = |(view, piece): (View<'_, T>, &amr_core::Piece)| {
        let valid = view.region.intersect(&level.boxes[piece.box_index]);
        valid.map_or(Range::EMPTY, |valid| extremes(&view.part(valid)))
    };
    views.into_iter().zip(restored.pieces).map(of).collect()
}

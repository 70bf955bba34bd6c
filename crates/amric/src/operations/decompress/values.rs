//! Restores the values of one mesh.

use super::destination::{MeshPart, Output};
use crate::error::Result;
use crate::output::WriteBehind;
use crate::pipeline::{Job, Restored, Workers, decode};
use crate::ranks::Ranks;
#[cfg(feature = "mpi")]
use crate::ranks::Rounds;
use amric_core::{Level, Piece, Range, Real, View, with_real};
use amric_plotfile::{Extremes, Portion, extremes};

/// One mesh on its way out of an archive. Its methods are collective.
pub struct MeshRestore<'a> {
    pub workers: &'a Workers,
    pub ranks: &'a Ranks,
    pub part: &'a MeshPart<'a>,
    /// The mesh's number in the output.
    pub number: usize,
    pub output: &'a Output<'a>,
}

impl MeshRestore<'_> {
    fn jobs(&self) -> Vec<Job> {
        self.part.contents.index.plan.jobs(self.part.hierarchy.levels.len(), &self.part.fields)
    }

    fn share(&self, jobs: &[Job]) -> Vec<Job> {
        self.ranks.share_jobs(&self.part.hierarchy, &self.part.contents.index.plan, jobs)
    }

    /// Each rank writes its share straight to the files, and notes its extremes if there is a table.
    pub fn write(&self, table: Option<&mut Extremes>) -> Result<()> {
        let Self { workers, ranks, part, number, output } = *self;
        let (own, storage) = (self.share(&self.jobs()), &output.places.meshes[number]);
        let files = |&job: &Job| {
            let places = &storage.levels[job.level].boxes;
            part.contents.index.plan.pieces(job).iter().map(|piece| places[piece.box_index].file)
        };
        let restore = |behind: &WriteBehind| {
            restore_values(workers, part, &own, table, |job, portion, bytes| {
                output.write(number, &part.hierarchy, portion, bytes)?;
                behind.note(files(&job), bytes.len());
                if portion.field + 1 == part.fields.len() {
                    behind.offer();
                }
                Ok(())
            })
        };
        ranks.each(workers, || WriteBehind::run(&storage.files, restore))?;
        ranks.sync(&storage.files, own.iter().flat_map(files))
    }

    /// The ranks write one file together, level by level.
    #[cfg(feature = "mpi")]
    pub fn write_in_rounds(&self, rounds: &mut Rounds<'_>) -> Result<()> {
        let Self { workers, part, .. } = *self;
        let (hierarchy, storage) = (&part.hierarchy, &self.output.places.meshes[self.number]);
        for jobs in self.jobs().chunk_by(|a, b| a.level == b.level) {
            let own = self.share(jobs);
            rounds.write_aggregated(workers, |sink| {
                restore_values(workers, part, &own, None, |_, portion, bytes| {
                    let Portion { level, field, pieces } = portion;
                    storage.reorder(hierarchy, level, pieces, bytes);
                    sink(storage.runs(hierarchy, level, field, pieces), bytes.to_vec())
                })
            })?;
        }
        Ok(())
    }
}

/// Decodes `jobs`, notes their extremes if there is a table, and has `write` store them.
fn restore_values(
    workers: &Workers,
    part: &MeshPart<'_>,
    jobs: &[Job],
    mut table: Option<&mut Extremes>,
    write: impl Fn(Job, Portion<'_>, &mut [u8]) -> Result<()> + Sync,
) -> Result<()> {
    let index = &part.contents.index;
    let mut numbers = vec![0; index.fields.len()];
    part.fields.iter().enumerate().for_each(|(number, &field)| numbers[field] = number);
    let tabled = table.is_some();
    decode(
        workers,
        part.contents,
        jobs,
        |job, restored| {
            let (restored, level) = (restored?, &part.hierarchy.levels[job.level]);
            let scan = || with_real!(level.precision, T => piece_extremes::<T>(level, &restored));
            let ranges = if tabled { scan() } else { Vec::new() };
            let portion =
                Portion { level: job.level, field: numbers[job.field], pieces: restored.pieces };
            write(job, portion, restored.values.bytes_mut()).map(|()| ranges)
        },
        |job, ranges| {
            if let Some(table) = &mut table {
                for (piece, range) in index.plan.pieces(job).iter().zip(ranges) {
                    table.include(job.level, piece.box_index, numbers[job.field], range);
                }
            }
            Ok(())
        },
    )
}

/// The extremes of each piece, without its ghost cells.
fn piece_extremes<T: Real>(level: &Level, restored: &Restored<'_>) -> Vec<Range> {
    let regions: Vec<_> = restored.pieces.iter().map(|piece| piece.region).collect();
    let views = View::packed(&regions, restored.values.values::<T>());
    let of = |(view, piece): (View<'_, T>, &Piece)| {
        let valid = view.region.intersect(&level.boxes[piece.box_index]);
        valid.map_or(Range::EMPTY, |valid| extremes(&view.part(valid)))
    };
    views.into_iter().zip(restored.pieces).map(of).collect()
}

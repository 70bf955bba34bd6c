//! Compares a sample of an archive's values with a plotfile's: one chunk of every field on every
//! level, and one of every species.

use crate::archive::Archive;
use crate::bound::Bound;
use crate::error::Result;
use crate::pipeline::{Buffer, Contents, Job, ParticleSource, Restored, Source, SpeciesContents};
use crate::pipeline::{Workers, decode, layout, read_rows, runs};
use crate::ranks::Turn;
use crate::source::Plotfile;
use amric_core::{Real, View, copy_region, with_real};

/// What a sample shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Sample {
    /// The two have nothing of the same name and shape.
    Empty,
    Agrees,
    /// The values of this are not within their bound.
    Differs(String),
}

impl Sample {
    fn add(&mut self, agrees: bool, name: impl FnOnce() -> String) {
        if !matches!(self, Self::Differs(_)) {
            *self = if agrees { Self::Agrees } else { Self::Differs(name()) };
        }
    }
}

/// Takes this rank's samples of all that `input` and `archive` both have.
pub fn sample(
    workers: &Workers,
    turn: Turn,
    input: &Plotfile,
    archive: &Archive,
) -> Result<Sample> {
    let mut found = Sample::Empty;
    if input.hierarchy().time.to_bits() != archive.hierarchy().time.to_bits() {
        return Ok(found);
    }
    sample_mesh(workers, turn, input, &archive.contents, &mut found)?;
    for contents in &archive.extras {
        if let Some(twin) = input.extras().iter().find(|mesh| mesh.name == contents.index.name) {
            sample_mesh(workers, turn, twin, contents, &mut found)?;
        }
    }
    for contents in turn.of(archive.species.iter().filter(|contents| contents.index.order_kept)) {
        let species = &contents.index.species;
        if let Some(twin) = input.all_particles().iter().find(|twin| twin.species == *species) {
            sample_species(twin, contents, &mut found)?;
        }
    }
    Ok(found)
}

fn sample_mesh(
    workers: &Workers,
    turn: Turn,
    source: &dyn Source,
    contents: &Contents,
    found: &mut Sample,
) -> Result<()> {
    let (index, own) = (&contents.index, source.hierarchy());
    let stored = &index.hierarchy;
    // Names may repeat, so a field in the same place comes first.
    let twin = |field: usize| {
        let same_name = |&other: &usize| own.fields.get(other) == Some(&stored.fields[field]);
        std::iter::once(field).chain(0..own.fields.len()).find(same_name)
    };
    let is_sampled = |job: &Job| {
        let (a, b) = (&stored.levels[job.level], own.levels.get(job.level));
        job.chunk == index.plan.0[job.level].len() / 2
            && twin(job.field).is_some()
            && b.is_some_and(|b| {
                (&a.boxes, a.ghost, a.precision) == (&b.boxes, b.ghost, b.precision)
            })
    };
    let jobs: Vec<_> =
        turn.of(index.plan.all_jobs(stored).into_iter().filter(is_sampled)).collect();
    let compare = |job: Job, restored: Result<Restored<'_>>| {
        let (restored, mut original) = (restored?, Buffer::default());
        let field = twin(job.field).expect("a sampled field has a twin");
        source.values(Job { field, ..job }, restored.pieces, &mut original)?;
        let bound = index.fields[job.field].resolved;
        Ok(
            with_real!(stored.levels[job.level].precision, T => agrees::<T>(bound, &original, restored)),
        )
    };
    decode(workers, contents, &jobs, compare, |job, agrees| {
        let field = &stored.fields[job.field];
        let mesh =
            if index.name.is_empty() { String::new() } else { format!(" in {}", index.name) };
        found.add(agrees, || format!("{field:?}{mesh} on level {}", job.level));
        Ok(())
    })
}

fn agrees<T: Real>(bound: Bound, original: &Buffer, restored: Restored<'_>) -> bool {
    let (was, is, mut start) = (original.values::<T>(), restored.values.values_mut::<T>(), 0);
    // Dropped cells have no bound.
    for (piece, dropped) in restored.pieces.iter().zip(restored.dropped) {
        let view = View::dense(piece.region, &was[start..]);
        dropped
            .iter()
            .for_each(|&cells| copy_region(&view.part(cells), &piece.region, &mut is[start..]));
        start += piece.region.cells();
    }
    was.iter().zip(&*is).all(|(was, is)| bound.allows(was.to_f64(), is.to_f64()))
}

fn sample_species(
    source: &dyn ParticleSource,
    contents: &SpeciesContents,
    found: &mut Sample,
) -> Result<()> {
    let (index, chunk) = (&contents.index, contents.index.chunks.len() / 2);
    let Some(spans) = index.chunks.get(chunk) else { return Ok(()) };
    let (mut was, mut is) = (Vec::new(), Vec::new());
    read_rows(source, spans, &mut was)?;
    contents.decode(chunk, &mut Default::default(), &mut is)?;
    let (layout, runs) = (layout(&index.species), runs(spans));
    let agrees = index.columns.iter().enumerate().all(|(column, record)| {
        let mut pairs = layout.column(&runs, &was, column).zip(layout.column(&runs, &is, column));
        pairs.all(|(was, is)| record.resolved.allows(was, is))
    });
    found.add(agrees, || format!("the species {:?}", index.species.name));
    Ok(())
}

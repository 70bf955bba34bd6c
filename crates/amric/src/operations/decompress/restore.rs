//! The steps of a restore: meshes, particles, side bytes, and last the text.

use super::destination::{Destination, Output, SpeciesPart};
use super::shell::Shell;
use super::values::MeshRestore;
use crate::archive::Archive;
use crate::error::{ErrorKind, Result};
use crate::options::{Format, RestoreOptions};
use crate::output::leftovers;
use crate::pipeline::{Lane, Workers};
use crate::ranks::{MpiReport, Ranks};
use amric_plotfile::{Extremes, Files, ParticleStorage, Run};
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
    /// The names of the species of particles restored.
    pub species: Vec<String>,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
    /// How the ranks wrote, if they wrote one HDF5 file under MPI.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mpi: Option<MpiReport>,
}

impl RestoreReport {
    fn new(to: Destination<'_>, mpi: Option<MpiReport>) -> Self {
        let main = to.main();
        Self {
            format: to.format(),
            levels: main.map_or(0, |main| main.levels.len()),
            fields: main.map(|main| main.fields.clone()).unwrap_or_default(),
            raw_bytes: main.map_or(0, |main| main.raw_bytes()),
            species: to.species.iter().map(|part| part.species.name.clone()).collect(),
            warnings: to.warnings,
            mpi,
        }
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
    let shape = (options, &archive.contents.index.fields, archive.store.bytes);
    ranks.check_alike(archive.hierarchy(), shape)?;
    let to = ranks.each(workers, || Destination::new(archive, Shell::of(archive), options))?;
    let write = |path: &Path| write(workers, ranks, archive, to, path);
    let mut report = ranks.staged_plotfile(output, options.force, Some(archive.path()), write)?;
    report.warnings.extend(leftovers(output));
    Ok(report)
}

/// Collective: writes a destination at `path`.
pub(super) fn write(
    workers: &Workers,
    ranks: &Ranks,
    archive: &Archive,
    mut to: Destination<'_>,
    path: &Path,
) -> Result<RestoreReport> {
    let mpi = Restoring { workers, ranks, archive }.all(&mut to, path)?;
    Ok(RestoreReport::new(to, mpi))
}

/// The steps of restoring. Every method is collective.
#[derive(Clone, Copy)]
struct Restoring<'a> {
    workers: &'a Workers,
    ranks: &'a Ranks,
    archive: &'a Archive,
}

impl Restoring<'_> {
    fn all(self, to: &mut Destination<'_>, path: &Path) -> Result<Option<MpiReport>> {
        let Self { workers, ranks, .. } = self;
        let starts = ranks.broadcast(ranks.first(workers, || to.create(path))?.unwrap_or_default());
        let (output, mut extremes) = (to.open(path, &starts), to.extremes());
        let mpi = self.meshes(to, &output, &mut extremes)?;
        for (part, storage) in to.species.iter().zip(&output.places.species) {
            self.species(part, storage, &output.places.files)?;
        }
        let has_side = match self.side(to, &output.places.files) {
            Err(error) if error.kind() == ErrorKind::Damaged && !to.needs_side => {
                to.give_up_side(&error);
                false
            }
            other => other.map(|()| true)?,
        };
        let finish = || to.finish(path, &extremes, has_side).and(workers.progress.check());
        ranks.first(workers, finish).map(|_| mpi)
    }

    fn meshes(
        self,
        to: &Destination<'_>,
        output: &Output<'_>,
        extremes: &mut [Option<Extremes>],
    ) -> Result<Option<MpiReport>> {
        let Self { workers, ranks, .. } = self;
        let mesh =
            |number| MeshRestore { workers, ranks, part: &to.meshes[number], number, output };
        #[cfg(feature = "mpi")]
        if to.format() == Format::Hdf5
            && let Some(mut rounds) = ranks.open(output.places.files.path(0))?
        {
            mesh(0).write_in_rounds(&mut rounds)?;
            return rounds.close().map(Some);
        }
        for (number, table) in extremes.iter_mut().enumerate() {
            mesh(number).write(table.as_mut())?;
            table.iter_mut().flat_map(Extremes::levels_mut).for_each(|level| ranks.unite(level));
        }
        Ok(None)
    }

    fn species(
        self,
        part: &SpeciesPart<'_>,
        storage: &ParticleStorage,
        files: &Files,
    ) -> Result<()> {
        let Self { workers, ranks, .. } = self;
        let SpeciesPart { contents, species } = part;
        let spans = |chunk: usize| &contents.index.chunks[chunk];
        let all = 0..contents.index.chunks.len();
        let wanted: Vec<_> = all.filter(|&n| spans(n)[0].level < species.levels.len()).collect();
        let sizes = |chunks: &[usize]| -> Vec<_> {
            chunks.iter().map(|&chunk| contents.raw_bytes(chunk)).collect()
        };
        let own: Vec<_> = ranks.share(&sizes(&wanted)).into_iter().map(|n| wanted[n]).collect();
        let restore = |lane: &mut Lane, task: usize| {
            contents.decode(own[task], &mut lane.particle_decoder, &mut lane.rows)?;
            Ok(storage.write(species, spans(own[task]), &lane.rows)?)
        };
        ranks.each(workers, || workers.run_sized(&sizes(&own), restore, |_, ()| Ok(())))?;
        let written = own.iter().flat_map(|&chunk| spans(chunk));
        ranks.sync(files, written.map(|&span| storage.file_of(span)))
    }

    /// Writes what the destination takes of this rank's share of the side bytes.
    fn side(self, to: &Destination<'_>, files: &Files) -> Result<()> {
        let Self { workers, ranks, archive } = self;
        let blocks = ranks.share_blocks(&to.side);
        let renumber = |mut run: Run| {
            run.extent.file = (*to.side_files.get(run.extent.file)?)?;
            Some(run)
        };
        let runs_of = |&block: &usize| to.side.runs(block).into_iter().filter_map(renumber);
        let copy = |_: &mut Lane, task: usize| {
            let runs: Vec<_> = runs_of(&blocks[task]).collect();
            if !runs.is_empty() {
                files.write(&runs, &archive.store.side_block(&to.side, blocks[task])?)?;
            }
            Ok(())
        };
        let sizes: Vec<_> = blocks.iter().map(|&block| to.side.block_bytes(block)).collect();
        ranks.each(workers, || workers.run_sized(&sizes, copy, |_, ()| Ok(())))?;
        ranks.sync(files, blocks.iter().flat_map(runs_of).map(|run| run.extent.file))
    }
}

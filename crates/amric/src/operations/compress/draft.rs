//! An archive that one or many ranks are writing.
//!
//! Only rank 0 calls HDF5. Alone, it stores each part as it comes. Under MPI it reserves the parts
//! that all ranks hold, at their exact sizes, and the bytes go there in a two-phase write.

use crate::error::{Error, Result};
use crate::operations::damage::add_parity;
use crate::pipeline::{Index, Plan, Workers};
#[cfg(feature = "mpi")]
use crate::ranks::Rounds;
use crate::ranks::{MpiReport, Ranks, Sink};
use amric_archive::Writer;
#[cfg(feature = "mpi")]
use amric_archive::format::Key;
use amric_archive::format::{Catalog, Origin, Part};
use amric_core::Hierarchy;
use std::path::Path;

/// Every method is collective, and so is dropping it.
pub struct Draft<'a> {
    workers: &'a Workers,
    ranks: &'a Ranks,
    path: &'a Path,
    #[cfg(feature = "mpi")]
    rounds: Option<Rounds<'a>>,
    /// The keys by which ranks tell rank 0 of their parts.
    catalog: Catalog,
    /// Only rank 0 has one.
    writer: Option<Writer<'a>>,
}

impl<'a> Draft<'a> {
    /// Begins the archive of `origin`, whose index will be `outline` but for its records.
    pub fn create(
        workers: &'a Workers,
        ranks: &'a Ranks,
        path: &'a Path,
        outline: &Index,
        origin: &Origin,
    ) -> Result<Self> {
        let create: fn(&'a Path) -> _ = Writer::create;
        #[cfg(feature = "mpi")]
        let create = if ranks.team().is_some() { Writer::create_reserving } else { create };
        let begin = || {
            let mut writer = create(path)?;
            writer.begin(outline, origin)?;
            Ok(writer)
        };
        Ok(Self {
            writer: ranks.first(workers, begin)?,
            #[cfg(feature = "mpi")]
            rounds: ranks.open(path)?,
            catalog: Catalog::default(),
            workers,
            ranks,
            path,
        })
    }

    /// Makes room for the next mesh, and returns its number.
    pub fn add_mesh(&mut self, hierarchy: &Hierarchy, plan: &Plan) -> Result<usize> {
        let writer = self.writer.as_mut();
        let add = || writer.map_or(Ok(()), |writer| Ok(writer.add_mesh(hierarchy, plan)?));
        self.ranks.each(self.workers, add)?;
        Ok(self.catalog.add_mesh(hierarchy, plan))
    }

    /// Makes room for the next species, after all meshes, and returns its number.
    pub fn add_species(&mut self, chunks: usize) -> usize {
        self.catalog.add_species(chunks)
    }

    /// Stores the parts that `produce` gives its sink on each rank.
    pub fn fill<T: Send>(
        &mut self,
        produce: impl FnOnce(Sink<'_, Part>) -> Result<T> + Send,
    ) -> Result<T> {
        let writer = self.writer.as_ref();
        #[cfg(feature = "mpi")]
        if let Some(rounds) = &mut self.rounds {
            let catalog = &self.catalog;
            let describe = |part: &Part, length| [catalog.key(*part).0, length as u64];
            let reserve = |[key, length]: [u64; 2]| {
                let writer = writer.expect("rank 0 reserves");
                Ok(writer.reserve(catalog.part(Key(key)), length as usize)?)
            };
            return rounds.write_reserved(self.workers, produce, describe, reserve);
        }
        let writer = writer.expect("a rank alone is rank 0");
        self.workers.install(|| produce(&|part, bytes| Ok(writer.put(part, &bytes)?)))
    }

    /// Adds the metadata and this share of `parity`. Returns the size, and how the ranks wrote.
    pub fn finish(self, index: &Index, parity: f64) -> Result<(u64, Option<MpiReport>)> {
        #[cfg(feature = "mpi")]
        let report = self.rounds.map(Rounds::close).transpose()?;
        #[cfg(not(feature = "mpi"))]
        let report = None;
        let Self { workers, ranks, path, writer, .. } = self;
        let finish = |writer: Writer<'_>| {
            writer.finish(index)?;
            if parity > 0.0 {
                add_parity(&workers.progress, path, parity)?;
            }
            Ok(path.metadata().map_err(Error::io(path))?.len())
        };
        let mut bytes = [ranks.each(workers, || writer.map_or(Ok(0), finish))?];
        ranks.sum(&mut bytes);
        Ok((bytes[0], report))
    }
}

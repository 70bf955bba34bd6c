//! An archive that one or many ranks are writing.
//!
//! Only rank 0 calls HDF5. Alone, it stores each part as it comes. Under MPI it reserves the parts
//! that all ranks hold, at their exact sizes, and the bytes go there in a two-phase write.

use super::writer::{ArchiveWriter, Part};
use super::{Index, Origin};
use crate::h5::{self, Context};
use crate::pipeline::Encoding;
use crate::ranks::Sink;
use crate::{Engine, Error, MpiReport, Ranks, Result};
#[cfg(feature = "mpi")]
use crate::{pipeline::Job, ranks::Rounds};
use std::path::Path;

/// Every method is collective, and so is dropping it.
pub struct Draft<'a> {
    engine: &'a Engine,
    ranks: &'a Ranks,
    path: &'a Path,
    #[cfg(feature = "mpi")]
    rounds: Option<Rounds<'a>>,
    /// Only rank 0 has one.
    writer: Option<ArchiveWriter<'a>>,
}

impl<'a> Draft<'a> {
    pub fn create(
        engine: &'a Engine,
        ranks: &'a Ranks,
        path: &'a Path,
        of: &Encoding<'_>,
    ) -> Result<Self> {
        let create: fn(&Path) -> _ = h5::create;
        #[cfg(feature = "mpi")]
        let create = if ranks.team().is_some() { h5::create_reserving } else { create };
        let start =
            || ArchiveWriter::new(create(path).writing(path)?, path, of.hierarchy(), &of.plan);
        Ok(Self {
            writer: ranks.first(engine, start)?,
            #[cfg(feature = "mpi")]
            rounds: ranks.open(path)?,
            engine,
            ranks,
            path,
        })
    }

    /// Stores the parts that `produce` gives its sink on each rank.
    pub fn fill<T: Send>(
        &mut self,
        produce: impl FnOnce(Sink<'_, Part>) -> Result<T> + Send,
    ) -> Result<T> {
        let writer = self.writer.as_ref();
        #[cfg(feature = "mpi")]
        if let Some(rounds) = &mut self.rounds {
            let reserve = |[kind, a, b, c, length]: [u64; 5]| {
                let [level, chunk, field] = [a, b, c].map(|word| word as usize);
                let job = Job { level, chunk, field };
                let part = if kind == 0 { Part::Chunk(job) } else { Part::Side(chunk) };
                writer.expect("rank 0 reserves").reserve(part, length as usize)
            };
            let describe = |part: &Part, length| match *part {
                Part::Chunk(job) => [0, job.level, job.chunk, job.field, length].map(|n| n as u64),
                Part::Side(block) => [1, 0, block, 0, length].map(|n| n as u64),
            };
            return rounds.write_reserved(self.engine, produce, describe, reserve);
        }
        let writer = writer.expect("a rank alone is rank 0");
        self.engine.install(|| produce(&|part, bytes| writer.put(part, &bytes)))
    }

    /// Adds the metadata and closes the file. Returns its size, and how the ranks wrote.
    pub fn finish(self, index: &Index, origin: &Origin) -> Result<(u64, Option<MpiReport>)> {
        #[cfg(feature = "mpi")]
        let report = self.rounds.map(Rounds::close).transpose()?;
        #[cfg(not(feature = "mpi"))]
        let report = None;
        let Self { engine, ranks, path, writer, .. } = self;
        let finish = |writer: ArchiveWriter<'_>| {
            writer.finish(index, origin)?;
            Ok(path.metadata().map_err(Error::io(path))?.len())
        };
        let mut bytes = [ranks.each(engine, || writer.map_or(Ok(0), finish))?];
        ranks.sum(&mut bytes);
        Ok((bytes[0], report))
    }
}

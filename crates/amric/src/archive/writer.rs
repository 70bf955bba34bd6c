//! Writes an archive file. The index goes in last, so that an unfinished file does not open.

use super::store::{GROUP, INDEX, ORIGIN, first_element, level_name, side_name, slot_length};
use super::{Index, Origin, blob};
use crate::h5::{self, Context};
use crate::pipeline::{Job, Plan};
use crate::{Error, ErrorKind, Hierarchy, Result, chombo};
use hdf5::{Dataset, Datatype, File, Group};
use std::path::Path;

/// Something that an archive stores ready-made.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Chunk(Job),
    /// A block of side bytes, which is [packed](blob::pack).
    Side(usize),
}

pub struct ArchiveWriter<'a> {
    path: &'a Path,
    /// Each level's dataset if it holds values, the number of its chunks and their slot length.
    levels: Vec<(Option<Dataset>, usize, usize)>,
    group: Group,
    file: File,
}

impl<'a> ArchiveWriter<'a> {
    /// Gives `file`, which is new and at `path`, a place for every chunk of the plan.
    pub fn new(file: File, path: &'a Path, hierarchy: &Hierarchy, plan: &Plan) -> Result<Self> {
        let group = h5::create_group(&file, GROUP).writing(path)?;
        let level = |n: usize| {
            let (chunks, slot) = (plan.0[n].len(), slot_length(plan, n));
            let (count, precision) =
                (chunks * hierarchy.fields.len(), hierarchy.levels[n].precision);
            let create = || h5::create_chunked((&group, &level_name(n)), precision, slot, count);
            Ok(((count > 0).then(create).transpose().writing(path)?, chunks, slot))
        };
        let levels = (0..plan.0.len()).map(level).collect::<Result<_>>()?;
        Ok(Self { path, levels, group, file })
    }

    /// The dataset of a job, and the element at which its chunk starts.
    fn slot(&self, job: Job) -> (&Dataset, u64) {
        let (dataset, chunks, slot) = &self.levels[job.level];
        let dataset = dataset.as_ref().expect("a level with a job has a dataset");
        (dataset, first_element(job, *chunks, *slot))
    }

    pub fn put(&self, part: Part, bytes: &[u8]) -> Result<()> {
        match part {
            Part::Chunk(job) => {
                let (dataset, first) = self.slot(job);
                h5::write_chunk(dataset, first, bytes).writing(self.path)
            }
            Part::Side(block) => self.put_blob(&side_name(block), bytes),
        }
    }

    /// Makes room for a part that another process will write, and returns its place in the file.
    #[cfg(feature = "mpi")]
    pub fn reserve(&self, part: Part, length: usize) -> Result<u64> {
        let address = match part {
            Part::Chunk(job) => {
                let (dataset, first) = self.slot(job);
                h5::reserve_chunk(dataset, first, length)
            }
            Part::Side(block) => {
                self.create_blob(&side_name(block), length).and_then(|d| h5::address(&d))
            }
        };
        address.writing(self.path)
    }

    fn create_blob(&self, name: &str, length: usize) -> hdf5::Result<Dataset> {
        h5::create_plain((&self.group, name), &Datatype::from_type::<u8>()?, length)
    }

    fn put_blob(&self, name: &str, packed: &[u8]) -> Result<()> {
        let dataset = self.create_blob(name, packed.len());
        // A small write waits in a buffer, and only a flush tells whether it succeeded.
        dataset.and_then(|d| d.write_raw(packed).and_then(|()| d.flush())).writing(self.path)
    }

    fn put_metadata(&self, name: &str, bytes: &[u8]) -> Result<()> {
        if bytes.len() > blob::MAX_METADATA_BYTES {
            let problem = "would have more metadata than the limit of 1 GiB";
            return Err(Error::about(ErrorKind::Input, self.path, problem));
        }
        self.put_blob(name, &blob::pack(bytes, blob::THOROUGH).map_err(Error::io(self.path))?)
    }

    /// Adds the metadata, and the Chombo view if it fits, and closes the file.
    pub fn finish(self, index: &Index, origin: &Origin) -> Result<()> {
        self.put_metadata(ORIGIN, &origin.to_bytes(&index.hierarchy))?;
        let datasets: Vec<_> = self.levels.iter().map(|level| level.0.as_ref()).collect();
        chombo::embed_view(&self.file, index, &datasets).writing(self.path)?;
        self.put_metadata(INDEX, &index.to_bytes())?;
        let Self { path, levels, group, file } = self;
        file.flush().writing(path)?;
        drop((levels, group));
        file.close().writing(path)
    }
}

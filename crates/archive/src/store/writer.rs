//! Writes an archive file. The index goes in last, so that an unfinished file does not open.

use super::names::{self, GROUP, INDEX, ORIGIN};
use crate::chombo;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Index, Origin, Part, Plan, Slots, StoredBound, blob};
use crate::h5::{self, Context};
use amric_core::Hierarchy;
use hdf5::{Dataset, Datatype, File, Group};
use std::path::Path;

/// An archive's file, open to write.
pub struct Writer<'a> {
    path: &'a Path,
    /// The levels of each mesh.
    meshes: Vec<Vec<LevelData>>,
    group: Group,
    file: File,
}

struct LevelData {
    /// A level with no values has none.
    dataset: Option<Dataset>,
    slots: Slots,
}

/// Where the bytes of a part go.
enum Place<'a> {
    /// The chunk of a dataset that starts at this element.
    Chunk(&'a Dataset, u64),
    /// A dataset of its own, with this name.
    Whole(String),
}

impl<'a> Writer<'a> {
    /// Creates the file.
    pub fn create(path: &'a Path) -> Result<Self> {
        Self::new(h5::create(path).writing(path)?, path)
    }

    /// Creates a file in which parts can be [reserved](Self::reserve).
    #[cfg(feature = "reserve")]
    pub fn create_reserving(path: &'a Path) -> Result<Self> {
        Self::new(h5::create_reserving(path).writing(path)?, path)
    }

    fn new(file: File, path: &'a Path) -> Result<Self> {
        let group = h5::create_group(&file, GROUP).writing(path)?;
        Ok(Self { path, meshes: Vec::new(), group, file })
    }

    /// Gives every chunk of the next mesh a place.
    pub fn add_mesh(&mut self, hierarchy: &Hierarchy, plan: &Plan) -> Result<()> {
        let level = |n: usize| {
            let slots = Slots::of(plan, n);
            let name = names::level(self.meshes.len(), n);
            let count = slots.chunks * hierarchy.fields.len();
            let precision = hierarchy.levels[n].precision;
            let create = || h5::create_chunked(&self.group, &name, precision, slots.length, count);
            let dataset = (count > 0).then(create).transpose().writing(self.path)?;
            Ok(LevelData { dataset, slots })
        };
        let levels = (0..plan.0.len()).map(level).collect::<Result<_>>()?;
        self.meshes.push(levels);
        Ok(())
    }

    fn place(&self, part: Part) -> Place<'_> {
        match part {
            Part::Chunk { mesh, job } => {
                let LevelData { dataset, slots } = &self.meshes[mesh][job.level];
                let dataset = dataset.as_ref().expect("a level with a job has a dataset");
                Place::Chunk(dataset, slots.start(job))
            }
            Part::Particles { species, chunk } => Place::Whole(names::particles(species, chunk)),
            Part::Side(block) => Place::Whole(names::side(block)),
        }
    }

    /// Stores a part.
    pub fn put(&self, part: Part, bytes: &[u8]) -> Result<()> {
        match self.place(part) {
            Place::Chunk(dataset, first) => {
                h5::write_chunk(dataset, first, bytes).writing(self.path)
            }
            Place::Whole(name) => self.put_whole(&name, bytes),
        }
    }

    /// Makes room for a part that another process will write, and returns its place in the file.
    #[cfg(feature = "reserve")]
    pub fn reserve(&self, part: Part, length: usize) -> Result<u64> {
        let address = match self.place(part) {
            Place::Chunk(dataset, first) => h5::reserve_chunk(dataset, first, length),
            Place::Whole(name) => self.create_whole(&name, length).and_then(|d| h5::address(&d)),
        };
        address.writing(self.path)
    }

    fn create_whole(&self, name: &str, length: usize) -> hdf5::Result<Dataset> {
        h5::create_plain(&self.group, name, &Datatype::from_type::<u8>()?, length)
    }

    fn put_whole(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let dataset = self.create_whole(name, bytes.len());
        // A small write waits in a buffer, and only a flush tells whether it succeeded.
        dataset.and_then(|d| d.write_raw(bytes).and_then(|()| d.flush())).writing(self.path)
    }

    fn put_metadata(&self, name: &str, bytes: &[u8]) -> Result<()> {
        if bytes.len() > blob::MAX_METADATA_BYTES {
            let problem = "would have more metadata than the limit of 1 GiB";
            return Err(Error::about(ErrorKind::Input, self.path, problem));
        }
        self.put_whole(name, &blob::pack(bytes, blob::THOROUGH).map_err(Error::io(self.path))?)
    }

    /// Adds the metadata, and the Chombo view if it fits, and closes the file.
    pub fn finish<B: StoredBound>(self, index: &Index<B>, origin: &Origin) -> Result<()> {
        let own = &index.meshes[0];
        self.put_metadata(ORIGIN, &origin.to_bytes(index.outline()))?;
        let datasets: Vec<_> = self.meshes[0].iter().flat_map(|level| &level.dataset).collect();
        chombo::embed_view(&self.file, &own.hierarchy, &own.plan, &datasets).writing(self.path)?;
        self.put_metadata(INDEX, &index.to_bytes())?;
        let Self { path, meshes, group, file } = self;
        file.flush().writing(path)?;
        drop((meshes, group));
        file.close().writing(path)
    }
}

//! Writes an archive file. The index goes in last, so that an unfinished file does not open.

use super::names::{self, GROUP, INDEX, MAP, ORIGIN, SPARE};
use crate::chombo;
use crate::error::{Error, ErrorKind, Result};
use crate::format::map::{Map, Stretch};
use crate::format::{Index, Origin, Part, Plan, Slots, StoredBound, blob};
use crate::h5::{self, Context};
use amric_core::Hierarchy;
use hdf5::{Dataset, Datatype, File, Group};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// What the record of a field or column may add to the packed index once its values are known: its
/// range, its size and its resolved bound.
const RECORD_GROWTH: usize = 48;

/// An archive's file, open to write.
pub struct Writer<'a> {
    path: &'a Path,
    /// The levels of each mesh.
    meshes: Vec<Vec<LevelData>>,
    /// Where each part has gone. It is locked while one is stored.
    places: Mutex<Vec<(Part, Stretch)>>,
    spare: Option<Spare>,
    group: Group,
    file: File,
}

struct LevelData {
    /// A level with no values has none.
    dataset: Option<Dataset>,
    slots: Slots,
}

/// The room at the file's start for second copies of the map, the origin and the index.
struct Spare {
    dataset: Dataset,
    packed_origin: Vec<u8>,
    parts: usize,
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
        Ok(Self { path, meshes: Vec::new(), places: Mutex::default(), spare: None, group, file })
    }

    /// Takes the origin, and sets room aside for the second copies of the metadata. It comes before
    /// any part, so that a file which has lost its end still has them. `outline` is the index as far
    /// as it is known: only its records will change.
    pub fn begin<B: StoredBound>(&mut self, outline: &Index<B>, origin: &Origin) -> Result<()> {
        let packed_origin = self.pack(&origin.to_bytes(outline.outline()))?;
        let parts = outline.catalog().chunks() as usize + origin.side().blocks();
        let fields = outline.meshes.iter().map(|mesh| mesh.fields.len());
        let records: usize = fields.chain(outline.species.iter().map(|s| s.columns.len())).sum();
        let index_bytes = self.pack(&outline.to_bytes())?.len();
        let index_room = index_bytes + index_bytes / 64 + (records + 1) * RECORD_GROWTH;
        let room = Map::stored_bytes(parts) + packed_origin.len() + index_room;
        let dataset = self.create_whole(SPARE, room).writing(self.path)?;
        self.spare = Some(Spare { dataset, packed_origin, parts });
        Ok(())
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

    /// The dataset of a mesh's chunk and the element at which it starts. Other parts have datasets
    /// of their own.
    fn slot(&self, part: Part) -> Option<(&Dataset, u64)> {
        let Part::Chunk { mesh, job } = part else { return None };
        let LevelData { dataset, slots } = &self.meshes[mesh][job.level];
        Some((dataset.as_ref().expect("a level with a job has a dataset"), slots.start(job)))
    }

    /// Notes the address that `store` gives a part, and returns it.
    fn place(
        &self,
        part: Part,
        length: usize,
        store: impl FnOnce() -> hdf5::Result<u64>,
    ) -> Result<u64> {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        let offset = store().writing(self.path)?;
        places.push((part, Stretch { offset, length }));
        Ok(offset)
    }

    /// Stores a part.
    pub fn put(&self, part: Part, bytes: &[u8]) -> Result<()> {
        let store = || match self.slot(part) {
            Some((dataset, first)) => h5::write_located(&self.file, dataset, first, bytes),
            None => self.put_whole(&names::of(part), bytes).map(|at| at.offset),
        };
        self.place(part, bytes.len(), store).map(drop)
    }

    /// Makes room for a part that another process will write, and returns its place in the file.
    #[cfg(feature = "reserve")]
    pub fn reserve(&self, part: Part, length: usize) -> Result<u64> {
        self.place(part, length, || match self.slot(part) {
            Some((dataset, first)) => h5::reserve_chunk(dataset, first, length),
            None => h5::address(&self.create_whole(&names::of(part), length)?),
        })
    }

    fn create_whole(&self, name: &str, length: usize) -> hdf5::Result<Dataset> {
        h5::create_plain(&self.group, name, &Datatype::from_type::<u8>()?, length)
    }

    fn put_whole(&self, name: &str, bytes: &[u8]) -> hdf5::Result<Stretch> {
        let dataset = self.create_whole(name, bytes.len())?;
        fill(&dataset, bytes)?;
        Ok(Stretch { offset: h5::address(&dataset)?, length: bytes.len() })
    }

    fn pack(&self, metadata: &[u8]) -> Result<Vec<u8>> {
        if metadata.len() > blob::MAX_METADATA_BYTES {
            let problem = "would have more metadata than the limit of 1 GiB";
            return Err(Error::about(ErrorKind::Input, self.path, problem));
        }
        blob::pack(metadata, blob::THOROUGH).map_err(Error::io(self.path))
    }

    /// Adds the Chombo view if it fits, and the metadata, and closes the file.
    pub fn finish<B: StoredBound>(mut self, index: &Index<B>) -> Result<()> {
        let (own, spare) = (&index.meshes[0], self.spare.take().expect("a writer has begun"));
        let datasets: Vec<_> = self.meshes[0].iter().flat_map(|level| &level.dataset).collect();
        chombo::embed_view(&self.file, &own.hierarchy, &own.plan, &datasets).writing(self.path)?;
        let (catalog, mut parts) = (index.catalog(), vec![Stretch::default(); spare.parts]);
        for &(part, stretch) in &*self.places.lock().unwrap_or_else(PoisonError::into_inner) {
            parts[catalog.key(part).0 as usize] = stretch;
        }
        self.put_metadata(&spare, &self.pack(&index.to_bytes())?, parts).writing(self.path)?;
        let Self { path, meshes, group, file, .. } = self;
        file.flush().writing(path)?;
        drop((meshes, spare, group));
        file.close().writing(path)
    }

    /// Writes the origin, the index and the map at the file's end, and again in the spare room.
    fn put_metadata(&self, spare: &Spare, index: &[u8], parts: Vec<Stretch>) -> hdf5::Result<()> {
        let (origin, map_bytes) = (&spare.packed_origin, Map::stored_bytes(parts.len()));
        let (last_origin, last_index) =
            (self.put_whole(ORIGIN, origin)?, self.put_whole(INDEX, index)?);
        let last_map = self.create_whole(MAP, map_bytes)?;
        // An index that outgrew its room would cost its second copy, and not the archive.
        let fits = map_bytes + origin.len() + index.len() <= spare.dataset.size();
        let index = if fits { index } else { &[] };
        let mut offset = h5::address(&spare.dataset)?;
        let mut next = |length: usize| {
            offset += length as u64;
            Stretch { offset: offset - length as u64, length }
        };
        let map = Map {
            maps: [next(map_bytes), Stretch { offset: h5::address(&last_map)?, length: map_bytes }],
            origins: [next(origin.len()), last_origin],
            indexes: [next(index.len()), last_index],
            parts,
        };
        let map = map.to_bytes();
        let mut copies = [&map, &origin[..], index].concat();
        copies.resize(spare.dataset.size(), 0);
        fill(&last_map, &map).and_then(|()| fill(&spare.dataset, &copies))
    }
}

fn fill(dataset: &Dataset, bytes: &[u8]) -> hdf5::Result<()> {
    // A small write waits in a buffer, and only a flush tells whether it succeeded.
    dataset.write_raw(bytes).and_then(|()| dataset.flush())
}

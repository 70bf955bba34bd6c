//! Reads the parts of an archive from its HDF5 file.

use super::names::{self, GROUP, INDEX, ORIGIN};
use crate::chombo::{self, Shown};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Index, Origin, Part, Slots, StoredBound, Unreadable, blob};
use crate::h5::{self, Context};
use amric_core::wire::{Malformed, Reader};
use amric_plotfile::SideBytes;
use hdf5::{Dataset, Group, LinkType};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

/// An archive's file, open to read.
pub struct Store {
    path: PathBuf,
    /// The size of the file.
    pub bytes: u64,
    /// Whether the file holds the Chombo view.
    pub has_view: bool,
    group: Group,
    members: BTreeMap<String, LinkType>,
    /// The levels of each mesh.
    meshes: Vec<Vec<LevelData>>,
}

struct LevelData {
    /// A level that cannot be opened spoils only its own chunks.
    dataset: Result<Dataset>,
    slots: Slots,
}

impl Store {
    /// Opens the file and reads its index. What is no archive is an error of the kind `Input`.
    pub fn open<B: StoredBound>(path: &Path) -> Result<(Self, Index<B>)> {
        let foreign = || Error::about(ErrorKind::Input, path, "is not an amric archive");
        if !has_signature(path)? {
            return Err(foreign());
        }
        let file = h5::open(path).reading_archive(path)?;
        let top = h5::members(&file).reading_archive(path)?;
        if top.get(GROUP) != Some(&LinkType::Hard) {
            return Err(foreign());
        }
        let group = file.group(GROUP).reading_archive(path)?;
        let mut store = Self {
            path: path.into(),
            bytes: path.metadata().map_err(Error::io(path))?.len(),
            has_view: top.contains_key(&chombo::level_name(0)),
            members: h5::members(&group).reading_archive(path)?,
            group,
            meshes: Vec::new(),
        };
        let index = store.index()?;
        for (number, mesh) in index.meshes.iter().enumerate() {
            let open = |level| LevelData {
                dataset: store.dataset(&names::level(number, level)),
                slots: Slots::of(&mesh.plan, level),
            };
            store.meshes.push((0..mesh.plan.0.len()).map(open).collect());
        }
        Ok((store, index))
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The stored bytes of a part, whose checksum is the caller's to check.
    pub fn read(&self, part: Part) -> Result<Vec<u8>> {
        match part {
            Part::Chunk { mesh, job } => {
                let LevelData { dataset, slots } = &self.meshes[mesh][job.level];
                let dataset = dataset.as_ref().map_err(Error::clone)?;
                h5::read_chunk(dataset, slots.start(job), self.bytes).reading_archive(&self.path)
            }
            Part::Particles { species, chunk } => self.whole(&names::particles(species, chunk)),
            Part::Side(block) => self.whole(&names::side(block)),
        }
    }

    /// What the original was.
    pub fn origin<B>(&self, index: &Index<B>) -> Result<Origin> {
        let bytes = self.blob(ORIGIN, blob::MAX_METADATA_BYTES)?;
        let origin = Origin::read(Reader::new(&bytes), index.outline());
        let origin = origin.map_err(self.malformed(ORIGIN))?;
        if origin.side().blocks() > self.members.len() {
            let why = Malformed("it lists more side bytes than there are");
            return Err(self.malformed(ORIGIN)(why));
        }
        Ok(origin)
    }

    /// One block of the side bytes, checked and unpacked.
    pub fn side_block(&self, side: &SideBytes, block: usize) -> Result<Vec<u8>> {
        let length = side.block_bytes(block);
        let whole = |bytes: Vec<u8>| {
            if bytes.len() == length { Ok(bytes) } else { Err(Malformed("it is too short")) }
        };
        let bytes = blob::unpack(&self.read(Part::Side(block))?, length).and_then(whole);
        bytes.map_err(self.malformed(&names::side(block)))
    }

    /// What the side bytes take in the file.
    pub fn stored_side_bytes(&self, side: &SideBytes) -> Result<u64> {
        (0..side.blocks()).map(|block| Ok(self.dataset(&names::side(block))?.storage_size())).sum()
    }

    /// Writes a file at `path` that shows a part of the archive's own mesh in Chombo's layout. Its
    /// readers look for the archive at `archive`.
    pub fn write_view(&self, path: &Path, shown: Shown<'_>, archive: &Path) -> Result<()> {
        let dataset = |level: usize| self.meshes[0][level].dataset.as_ref().map_err(Error::clone);
        chombo::write_view(path, shown, archive, dataset)
    }

    fn index<B: StoredBound>(&self) -> Result<Index<B>> {
        let index = Index::read(&self.blob(INDEX, blob::MAX_METADATA_BYTES)?);
        let index = index.map_err(|why| match why {
            Unreadable::Malformed(why) => self.malformed(INDEX)(why),
            Unreadable::Newer(_) => Error::about(ErrorKind::Unsupported, &self.path, why),
        })?;
        if index.catalog().chunks() > self.bytes {
            let why = Malformed("it lists more chunks than the file can hold");
            return Err(self.malformed(INDEX)(why));
        }
        Ok(index)
    }

    fn malformed(&self, name: &str) -> impl Fn(Malformed) -> Error {
        move |why| Error::damaged(&self.path, format_args!("/{GROUP}/{name} is unreadable: {why}"))
    }

    /// A dataset of the archive. No link or mapping is followed, since it could leave the file.
    fn dataset(&self, name: &str) -> Result<Dataset> {
        let missing = || self.malformed(name)(Malformed("it is not in the file"));
        if self.members.get(name) != Some(&LinkType::Hard) {
            return Err(missing());
        }
        let dataset = self.group.dataset(name).reading_archive(&self.path)?;
        let inside = h5::is_self_contained(&dataset).reading_archive(&self.path)?;
        if inside { Ok(dataset) } else { Err(missing()) }
    }

    /// All of a dataset of bytes.
    fn whole(&self, name: &str) -> Result<Vec<u8>> {
        let dataset = self.dataset(name)?;
        if dataset.size() as u64 > self.bytes {
            return Err(self.malformed(name)(Malformed("it is larger than the file")));
        }
        dataset.read_raw().reading_archive(&self.path)
    }

    fn blob(&self, name: &str, limit: usize) -> Result<Vec<u8>> {
        blob::unpack(&self.whole(name)?, limit).map_err(self.malformed(name))
    }
}

/// Whether `path` is a file that starts as every archive does.
fn has_signature(path: &Path) -> Result<bool> {
    const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
    if !path.metadata().map_err(Error::io(path))?.is_file() {
        return Ok(false);
    }
    let mut start = Vec::new();
    let file = std::fs::File::open(path).map_err(Error::io(path))?;
    file.take(SIGNATURE.len() as u64).read_to_end(&mut start).map_err(Error::io(path))?;
    Ok(start == SIGNATURE)
}

//! Where the parts of an archive lie in its HDF5 file, and reading them from there.

use super::{ChunkStore, Index, Origin, VERSION, blob};
use crate::h5::{self, Context};
use crate::pipeline::{Job, Plan};
use crate::{Error, ErrorKind, Hierarchy, Result};
use amric_core::wire::{Malformed, Reader};
use amric_plotfile::SideBytes;
use hdf5::{Dataset, Group, LinkType};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

pub const GROUP: &str = "amric";
pub const INDEX: &str = "index";
pub const ORIGIN: &str = "origin";

pub fn level_name(level: usize) -> String {
    format!("level_{level}")
}

pub fn side_name(block: usize) -> String {
    format!("side_{block}")
}

/// The elements that each chunk of a level takes in its dataset: those of the largest.
pub fn slot_length(plan: &Plan, level: usize) -> usize {
    let values = |chunk| plan.values(Job { level, chunk, field: 0 });
    (0..plan.0[level].len()).map(values).max().unwrap_or(0)
}

/// Where a job's chunk starts in the dataset of a level with this many chunks in each field.
pub fn first_element(job: Job, chunks: usize, slot_length: usize) -> u64 {
    (job.field * chunks + job.chunk) as u64 * slot_length as u64
}

/// An open archive file.
pub struct FileStore {
    path: PathBuf,
    pub bytes: u64,
    /// Whether the file holds the Chombo view.
    pub has_view: bool,
    group: Group,
    members: BTreeMap<String, LinkType>,
    /// Each level's dataset, the number of its chunks and their slot length.
    levels: Vec<(Result<Dataset>, usize, usize)>,
}

impl FileStore {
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

    /// Opens the file and reads its index. What is no archive is an error of the kind `Input`.
    pub fn open(path: &Path) -> Result<(Self, Index)> {
        let foreign = || Error::about(ErrorKind::Input, path, "is not an amric archive");
        if !Self::has_signature(path)? {
            return Err(foreign());
        }
        let file = h5::open(path).reading_archive(path)?;
        let top = h5::members(&file).reading_archive(path)?;
        if top.get(GROUP) != Some(&LinkType::Hard) {
            return Err(foreign());
        }
        let group = file.group(GROUP).reading_archive(path)?;
        let members = h5::members(&group).reading_archive(path)?;
        let bytes = path.metadata().map_err(Error::io(path))?.len();
        let has_view = top.contains_key(&level_name(0));
        let mut store =
            Self { path: path.into(), bytes, has_view, group, members, levels: Vec::new() };
        let index = store.index()?;
        let level =
            |n| (store.dataset(&level_name(n)), index.plan.0[n].len(), slot_length(&index.plan, n));
        store.levels = (0..index.plan.0.len()).map(level).collect();
        Ok((store, index))
    }

    fn malformed(&self, name: &str) -> impl Fn(Malformed) -> Error {
        move |why| Error::damaged(&self.path, format_args!("/{GROUP}/{name} is unreadable: {why}"))
    }

    fn index(&self) -> Result<Index> {
        let bytes = self.blob(INDEX, blob::MAX_METADATA_BYTES)?;
        let mut input = Reader::new(&bytes);
        let version = input.varint().map_err(self.malformed(INDEX))?;
        if version != VERSION {
            let problem = format!(
                "has format version {version}, which this release does not know; use a newer amric"
            );
            return Err(Error::about(ErrorKind::Unsupported, &self.path, problem));
        }
        let index = Index::read(input).map_err(self.malformed(INDEX))?;
        let chunks: usize = index.plan.0.iter().map(Vec::len).sum();
        if chunks as u64 * index.fields.len() as u64 > self.bytes {
            return Err(self.malformed(INDEX)(Malformed(
                "it lists more chunks than the file can hold",
            )));
        }
        Ok(index)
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

    /// The dataset that holds the chunks of a level.
    pub fn level(&self, level: usize) -> Result<&Dataset> {
        self.levels[level].0.as_ref().map_err(Error::clone)
    }

    fn blob(&self, name: &str, limit: usize) -> Result<Vec<u8>> {
        let dataset = self.dataset(name)?;
        if dataset.size() as u64 > self.bytes {
            return Err(self.malformed(name)(Malformed("it is larger than the file")));
        }
        let packed = dataset.read_raw::<u8>().reading_archive(&self.path)?;
        blob::unpack(&packed, limit).map_err(self.malformed(name))
    }

    pub fn origin(&self, hierarchy: &Hierarchy) -> Result<Origin> {
        let bytes = self.blob(ORIGIN, blob::MAX_METADATA_BYTES)?;
        let origin =
            Origin::read(Reader::new(&bytes), hierarchy).map_err(self.malformed(ORIGIN))?;
        if origin.side().blocks() > self.members.len() {
            return Err(self.malformed(ORIGIN)(Malformed(
                "it lists more side bytes than there are",
            )));
        }
        Ok(origin)
    }

    pub fn side_block(&self, side: &SideBytes, block: usize) -> Result<Vec<u8>> {
        let (name, length) = (side_name(block), side.block_bytes(block));
        let bytes = Some(self.blob(&name, length)?).filter(|bytes| bytes.len() == length);
        bytes.ok_or_else(|| self.malformed(&name)(Malformed("it is too short")))
    }

    /// What the side bytes take in the file.
    pub fn stored_side_bytes(&self, side: &SideBytes) -> Result<u64> {
        (0..side.blocks()).map(|block| Ok(self.dataset(&side_name(block))?.storage_size())).sum()
    }
}

impl ChunkStore for FileStore {
    fn chunk(&self, job: Job) -> Result<Cow<'_, [u8]>> {
        let (_, chunks, slot) = self.levels[job.level];
        let chunk =
            h5::read_chunk(self.level(job.level)?, first_element(job, chunks, slot), self.bytes);
        Ok(chunk.reading_archive(&self.path)?.into())
    }
}

//! One mesh's index together with the chunks that it describes, wherever they are kept.

use super::index::MeshIndex;
use crate::error::{Error, ErrorKind, Result};
use amric_archive::Store;
use amric_archive::format::{Job, Part, VERSION};
use amric_core::{BoxIndex, IndexBox};
use amric_kernels::Header;
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Keeps the bytes of parts.
pub trait PartStore: Send + Sync {
    fn part(&self, part: Part) -> Result<Cow<'_, [u8]>>;
}

impl PartStore for Store {
    fn part(&self, part: Part) -> Result<Cow<'_, [u8]>> {
        Ok(self.read(part)?.into())
    }
}

pub struct Contents {
    /// The name to give in errors.
    pub path: PathBuf,
    /// The mesh's number in its archive.
    mesh: usize,
    pub index: Arc<MeshIndex>,
    /// The version of the format that it was written in.
    pub version: u64,
    store: Arc<dyn PartStore>,
    /// For each level, built when it is first searched.
    maps: Vec<OnceLock<PieceMap>>,
}

/// Where the pieces of a level are.
struct PieceMap {
    /// The chunk of each piece and its place there, in the order of their boxes.
    places: Vec<(usize, usize)>,
    /// Where each box's pieces start in `places`, and then the end.
    starts: Vec<usize>,
    /// The pieces without their ghost cells, numbered as in `places`.
    space: OnceLock<BoxIndex>,
}

/// Some cells of one piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Found {
    pub chunk: usize,
    pub piece: usize,
    pub cells: IndexBox,
}

impl Contents {
    pub fn new(path: &Path, mesh: usize, index: Arc<MeshIndex>, store: Arc<dyn PartStore>) -> Self {
        let maps = index.plan.0.iter().map(|_| OnceLock::new()).collect();
        Self { path: path.into(), mesh, index, version: VERSION, store, maps }
    }

    pub fn of_version(self, version: u64) -> Self {
        Self { version, ..self }
    }

    /// What the archive knows a chunk as.
    pub fn part(&self, job: Job) -> Part {
        Part::Chunk { mesh: self.mesh, job }
    }

    /// The bytes of a chunk. Every reader gets them here.
    pub fn chunk(&self, job: Job) -> Result<Cow<'_, [u8]>> {
        self.store.part(self.part(job))
    }

    /// Checks that a chunk decoded, and is the one that the index describes.
    pub fn accept(&self, job: Job, decoded: amric_backend::Decoded) -> Result<Header> {
        let regions = self.index.plan.pieces(job).iter().map(|piece| &piece.region);
        let (kind, why) = match decoded {
            Ok(header) if header.layout.boxes().iter().eq(regions) => return Ok(header),
            Ok(_) => (ErrorKind::Damaged, "the chunk holds other boxes than the index says".into()),
            Err(why @ amric_kernels::Error::Unknown(..)) => {
                (ErrorKind::Unsupported, why.to_string())
            }
            Err(why) => (ErrorKind::Damaged, why.to_string()),
        };
        let state = if kind == ErrorKind::Damaged { "is damaged" } else { "cannot be read" };
        let (field, level) = (&self.index.hierarchy.fields[job.field], job.level);
        Err(Error::about(
            kind,
            &self.path,
            format!("{state} in field {field:?}, level {level}: {why}"),
        ))
    }

    fn map(&self, level: usize) -> &PieceMap {
        self.maps[level].get_or_init(|| {
            let chunks = &self.index.plan.0[level];
            let box_of = |&(chunk, piece): &(usize, usize)| chunks[chunk][piece].box_index;
            let in_chunk = |chunk: usize| (0..chunks[chunk].len()).map(move |piece| (chunk, piece));
            let mut places: Vec<_> = (0..chunks.len()).flat_map(in_chunk).collect();
            places.sort_by_key(box_of);
            let mut starts = vec![0];
            for group in places.chunk_by(|a, b| box_of(a) == box_of(b)) {
                starts.push(starts[starts.len() - 1] + group.len());
            }
            PieceMap { places, starts, space: OnceLock::new() }
        })
    }

    /// The pieces of a box, with their ghost cells.
    pub fn pieces_of(&self, level: usize, box_index: usize) -> Vec<Found> {
        let map = self.map(level);
        let found = |&(chunk, piece): &(usize, usize)| Found {
            chunk,
            piece,
            cells: self.index.plan.0[level][chunk][piece].region,
        };
        map.places[map.starts[box_index]..map.starts[box_index + 1]].iter().map(found).collect()
    }

    /// The cells of `region` that each piece holds, ghost cells aside.
    pub fn find(&self, level: usize, region: &IndexBox) -> Vec<Found> {
        const NOWHERE: IndexBox = IndexBox::new([0; 3], [-1; 3]);
        let (map, boxes) = (self.map(level), &self.index.hierarchy.levels[level].boxes);
        let valid = |&(chunk, piece): &(usize, usize)| {
            let piece = self.index.plan.0[level][chunk][piece];
            piece.region.intersect(&boxes[piece.box_index]).unwrap_or(NOWHERE)
        };
        let space = map.space.get_or_init(|| BoxIndex::new(map.places.iter().map(valid)));
        let found = |(n, cells): (usize, _)| Found {
            chunk: map.places[n].0,
            piece: map.places[n].1,
            cells,
        };
        space.meeting(region).into_iter().map(found).collect()
    }
}

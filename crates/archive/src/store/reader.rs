//! Reads the parts of an archive, through HDF5 or, after damage, by its map.

use super::ends::{has_signature, was_archive};
use super::mapped::Mapped;
use super::names::{self, INDEX, MAP, ORIGIN, SPARE};
use super::objects::Objects;
use crate::chombo::{self, Shown};
use crate::error::{Error, ErrorKind, Result};
use crate::format::map::Map;
use crate::format::{Catalog, Index, Origin, Part, StoredBound, Unreadable, blob};
use amric_core::wire::Reader;
use amric_plotfile::SideBytes;
use std::fmt::Display;
use std::path::{Path, PathBuf};

const NO_MAP: &str = "it does not open and has no intact map, so `amric decompress --salvage` \
    can read nothing of it";
const GONE: &str = "it lies past the file's end or in a bad sector";

/// An archive's file, open to read.
pub struct Store {
    path: PathBuf,
    /// The size of the file.
    pub bytes: u64,
    /// Whether the file holds the Chombo view.
    pub has_view: bool,
    access: Access,
}

enum Access {
    Hdf5(Objects),
    Mapped(Mapped, Catalog),
}

impl Store {
    /// Opens the file and reads its index. What is no archive is an error of the kind `Input`.
    pub fn open<B: StoredBound>(path: &Path) -> Result<(Self, Index<B>)> {
        let (bytes, foreign) = (file_bytes(path)?, || foreign(path));
        if !has_signature(path)? {
            let damaged = was_archive(path, bytes)?;
            return Err(if damaged {
                Error::damaged(path, "its start is lost")
            } else {
                foreign()
            });
        }
        let objects = Objects::open(path, bytes)?.ok_or_else(foreign)?;
        let has_view = objects.has_view;
        Self { path: path.into(), bytes, has_view, access: Access::Hdf5(objects) }.with_index()
    }

    /// Opens a file that may be damaged or cut short, by either copy of its map and of its index.
    /// One that has no map is opened as usual. Errors call it `name`.
    pub fn recover<B: StoredBound>(path: &Path, name: &Path) -> Result<(Self, Index<B>)> {
        let bytes = file_bytes(path)?;
        let Some(mapped) = Mapped::find(path, bytes)? else {
            return Self::open(path).map_err(|error| match error.kind {
                ErrorKind::Damaged => Error::damaged(name, NO_MAP),
                _ => error,
            });
        };
        let access = Access::Mapped(mapped, Catalog::default());
        Self { path: name.into(), bytes, has_view: false, access }.with_index()
    }

    fn with_index<B: StoredBound>(mut self) -> Result<(Self, Index<B>)> {
        let index = Index::read(&self.metadata(INDEX)?).map_err(|why| match why {
            Unreadable::Malformed(why) => self.unreadable(INDEX, why),
            Unreadable::Newer(_) => Error::about(ErrorKind::Unsupported, &self.path, why),
        })?;
        if index.catalog().chunks() > self.bytes {
            return Err(self.unreadable(INDEX, "it lists more chunks than the file can hold"));
        }
        match &mut self.access {
            Access::Hdf5(objects) => objects.open_meshes(&index),
            Access::Mapped(_, catalog) => *catalog = index.catalog(),
        }
        Ok((self, index))
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The stored bytes of a part, whose checksum is the caller's to check.
    pub fn read(&self, part: Part) -> Result<Vec<u8>> {
        match &self.access {
            Access::Hdf5(objects) => objects.read(part),
            Access::Mapped(mapped, catalog) => {
                let bytes = mapped.map.part(catalog.key(part)).and_then(|at| mapped.read(at));
                bytes.ok_or_else(|| self.unreadable(&names::of(part), GONE))
            }
        }
    }

    /// The stored bytes of a part, if the checksum in which every part ends holds.
    pub fn read_intact(&self, part: Part) -> Result<Vec<u8>> {
        let bytes = self.read(part)?;
        blob::unseal(&bytes).map_err(|why| self.unreadable(&names::of(part), why))?;
        Ok(bytes)
    }

    /// What the original was.
    pub fn origin<B>(&self, index: &Index<B>) -> Result<Origin> {
        let bytes = self.metadata(ORIGIN)?;
        let origin = Origin::read(Reader::new(&bytes), index.outline());
        let origin = origin.map_err(|why| self.unreadable(ORIGIN, why))?;
        let most_blocks = match &self.access {
            Access::Hdf5(objects) => objects.count(),
            Access::Mapped(mapped, _) => mapped.map.parts.len(),
        };
        if origin.side().blocks() > most_blocks {
            return Err(self.unreadable(ORIGIN, "it lists more side bytes than there are"));
        }
        Ok(origin)
    }

    /// One block of the side bytes, checked and unpacked.
    pub fn side_block(&self, side: &SideBytes, block: usize) -> Result<Vec<u8>> {
        let (part, length) = (Part::Side(block), side.block_bytes(block));
        match blob::unpack(&self.read(part)?, length) {
            Ok(bytes) if bytes.len() == length => Ok(bytes),
            Ok(_) => Err(self.unreadable(&names::of(part), "it is too short")),
            Err(why) => Err(self.unreadable(&names::of(part), why)),
        }
    }

    /// What the side bytes take in the file.
    pub fn stored_side_bytes(&self, side: &SideBytes) -> Result<u64> {
        let size = |block| self.objects()?.dataset(&names::of(Part::Side(block)));
        (0..side.blocks()).map(|block| Ok(size(block)?.storage_size())).sum()
    }

    /// Checks the map and the second copies, which nothing but a salvage reads, if there are any.
    pub fn check_spare(&self) -> Result<()> {
        let objects = self.objects()?;
        if !objects.has(MAP) && !objects.has(SPARE) {
            return Ok(());
        }
        let mut expected = objects.whole(MAP)?;
        let wrong = || self.unreadable(MAP, "its checksum does not match its bytes");
        let map = Map::read(&expected).ok_or_else(wrong)?;
        expected.extend(objects.whole(ORIGIN)?);
        if map.indexes[0].length > 0 {
            expected.extend(objects.whole(INDEX)?);
        }
        match objects.whole(SPARE)?.strip_prefix(&expected[..]) {
            Some(room) if room.iter().all(|&byte| byte == 0) => Ok(()),
            _ => Err(self.unreadable(SPARE, "it differs from what it is a copy of")),
        }
    }

    /// Writes a file at `path` that shows a part of the archive's own mesh in Chombo's layout. Its
    /// readers look for the archive at `archive`.
    pub fn write_view(&self, path: &Path, shown: Shown<'_>, archive: &Path) -> Result<()> {
        let objects = self.objects()?;
        chombo::write_view(path, shown, archive, |level| objects.level(0, level))
    }

    fn objects(&self) -> Result<&Objects> {
        match &self.access {
            Access::Hdf5(objects) => Ok(objects),
            Access::Mapped(..) => Err(Error::damaged(&self.path, "it is open only for a salvage")),
        }
    }

    /// The index or the origin, unpacked.
    fn metadata(&self, name: &str) -> Result<Vec<u8>> {
        let unpack = |bytes: Vec<u8>| blob::unpack(&bytes, blob::MAX_METADATA_BYTES);
        match &self.access {
            Access::Hdf5(objects) => {
                unpack(objects.whole(name)?).map_err(|why| self.unreadable(name, why))
            }
            Access::Mapped(mapped, _) => {
                let copies = if name == INDEX { mapped.map.indexes } else { mapped.map.origins };
                let intact = copies.into_iter().find_map(|copy| unpack(mapped.read(copy)?).ok());
                intact.ok_or_else(|| self.unreadable(name, "both its copies are lost"))
            }
        }
    }

    fn unreadable(&self, name: &str, why: impl Display) -> Error {
        names::unreadable(&self.path, name, why)
    }
}

fn foreign(path: &Path) -> Error {
    Error::about(ErrorKind::Input, path, "is not an amric archive")
}

/// The size of what must be a regular file.
fn file_bytes(path: &Path) -> Result<u64> {
    let found = path.metadata().map_err(Error::io(path))?;
    if found.is_file() { Ok(found.len()) } else { Err(foreign(path)) }
}

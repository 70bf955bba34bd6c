//! The archive: one HDF5 file of ready-made chunks, an index, and what restores the original.

pub(crate) mod blob;
mod contents;
mod draft;
mod index;
pub(crate) mod metadata;
mod origin;
mod store;
mod writer;

pub(crate) use contents::{ChunkStore, Contents, Found};
pub(crate) use draft::Draft;
pub(crate) use index::{FieldRecord, Index, VERSION};
pub(crate) use origin::Origin;
pub(crate) use store::{FileStore, first_element, slot_length};
pub(crate) use writer::Part;

use crate::pipeline::ChunkCache;
use crate::{Hierarchy, Result};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Decoded chunks that an archive keeps for its next reads.
const CACHED_CHUNKS: usize = 8;

/// An archive that is open to read.
pub struct Archive {
    pub(crate) contents: Contents,
    pub(crate) file: Arc<FileStore>,
    pub(crate) cache: Mutex<ChunkCache>,
}

impl Archive {
    /// Opens an archive and checks its index. Chunks are checked as they are read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (file, index) = FileStore::open(path.as_ref())?;
        let file = Arc::new(file);
        let contents = Contents::new(path.as_ref(), index, file.clone());
        Ok(Self { contents, file, cache: Mutex::new(ChunkCache::new(CACHED_CHUNKS)) })
    }

    /// The levels, fields and geometry.
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.contents.index.hierarchy
    }

    /// The number of the first field with this name.
    pub fn field(&self, name: &str) -> Result<usize> {
        Ok(crate::options::fields_named(self.hierarchy(), name)?[0])
    }

    pub(crate) fn path(&self) -> &Path {
        &self.contents.path
    }

    pub(crate) fn origin(&self) -> Result<Origin> {
        self.file.origin(self.hierarchy())
    }
}

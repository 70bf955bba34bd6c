//! An archive that is open to read.

use crate::error::Result;
use crate::options::fields_named;
use crate::pipeline::{ChunkCache, Contents, Index};
use amric_archive::Store;
use amric_archive::format::Origin;
use amric_core::Hierarchy;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Decoded chunks that an archive keeps for its next reads.
const CACHED_CHUNKS: usize = 8;

/// An archive that is open to read.
pub struct Archive {
    pub(crate) index: Index,
    pub(crate) store: Arc<Store>,
    /// The plotfile's own mesh.
    pub(crate) contents: Contents,
    pub(crate) cache: Mutex<ChunkCache>,
}

impl Archive {
    /// Opens an archive and checks its index. Chunks are checked as they are read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (store, index): (_, Index) = Store::open(path.as_ref())?;
        let store = Arc::new(store);
        let contents = Contents::new(store.path(), 0, index.meshes[0].clone(), store.clone());
        Ok(Self { index, store, contents, cache: Mutex::new(ChunkCache::new(CACHED_CHUNKS)) })
    }

    /// The levels, fields and geometry.
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.contents.index.hierarchy
    }

    /// The number of the first field with this name.
    pub fn field(&self, name: &str) -> Result<usize> {
        Ok(fields_named(self.hierarchy(), name)?[0])
    }

    pub(crate) fn path(&self) -> &Path {
        self.store.path()
    }

    pub(crate) fn origin(&self) -> Result<Origin> {
        Ok(self.store.origin(&self.index)?)
    }
}

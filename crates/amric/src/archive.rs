//! An archive that is open to read.

use crate::bound::Bound;
use crate::error::Result;
use crate::options::fields_named;
use crate::pipeline::{ChunkCache, Contents, Index, PartStore, SpeciesContents};
use amric_archive::Store;
use amric_archive::format::Origin;
use amric_core::Hierarchy;
use std::path::Path;
use std::sync::Arc;

/// The size of the decoded chunks that an archive keeps for its next reads.
const CACHE_BYTES: usize = 128 << 20;

/// An archive that is open to read.
pub struct Archive {
    pub(crate) index: Index,
    pub(crate) store: Arc<Store>,
    /// The plotfile's own mesh.
    pub(crate) contents: Contents,
    pub(crate) extras: Vec<Contents>,
    pub(crate) species: Vec<SpeciesContents>,
    pub(crate) cache: ChunkCache,
}

impl Archive {
    /// Opens an archive and checks its index. Chunks are checked as they are read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::of_store(Store::open(path.as_ref())?))
    }

    /// Opens an archive that may be damaged, for a salvage. Errors call it `name`.
    pub(crate) fn recover(path: &Path, name: &Path) -> Result<Self> {
        Ok(Self::of_store(Store::recover(path, name)?))
    }

    fn of_store((store, index): (Store, Index)) -> Self {
        let store = Arc::new(store);
        Self::assemble(index, store.clone(), store)
    }

    /// The archive in `store`, as it is with this `index` and with these `parts` for its chunks.
    pub(crate) fn assemble(index: Index, store: Arc<Store>, parts: Arc<dyn PartStore>) -> Self {
        let mesh = |n: usize| {
            Contents::new(store.path(), n, index.meshes[n].clone(), parts.clone())
                .of_version(index.version)
        };
        let species = |n: usize| {
            SpeciesContents::new(store.path(), n, index.species[n].clone(), parts.clone())
        };
        Self {
            contents: mesh(0),
            extras: (1..index.meshes.len()).map(mesh).collect(),
            species: (0..index.species.len()).map(species).collect(),
            cache: ChunkCache::new(CACHE_BYTES),
            index,
            store,
        }
    }

    /// Its own mesh, and then the extra ones.
    pub(crate) fn meshes(&self) -> impl Iterator<Item = &Contents> {
        std::iter::once(&self.contents).chain(&self.extras)
    }

    /// The levels, fields and geometry.
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.contents.index.hierarchy
    }

    /// The number of the first field with this name.
    pub fn field(&self, name: &str) -> Result<usize> {
        Ok(fields_named(self.hierarchy(), name)?[0])
    }

    /// The bound that a field keeps to, which is not relative to its range; `None` if there is no
    /// such field.
    pub fn resolved_bound(&self, field: usize) -> Option<Bound> {
        self.contents.index.fields.get(field).map(|record| record.resolved)
    }

    pub(crate) fn path(&self) -> &Path {
        self.store.path()
    }

    pub(crate) fn origin(&self) -> Result<Origin> {
        Ok(self.store.origin(&self.index)?)
    }
}

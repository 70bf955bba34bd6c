//! One species' index together with its chunks, wherever they are kept.

use super::rows::{layout, runs, spans_bytes};
use crate::error::{Error, Result};
use crate::pipeline::contents::PartStore;
use crate::pipeline::guard::lock;
use crate::pipeline::index::SpeciesIndex;
use amric_archive::format::Part;
use amric_core::wire::Malformed;
use amric_particles::{Decoder, Header};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

type Rows = Arc<Vec<u8>>;

pub struct SpeciesContents {
    /// The name to give in errors.
    path: PathBuf,
    /// The species' number in its archive.
    pub number: usize,
    pub index: Arc<SpeciesIndex>,
    store: Arc<dyn PartStore>,
    /// The chunk that [`rows`](Self::rows) gave last.
    last: Mutex<Option<(usize, Rows)>>,
}

impl SpeciesContents {
    pub fn new(
        path: &Path,
        number: usize,
        index: Arc<SpeciesIndex>,
        store: Arc<dyn PartStore>,
    ) -> Self {
        Self { path: path.into(), number, index, store, last: Mutex::default() }
    }

    /// The rows of a chunk, for a reader that goes grid by grid and so comes back to it.
    pub fn rows(&self, chunk: usize) -> Result<Rows> {
        if let Some((_, rows)) = lock(&self.last).clone().filter(|(last, _)| *last == chunk) {
            return Ok(rows);
        }
        let mut rows = Vec::new();
        self.decode(chunk, &mut Decoder::default(), &mut rows)?;
        Ok(lock(&self.last).insert((chunk, rows.into())).1.clone())
    }

    /// The size of a chunk's rows.
    pub fn raw_bytes(&self, chunk: usize) -> usize {
        spans_bytes(&self.index.species, &self.index.chunks[chunk])
    }

    /// Replaces `rows` with those of a chunk, if it is the one that the index describes.
    pub fn decode(&self, chunk: usize, decoder: &mut Decoder, rows: &mut Vec<u8>) -> Result<()> {
        let (species, spans) = (&self.index.species, &self.index.chunks[chunk]);
        let damaged = |why: Malformed| {
            let (name, level) = (&species.name, spans[0].level);
            Error::damaged(&self.path, format_args!("species {name:?}, level {level}: {why}"))
        };
        let bytes = self.store.part(Part::Particles { species: self.number, chunk })?;
        let header = Header::read(&bytes).map_err(damaged)?;
        if header.layout != layout(species) || header.runs != runs(spans) {
            return Err(damaged(Malformed("the chunk holds other particles than the index says")));
        }
        decoder.decode(&bytes, rows).map(drop).map_err(damaged)
    }
}

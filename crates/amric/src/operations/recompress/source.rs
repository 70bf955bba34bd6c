//! An archive as the source of values and particles. It must be asked for whole chunks of its own.

use crate::error::Result;
use crate::pipeline::{Buffer, ChunkCache, Contents, Hole, Job, ParticleSource, Source};
use crate::pipeline::{Refill, SpeciesContents, lock, packed_values, spans_bytes};
use amric_backend::Values;
use amric_core::{GridSpan, Hierarchy, Piece, Range, Species, copy_region, with_real};
use std::collections::HashMap;
use std::sync::Mutex;

pub struct StoredMesh<'a>(pub &'a Contents);

impl Source for StoredMesh<'_> {
    fn hierarchy(&self) -> &Hierarchy {
        &self.0.index.hierarchy
    }

    fn name(&self) -> &str {
        &self.0.index.name
    }

    fn range_hint(&self, field: usize) -> Option<Range> {
        Some(self.0.index.fields[field].range)
    }

    fn values<'a>(
        &'a self,
        job: Job,
        pieces: &[Piece],
        buffer: &'a mut Buffer,
    ) -> Result<Values<'a>> {
        let (cache, precision) = (ChunkCache::new(0), self.hierarchy().levels[job.level].precision);
        let loaded = cache.get(self.0, job)?;
        buffer.resize_for(self.0.index.plan.values(job), precision);
        with_real!(precision, T => {
            let (values, mut holes, mut start) = (buffer.values_mut::<T>(), Vec::new(), 0);
            for (number, &Piece { region, .. }) in pieces.iter().enumerate() {
                copy_region(&loaded.view::<T>(number), &region, &mut values[start..]);
                let hole = |cells| Hole { cells, within: region, start };
                holes.extend(loaded.dropped_in(number, region).map(hole));
                start += region.cells();
            }
            let refill = Refill { contents: self.0, cache: &cache, relay: None, field: job.field };
            refill.fill(job.level, &holes, values)?;
        });
        Ok(packed_values(precision, pieces, buffer))
    }
}

pub struct StoredSpecies<'a> {
    pub contents: &'a SpeciesContents,
    /// The chunk of each span, and where its rows start there.
    places: HashMap<(usize, usize, u64), (usize, usize)>,
    /// The rows of the chunks that readers are going through span by span.
    open: Mutex<HashMap<usize, Vec<u8>>>,
}

impl<'a> StoredSpecies<'a> {
    pub fn new(contents: &'a SpeciesContents) -> Self {
        let mut places = HashMap::new();
        for (chunk, spans) in contents.index.chunks.iter().enumerate() {
            let mut start = 0;
            for span in spans {
                places.insert((span.level, span.grid, span.first), (chunk, start));
                start += spans_bytes(&contents.index.species, &[*span]);
            }
        }
        Self { contents, places, open: Mutex::default() }
    }
}

impl ParticleSource for StoredSpecies<'_> {
    fn species(&self) -> &Species {
        &self.contents.index.species
    }

    fn read(&self, spans: &[GridSpan], rows: &mut [u8]) -> Result<()> {
        let (chunk, start) = self.places[&(spans[0].level, spans[0].grid, spans[0].first)];
        let open = lock(&self.open).remove(&chunk);
        let all = open.map_or_else(
            || {
                let mut all = Vec::new();
                self.contents.decode(chunk, &mut Default::default(), &mut all).map(|()| all)
            },
            Ok,
        )?;
        rows.copy_from_slice(&all[start..][..rows.len()]);
        if start + rows.len() < all.len() {
            lock(&self.open).insert(chunk, all);
        }
        Ok(())
    }
}

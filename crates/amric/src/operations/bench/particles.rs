//! Times the coding of particles from memory to memory.

use super::timing::{best, speed};
use crate::error::{Error, ErrorKind, Result};
use crate::operations::compress::species_encodings;
use crate::operations::verify::compare_species;
use crate::options::CompressOptions;
use crate::pipeline::{Lane, ParticleSource, SpeciesContents, SpeciesEncoding, Workers, read_rows};
use crate::ranks::Ranks;
use crate::source::Plotfile;
use amric_archive::format::Part;
use amric_core::{GridSpan, Species};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

/// The speed and size of the particles of one plotfile, all species together.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct ParticleBenchmark {
    /// The number of particles.
    pub count: u64,
    /// Their size in the plotfile.
    pub raw_bytes: u64,
    /// The size of their chunks.
    pub compressed_bytes: u64,
    /// Millions of raw bytes compressed in a second, in the best run.
    pub compress_mb_per_s: f64,
    /// Millions of raw bytes restored in a second, in the best run.
    pub decompress_mb_per_s: f64,
}

/// A species whose chunks' rows are all in memory.
struct Loaded<'a> {
    species: &'a Species,
    chunks: Vec<(GridSpan, Vec<u8>)>,
}

impl ParticleSource for Loaded<'_> {
    fn species(&self) -> &Species {
        self.species
    }

    fn read(&self, spans: &[GridSpan], rows: &mut [u8]) -> Result<()> {
        let chunk = self.chunks.iter().find(|(first, _)| *first == spans[0]);
        rows.copy_from_slice(&chunk.expect("only whole chunks are read").1);
        Ok(())
    }
}

/// Gives nothing if the plotfile has no particles.
pub fn time_particles(
    workers: &Workers,
    plotfile: &Plotfile,
    options: &CompressOptions,
) -> Result<Option<ParticleBenchmark>> {
    let (mut count, mut raw_bytes, mut compressed_bytes) = (0, 0, 0);
    let (mut compressing, mut restoring) = (Duration::ZERO, Duration::ZERO);
    for encoding in species_encodings(workers, plotfile, options)? {
        let (files, species) = (encoding.source, encoding.source.species());
        let load = |spans: &Vec<GridSpan>| {
            let mut rows = Vec::new();
            read_rows(files, spans, &mut rows).map(|()| (spans[0], rows))
        };
        let loaded =
            Loaded { species, chunks: encoding.chunks.iter().map(load).collect::<Result<_>>()? };
        let mut encoding: SpeciesEncoding<'_> = encoding;
        encoding.source = &loaded;
        let (contents, time) = best(|| compress(plotfile, &mut encoding))?;
        compressing += time;
        let decode = |lane: &mut Lane, chunk| {
            contents.decode(chunk, &mut lane.particle_decoder, &mut lane.rows)
        };
        restoring += best(|| workers.run_sized(&encoding.raw_sizes(), decode, |_, ()| Ok(())))?.1;
        let found = compare_species(workers, &Ranks::alone(), Some(files), &contents, None)?;
        if found.components.iter().any(|component| component.breaches > 0) {
            return Err(Error::new(
                ErrorKind::Mismatch,
                "the benchmark's particles break their bounds",
            ));
        }
        count += species.particles();
        raw_bytes += species.raw_bytes();
        compressed_bytes += contents.index.stored_bytes();
    }
    Ok((count > 0).then(|| ParticleBenchmark {
        count,
        raw_bytes,
        compressed_bytes,
        compress_mb_per_s: speed(raw_bytes, compressing),
        decompress_mb_per_s: speed(raw_bytes, restoring),
    }))
}

fn compress(plotfile: &Plotfile, encoding: &mut SpeciesEncoding<'_>) -> Result<SpeciesContents> {
    let (chunks, mut parts): (Vec<_>, _) = ((0..encoding.chunks.len()).collect(), HashMap::new());
    encoding.find_ranges(&chunks)?;
    let tallies = encoding.encode(&chunks, |chunk, bytes| {
        parts.insert(Part::Particles { species: 0, chunk }, bytes);
        Ok(())
    })?;
    let index = encoding.index(&tallies).into();
    Ok(SpeciesContents::new(plotfile.path(), 0, index, Arc::new(parts)))
}

//! The extra meshes and the particles of a native folder, as sources for the pipeline.

use crate::error::Result;
use crate::pipeline::{Buffer, Job, ParticleSource, Source, packed_values};
use amric_backend::Values;
use amric_core::{GridSpan, Hierarchy, Piece, Range, Species};
use amric_plotfile::{Mesh, Particles, Portion};

impl Source for Mesh {
    fn hierarchy(&self) -> &Hierarchy {
        &self.hierarchy
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn listed_range(&self, level: usize, field: usize) -> Option<Range> {
        self.listed_range(level, field)
    }

    /// A wrong hint starts the whole archive over, which an extra mesh is not worth.
    fn range_hint(&self, _: usize) -> Option<Range> {
        None
    }

    fn values<'a>(
        &'a self,
        job: Job,
        pieces: &[Piece],
        buffer: &'a mut Buffer,
    ) -> Result<Values<'a>> {
        let precision = self.hierarchy.levels[job.level].precision;
        let count = pieces.iter().map(|piece| piece.region.cells()).sum();
        let portion = Portion { level: job.level, field: job.field, pieces };
        self.read(portion, buffer.resize_for(count, precision))?;
        Ok(packed_values(precision, pieces, buffer))
    }
}

impl ParticleSource for Particles {
    fn species(&self) -> &Species {
        &self.species
    }

    fn read(&self, spans: &[GridSpan], rows: &mut [u8]) -> Result<()> {
        Ok(self.storage.read(&self.species, spans, rows)?)
    }
}

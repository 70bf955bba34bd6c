//! Where particles lie in files, and moving their rows between there and memory.

use crate::error::Result;
use crate::files::{Extent, Files, Run, join_runs};
use amric_core::{GridSpan, Species};

/// Where a grid starts: all its rows of integers, and then all its rows of reals.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GridPlace {
    pub file: usize,
    pub offset: u64,
}

/// The uncompressed particles of one species in files.
#[derive(Clone, Debug)]
pub struct ParticleStorage {
    /// The files.
    pub files: Files,
    pub(crate) levels: Vec<Vec<GridPlace>>,
}

impl ParticleStorage {
    /// Fills `rows` with the little-endian rows of `spans`: for each span in turn its rows of
    /// integers, and then its rows of reals.
    pub fn read(&self, of: &Species, spans: &[GridSpan], rows: &mut [u8]) -> Result<()> {
        self.files.read(&self.runs(of, spans), rows)
    }

    /// The reverse of [`read`](Self::read). It touches no other particle's bytes, so the spans of
    /// a grid may be written in any order, by any thread or process.
    pub fn write(&self, of: &Species, spans: &[GridSpan], rows: &[u8]) -> Result<()> {
        self.files.write(&self.runs(of, spans), rows)
    }

    /// The number of the file that holds a span of one particle or more.
    pub fn file_of(&self, span: GridSpan) -> usize {
        self.levels[span.level][span.grid].file
    }

    fn runs(&self, of: &Species, spans: &[GridSpan]) -> Vec<Run> {
        let mut runs = Vec::with_capacity(2 * spans.len());
        let mut at = 0;
        for span in spans {
            let GridPlace { file, offset: mut start } = self.levels[span.level][span.grid];
            let particles = of.levels[span.level].counts[span.grid];
            debug_assert!(span.first + span.count as u64 <= particles);
            for row_bytes in [of.integer_row_bytes(), of.real_row_bytes()] {
                let offset = start + span.first * row_bytes as u64;
                let length = span.count * row_bytes;
                runs.push(Run { extent: Extent { file, offset, length: length as u64 }, at });
                at += length;
                start += particles * row_bytes as u64;
            }
        }
        runs.retain(|run| run.extent.length > 0);
        join_runs(&mut runs);
        runs
    }
}

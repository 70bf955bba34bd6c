//! Where the values to compress come from.

use super::buffer::Buffer;
use crate::error::Result;
use amric_archive::format::Job;
use amric_core::{Hierarchy, Piece, Precision, Range, View, with_real};
use amric_gpu::Values;

/// The values of a hierarchy: a file, or a simulation's memory.
pub trait Source: Sync {
    fn hierarchy(&self) -> &Hierarchy;

    /// The range that a field is said to have. It is checked against the values.
    fn range_hint(&self, field: usize) -> Option<Range>;

    /// A view of each piece of a job. Values that are not in memory are read into `buffer`.
    fn values<'a>(
        &'a self,
        job: Job,
        pieces: &[Piece],
        buffer: &'a mut Buffer,
    ) -> Result<Values<'a>>;
}

/// Views of pieces whose values follow one another in `buffer`.
pub fn packed_values<'a>(precision: Precision, pieces: &[Piece], buffer: &'a Buffer) -> Values<'a> {
    let regions: Vec<_> = pieces.iter().map(|piece| piece.region).collect();
    with_real!(precision, T => Values::host(&View::packed(&regions, buffer.values::<T>())))
}

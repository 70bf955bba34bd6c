//! Encodes a chunk and decodes it again, to see what a bound does to it.

use super::buffer::Buffer;
use super::decode::Restored;
use super::source::packed_values;
use crate::error::{Error, ErrorKind, Result};
use crate::science::BoxPair;
use amric_backend::{Backend, DecodeJob, EncodeJob, Target, Values};
use amric_core::{Hierarchy, IndexBox, Piece, Real, View, with_real};

/// Encodes the chunk of `pieces` and decodes it into `values`. Returns its size too. Dropped cells
/// are not filled in.
pub fn round_trip<'a>(
    backend: &mut dyn Backend,
    job: &EncodeJob<'a>,
    pieces: &'a [Piece],
    values: &'a mut Buffer,
) -> Result<(u64, Restored<'a>)> {
    let chunk = backend.encode(std::slice::from_ref(job))?.remove(0).bytes;
    let precision = job.values.precision();
    values.resize_for(job.layout.values(), precision);
    let target = with_real!(precision, T => Target::host(values.values_mut::<T>()));
    let header = backend.decode(&mut [DecodeJob { chunk: &chunk, target }])?.remove(0);
    let unreadable = |why| Error::new(ErrorKind::Internal, format!("a trial went wrong: {why}"));
    let dropped = if header.map_err(unreadable)?.dropped { job.layout.covered() } else { &[] };
    Ok((chunk.len() as u64, Restored { pieces, dropped, values }))
}

/// The pieces of a chunk on `level`, as they were and as they are, for a meter to read. `covered`
/// has the covered cells of each.
pub fn box_pairs(
    hierarchy: &Hierarchy,
    level: usize,
    original: &Values<'_>,
    restored: &Restored<'_>,
    covered: &[Vec<IndexBox>],
) -> Result<Vec<BoxPair>> {
    let cells =
        |piece: &Piece| piece.region.intersect(&hierarchy.levels[level].boxes[piece.box_index]);
    let pairing =
        Pairing { hierarchy, level, cells: restored.pieces.iter().map(cells).collect(), covered };
    match (original, packed_values(original.precision(), restored.pieces, restored.values)) {
        (Values::F32(was), Values::F32(is)) => Ok(pairing.all(was, &is)),
        (Values::F64(was), Values::F64(is)) => Ok(pairing.all(was, &is)),
        _ => Err(Error::usage("of values in a GPU's memory, only the integral can be kept")),
    }
}

struct Pairing<'a> {
    hierarchy: &'a Hierarchy,
    level: usize,
    /// The cells of each piece that are no ghosts, if it has any.
    cells: Vec<Option<IndexBox>>,
    covered: &'a [Vec<IndexBox>],
}

impl Pairing<'_> {
    fn all<T: Real>(&self, was: &[View<'_, T>], is: &[View<'_, T>]) -> Vec<BoxPair> {
        let pair = |n: usize| {
            let views = [was[n].part(self.cells[n]?), is[n].part(self.cells[n]?)];
            let covered = self.covered.get(n).map_or(&[][..], Vec::as_slice);
            Some(BoxPair::new(self.hierarchy, self.level, views, covered))
        };
        (0..was.len()).filter_map(pair).collect()
    }
}

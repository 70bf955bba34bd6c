//! Encodes a chunk and decodes it again, to see what a bound does to it.

use super::buffer::Buffer;
use super::decode::Restored;
use super::source::packed_values;
use crate::error::{Error, ErrorKind, Result};
use crate::science::{BoxPair, Gauge, Meter, Reading};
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

/// A chunk on `level`, as it was and as it is, for a meter to read.
pub struct ChunkPair<'a> {
    pub hierarchy: &'a Hierarchy,
    pub level: usize,
    pub original: &'a Values<'a>,
    pub restored: &'a Restored<'a>,
    /// The covered cells of each piece.
    pub covered: &'a [Vec<IndexBox>],
}

impl ChunkPair<'_> {
    /// Its pieces, without their ghost cells.
    pub fn boxes(&self) -> Result<Vec<BoxPair>> {
        let mut boxes = Vec::new();
        self.visit(|cells| vec![cells], |pair| boxes.push(pair))?;
        Ok(boxes)
    }

    /// The table of a meter that looks at no cell's neighbours. It reads a slab at a time, which
    /// takes little memory.
    pub fn read_cells(&self, meter: &dyn Meter) -> Result<Reading> {
        let mut gauge = Gauge::new(meter);
        self.visit(slabs, |pair| gauge.add(meter.read(&[pair])))?;
        Ok(vec![(0, gauge.table)])
    }

    /// Shows `each` the parts into which `cut` divides the cells of each piece.
    fn visit(&self, cut: Cut, each: impl FnMut(BoxPair)) -> Result<()> {
        let Restored { pieces, values, .. } = self.restored;
        match (self.original, packed_values(self.original.precision(), pieces, values)) {
            (Values::F32(was), Values::F32(is)) => self.visit_views(was, &is, cut, each),
            (Values::F64(was), Values::F64(is)) => self.visit_views(was, &is, cut, each),
            _ => {
                let problem = "of values in a GPU's memory, only the integral can be kept";
                return Err(Error::usage(problem));
            }
        }
        Ok(())
    }

    fn visit_views<T: Real>(
        &self,
        was: &[View<'_, T>],
        is: &[View<'_, T>],
        cut: Cut,
        mut each: impl FnMut(BoxPair),
    ) {
        let boxes = &self.hierarchy.levels[self.level].boxes;
        for (n, piece) in self.restored.pieces.iter().enumerate() {
            for cells in piece.region.intersect(&boxes[piece.box_index]).into_iter().flat_map(cut) {
                let covered = self.covered.get(n).into_iter().flatten();
                let covered: Vec<_> = covered.filter_map(|part| part.intersect(&cells)).collect();
                let views = [was[n].part(cells), is[n].part(cells)];
                each(BoxPair::new(self.hierarchy, self.level, views, &covered));
            }
        }
    }
}

type Cut = fn(IndexBox) -> Vec<IndexBox>;

/// Slices across the longest axis, of some 2^16 cells each.
fn slabs(cells: IndexBox) -> Vec<IndexBox> {
    let shape = cells.shape();
    let axis = (0..3).max_by_key(|&axis| shape[axis]).unwrap_or(0);
    let thickness = (1_usize << 16).div_ceil(cells.cells() / shape[axis]);
    let slab = |first| {
        let (mut lo, mut shape) = (cells.lo, shape);
        (lo[axis], shape[axis]) = (first, thickness);
        IndexBox::with_shape(lo, shape).intersect(&cells)
    };
    (cells.lo[axis]..=cells.hi[axis]).step_by(thickness).filter_map(slab).collect()
}

//! One field on some boxes of a level, in memory, and the parts of it that no finer level covers.

use crate::Result;
use amric_core::{Coverage, IndexBox, Piece, Range, Real, View, with_real};
use amric_plotfile::{Mesh, Portion};

pub struct Chunk {
    boxes: Vec<IndexBox>,
    /// The uncovered parts of each box.
    kept: Vec<Vec<IndexBox>>,
    /// Box after box, covered cells included.
    pub values: Vec<f64>,
    /// Whether each of `values` is uncovered.
    pub is_kept: Vec<bool>,
}

/// The values of a portion, one piece after another.
pub fn read(mesh: &Mesh, portion: Portion<'_>) -> Result<Vec<f64>> {
    let cells = portion.pieces.iter().map(|piece| piece.region.cells()).sum();
    with_real!(mesh.hierarchy.levels[portion.level].precision, T => {
        let mut values = vec![T::default(); cells];
        let bytes = bytemuck::cast_slice_mut(&mut values);
        mesh.read(portion, bytes)?;
        Ok(values.into_iter().map(Real::to_f64).collect())
    })
}

/// The range of the finite ones among `values`.
pub fn finite_range<'a>(values: impl IntoIterator<Item = &'a f64>) -> Range {
    let finite = values.into_iter().copied().filter(|value| value.is_finite());
    finite.map(Range::at).fold(Range::EMPTY, Range::union)
}

impl Chunk {
    /// Without a `coverage`, every cell is kept.
    pub fn new(pieces: &[Piece], coverage: Option<&Coverage<'_>>, values: Vec<f64>) -> Self {
        let (mut kept, mut is_kept) = (Vec::new(), Vec::new());
        for piece in pieces {
            let (mut parts, start) = (vec![piece.region], is_kept.len());
            is_kept.resize(start + piece.region.cells(), true);
            for hole in coverage.map(|coverage| coverage.of(piece)).unwrap_or_default() {
                parts = parts.iter().flat_map(|part| part.subtract(&hole)).collect();
                for first in hole.rows() {
                    is_kept[start + piece.region.offset(first)..][..hole.shape()[0]].fill(false);
                }
            }
            kept.push(parts);
        }
        Self { boxes: pieces.iter().map(|piece| piece.region).collect(), kept, values, is_kept }
    }

    /// The uncovered parts.
    pub fn kept_views(&self) -> Vec<View<'_, f64>> {
        let boxes = View::packed(&self.boxes, &self.values).into_iter().zip(&self.kept);
        boxes.flat_map(|(whole, parts)| parts.iter().map(move |&part| whole.part(part))).collect()
    }
}

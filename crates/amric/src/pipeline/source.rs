//! Where the values to compress come from.

use super::buffer::Buffer;
use crate::error::Result;
use amric_archive::format::Job;
use amric_backend::{DeviceView, Values};
use amric_core::{Hierarchy, IndexBox, Level, Piece, Precision, Range, View, with_real};

/// The values of a hierarchy: a file, or a simulation's memory.
pub trait Source: Sync {
    fn hierarchy(&self) -> &Hierarchy;

    /// The path of an extra mesh in its plotfile; empty for the plotfile's own.
    fn name(&self) -> &str {
        ""
    }

    /// The names of the original's fields that the hierarchy leaves out.
    fn omitted(&self) -> &[String] {
        &[]
    }

    /// The extremes that a file lists for a field on a level.
    fn listed_range(&self, _level: usize, _field: usize) -> Option<Range> {
        None
    }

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

/// The `values` of some pieces of a level, without their ghost cells.
pub fn valid_values<'a>(level: &Level, pieces: &[Piece], values: &Values<'a>) -> Values<'a> {
    fn cut<V>(views: &[V], cells: &[Option<IndexBox>], part: impl Fn(&V, IndexBox) -> V) -> Vec<V> {
        views.iter().zip(cells).filter_map(|(view, cells)| Some(part(view, (*cells)?))).collect()
    }
    let valid = |piece: &Piece| piece.region.intersect(&level.boxes[piece.box_index]);
    let cells: Vec<_> = pieces.iter().map(valid).collect();
    match values {
        Values::F32(views) => Values::F32(cut(views, &cells, View::part)),
        Values::F64(views) => Values::F64(cut(views, &cells, View::part)),
        &Values::Device(precision, ref views) => {
            let part = |view: &DeviceView, cells| view.part(cells, precision).unwrap_or(*view);
            Values::Device(precision, cut(views, &cells, part))
        }
    }
}

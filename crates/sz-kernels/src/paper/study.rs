//! Variants of the codecs for the study that repeats the paper's comparisons. No chunk holds their
//! bytes, and nothing here is stable.

use super::blocks::Block;
use super::interp::cluster::pack;
use super::predictor::Predictor;
use super::{Paper, SzInterp, SzLr};
use crate::contract::Tolerance;
use crate::simd::Isa;
use amric_core::wire::Reader;
use amric_core::{IndexBox, View};

pub use super::blocks::{tiles as unit_blocks, usable_unit};

/// A codec, with what a chunk's stream would fix left open.
#[derive(Clone, Copy, Debug)]
pub enum Variant {
    /// `sz-lr` as it is.
    Lr,
    /// `sz-lr` with small blocks of this side.
    LrWithSide(usize),
    /// `sz-interp` as it is.
    Interp,
    /// `sz-interp` with clusters filled row by row in the order of the boxes, as in the paper.
    InterpInBoxOrder,
}

/// Encodes `boxes` in blocks of any side `unit`, and decodes them. Gives the size in bytes and the
/// restored values box after box, or `None` if the codec declines the tolerance.
pub fn round_trip(
    variant: Variant,
    boxes: &[View<'_, f64>],
    tolerance: Tolerance,
    unit: usize,
) -> Option<(usize, Vec<f64>)> {
    let (mut lr, mut interp) = (SzLr::default(), SzInterp::default());
    match variant {
        Variant::LrWithSide(side) => lr.predictor.fixed_side = Some(side),
        Variant::InterpInBoxOrder => interp.predictor.order = row_by_row,
        Variant::Lr | Variant::Interp => {}
    }
    match variant {
        Variant::Lr | Variant::LrWithSide(_) => through(lr, boxes, tolerance, unit),
        Variant::Interp | Variant::InterpInBoxOrder => through(interp, boxes, tolerance, unit),
    }
}

/// The order in which blocks must be packed to lie in each cluster as they come, x fastest.
fn row_by_row(group: &[Block]) -> Vec<Block> {
    let mut ordered = Vec::new();
    for cluster in pack(group) {
        let mut places: Vec<usize> = cluster.blocks.iter().map(|&(_, place)| place).collect();
        places.sort_unstable();
        let nth = |place: usize| cluster.blocks[places.partition_point(|&p| p < place)].0;
        ordered.extend(cluster.blocks.iter().map(|&(_, place)| nth(place)));
    }
    ordered
}

fn through<P: Predictor>(
    mut codec: Paper<P>,
    boxes: &[View<'_, f64>],
    tolerance: Tolerance,
    unit: usize,
) -> Option<(usize, Vec<f64>)> {
    let mut bytes = Vec::new();
    codec.encode_units(Isa::default(), boxes, tolerance, unit, &mut bytes)?;
    let regions: Vec<IndexBox> = boxes.iter().map(|view| view.region).collect();
    let mut restored = vec![0.0; regions.iter().map(IndexBox::cells).sum()];
    codec
        .decode_units(
            Isa::default(),
            &mut Reader::new(&bytes),
            &regions,
            tolerance,
            unit,
            &mut restored,
        )
        .expect("a codec reads what it wrote");
    Some((bytes.len(), restored))
}

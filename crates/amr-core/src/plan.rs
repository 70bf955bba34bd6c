//! Cuts a level into chunks: runs of neighbouring boxes, from the boxes alone.

use crate::box_index::widest_axis;
use crate::{IndexBox, Level};
use std::array::from_fn;

/// The most values in a planned chunk.
pub const CHUNK_VALUES: usize = 1 << 20;

/// How much longer along x than along y and z a piece of a large box may be. Whole rows keep a
/// piece to a few long runs of the file, and to one mapping of the Chombo view.
const ROW_PREFERENCE: usize = 8;

/// Cuts through a large box fall on multiples of this, counted from its corner.
const CUT_ALIGNMENT: usize = 8;

/// A box, or a part of a large one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The box's place in its level.
    pub box_index: usize,
    /// The cells, which may include the box's ghost cells.
    pub region: IndexBox,
}

impl Piece {
    /// The whole of a box, ghost cells included.
    pub fn whole(level: &Level, box_index: usize) -> Self {
        Self { box_index, region: level.stored_box(box_index) }
    }
}

/// The chunks of some boxes of a level. Each lists its pieces in the order of their boxes.
pub fn plan_chunks(level: &Level, boxes: impl IntoIterator<Item = usize>) -> Vec<Vec<Piece>> {
    let mut pieces = Vec::new();
    for box_index in boxes {
        split(Piece::whole(level, box_index), &mut pieces);
    }
    let mut chunks = Vec::new();
    if !pieces.is_empty() {
        pieces.sort_unstable_by_key(file_order);
        gather(pieces, &mut chunks);
    }
    chunks
}

fn split(Piece { box_index, region }: Piece, out: &mut Vec<Piece>) {
    let shape = region.shape();
    let mut side = shape;
    while side.iter().product::<usize>() > CHUNK_VALUES {
        let length = |a: usize| if a == 0 { side[a] } else { side[a] * ROW_PREFERENCE };
        let axis = (0..3).max_by_key(|&a| length(a)).unwrap_or(0);
        side[axis] = side[axis].div_ceil(2).next_multiple_of(CUT_ALIGNMENT);
    }
    let starts = |a: usize| (region.lo[a]..=region.hi[a]).step_by(side[a]);
    for z in starts(2) {
        for y in starts(1) {
            for x in starts(0) {
                let part = IndexBox::with_shape([x, y, z], side);
                let hi = from_fn(|a| part.hi[a].min(region.hi[a]));
                out.push(Piece { box_index, region: IndexBox { hi, ..part } });
            }
        }
    }
}

fn file_order(piece: &Piece) -> (usize, [i64; 3]) {
    let [x, y, z] = piece.region.lo;
    (piece.box_index, [z, y, x])
}

/// Halves the pieces across their widest axis until each share fits in a chunk. They are in file
/// order, and each share stays so.
fn gather(pieces: Vec<Piece>, chunks: &mut Vec<Vec<Piece>>) {
    let total: usize = pieces.iter().map(|p| p.region.cells()).sum();
    if total <= CHUNK_VALUES {
        return chunks.push(pieces);
    }
    let axis = widest_axis(pieces.iter().map(|p| &p.region));
    let key = |(place, p): (usize, &Piece)| (p.region.lo[axis] + p.region.hi[axis], place);
    let mut keys: Vec<_> = pieces.iter().enumerate().map(key).collect();
    keys.sort_by_key(|&(centre, _)| centre);
    // A cut between two layers of boxes leaves flat faces, and is worth some imbalance.
    let mut below = 0;
    let cost = |cut: &usize| {
        below += pieces[keys[cut - 1].1].region.cells();
        let imbalance = below.abs_diff(total - below);
        let flat = keys[cut - 1].0 != keys[*cut].0;
        if flat { imbalance } else { imbalance + total / 2 }
    };
    let cut = (1..pieces.len()).min_by_key(cost).unwrap_or(1);
    let mut halves = [cut, pieces.len() - cut].map(Vec::with_capacity);
    for (place, piece) in pieces.into_iter().enumerate() {
        halves[usize::from(key((place, &piece)) >= keys[cut])].push(piece);
    }
    drop(keys);
    halves.into_iter().for_each(|half| gather(half, chunks));
}

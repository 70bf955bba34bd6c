//! The device memory and the tables that both directions of `fast` need.

use super::records::{ALPHABET, LAYERS, LENGTH_BITS, PIECE, TALLIES, UNUSED_SYMBOL};
use crate::kernels::declare::Ptr;
use crate::kernels::records::TILE;
use crate::pipeline::arena::room;
use crate::pipeline::batch::Batch;
use amric_kernels::entropy::huffman::Code;

/// The most symbols in a layer over `cells` cells, in whole pieces, which kernels load and store.
fn layer_room(cells: usize, layer: usize) -> usize {
    cells.div_ceil(1 << (3 * layer)).next_multiple_of(PIECE)
}

/// Scratch memory for one chunk.
pub(super) struct Workspace {
    pub(super) tallies: Ptr<u32>,
    pub(super) symbols: [Ptr<u8>; LAYERS],
}

impl Workspace {
    pub(super) fn size(cells: usize) -> usize {
        let symbols: usize = (0..LAYERS).map(|layer| layer_room(cells, layer)).sum();
        room::<u32>(cells.div_ceil(TILE) * TALLIES) + symbols
    }

    pub(super) fn take(batch: &mut Batch<'_>, cells: usize) -> Self {
        Self {
            tallies: batch.scratch(cells.div_ceil(TILE) * TALLIES),
            symbols: std::array::from_fn(|layer| batch.scratch(layer_room(cells, layer))),
        }
    }
}

/// The mirrored memory for the words and the pieces' offsets of all of a chunk's streams.
pub(super) fn stream_tables_size(cells: usize) -> usize {
    let tables = |layer| room::<u32>(ALPHABET) + room::<u32>(layer_room(cells, layer) / PIECE + 1);
    (0..LAYERS).map(tables).sum()
}

/// A code as the kernels read it.
pub(super) fn word_table(code: &Code) -> [u32; ALPHABET] {
    let mut table = [UNUSED_SYMBOL as u32; ALPHABET];
    for word in code.words() {
        table[usize::from(word.symbol)] =
            u32::from(word.bits) << LENGTH_BITS | u32::from(word.length);
    }
    table
}

//! The host's half of the `fast` codec on a device: what each batch launches, and in which order.
//!
//! Every decision that shapes a chunk's bytes is made by `amric_kernels::parts`, as on the CPU.

pub(crate) mod boxes;
pub(crate) mod decode;
pub(crate) mod encode;
pub(crate) mod gather;
mod pack;
mod predict;
pub(crate) mod survey;

use crate::kernels::{ALPHABET, Cells, LAYERS, LENGTH_BITS, PIECE, TALLIES, TILE, UNUSED_SYMBOL};
use crate::kernels::{Ptr, WARPS};
use crate::pipeline::{Batch, room};
use amric_kernels::huffman::Code;

impl Cells {
    fn tiles(&self) -> usize {
        (self.count as usize).div_ceil(TILE)
    }

    /// The thread blocks that give each tile a warp.
    fn blocks(&self) -> usize {
        self.tiles().div_ceil(WARPS)
    }
}

/// The most symbols in a layer over `cells` cells, in whole pieces, which kernels load and store.
fn layer_room(cells: usize, layer: usize) -> usize {
    cells.div_ceil(1 << (3 * layer)).next_multiple_of(PIECE)
}

/// The device memory that both directions need for one chunk.
struct Workspace {
    integers: Ptr<u32>,
    tallies: Ptr<u32>,
    symbols: [Ptr<u8>; LAYERS],
    tiles: usize,
}

impl Workspace {
    fn size(cells: usize) -> usize {
        let tiles = cells.div_ceil(TILE);
        let symbols: usize = (0..LAYERS).map(|layer| layer_room(cells, layer)).sum();
        room::<u32>(tiles * TILE) + room::<u32>(tiles * TALLIES) + symbols
    }

    fn take(batch: &mut Batch<'_>, cells: usize) -> Self {
        let tiles = cells.div_ceil(TILE);
        Self {
            integers: batch.scratch(tiles * TILE),
            tallies: batch.scratch(tiles * TALLIES),
            symbols: std::array::from_fn(|layer| batch.scratch(layer_room(cells, layer))),
            tiles,
        }
    }
}

/// The mirrored memory for the words and the pieces' offsets of all of a chunk's streams.
fn stream_tables_size(cells: usize) -> usize {
    let tables = |layer| room::<u32>(ALPHABET) + room::<u32>(layer_room(cells, layer) / PIECE + 1);
    (0..LAYERS).map(tables).sum()
}

/// A code as the kernels read it.
fn word_table(code: &Code) -> [u32; ALPHABET] {
    let mut table = [UNUSED_SYMBOL as u32; ALPHABET];
    for word in code.words() {
        table[usize::from(word.symbol)] =
            u32::from(word.bits) << LENGTH_BITS | u32::from(word.length);
    }
    table
}

//! What both directions put on the device for a chunk: its grid, room for its blocks, and its pieces.

use super::records::{BAND, Block, Ends, GROUP, Group, MAX_BANDS, Multilevel, Piece, Placed};
use crate::kernels::declare::Ptr;
use crate::kernels::records::{Cells, WARPS};
use crate::pipeline::arena::room;
use crate::pipeline::batch::Batch;
use crate::pipeline::schedule::Room;
use amric_kernels::mgard::{self, Classes, Grid, Head, NO_BLOCK};
use bytemuck::Zeroable;
use std::ops::Range;

impl Multilevel {
    /// The thread blocks that give each of the grid's blocks a warp.
    pub(super) fn warps_for_blocks(&self) -> usize {
        (self.block_count as usize).div_ceil(WARPS)
    }
}

/// The cells of all the grid's blocks.
pub(super) fn grid_cells(grid: &Grid) -> usize {
    grid.blocks.len() * grid.shape().cells()
}

/// The room that [`describe`] takes, and that a chunk's steps, classes and groups take, for a grid
/// with `coded_blocks` blocks of codes in so many `pieces`.
pub(super) fn cost(grid: &Grid, coded_blocks: usize, pieces: usize) -> Room {
    let (placement, blocks) = (&grid.placement, grid.blocks.len());
    let tables = room::<Placed>(placement.boxes.len())
        + room::<u32>(placement.slots.len())
        + room::<Block>(blocks)
        + room::<f32>(blocks * MAX_BANDS)
        + room::<Classes>(coded_blocks);
    // Each band of each piece may end in a group that is not full.
    let groups = room::<Group>(coded_blocks * MAX_BANDS / GROUP + pieces * MAX_BANDS);
    let per_piece = room::<Piece>(1) + room::<Ends>(1) + room::<u32>(BAND) + 2 * room::<u32>(1);
    let codes = room::<i32>(coded_blocks * grid.shape().cells());
    Room {
        mirrored: tables + groups + pieces * per_piece,
        scratch: codes + room::<f32>(grid_cells(grid)),
    }
}

/// The task of the `number`th chunk of a batch, but for its steps, its classes, and what only one
/// direction needs.
pub(super) fn describe(
    batch: &mut Batch<'_>,
    head: &Head,
    cells: Cells,
    number: usize,
) -> Multilevel {
    let Head { grid, lattice, tolerance, .. } = head;
    let shape = grid.shape();
    let placed = |placed: &mgard::Placed| Placed {
        start: std::array::from_fn(|axis| (placed.start[axis] % (1 << shape.bits[axis])) as u32),
        blocks_x: placed.blocks[0] as u32,
        blocks_y: placed.blocks[1] as u32,
        first_slot: placed.first_slot as u32,
    };
    let block = |(i, block): (usize, &mgard::Block)| Block {
        cells: block.cells,
        coded: grid.coded(i),
        parent: block.parent,
        corner: block.corner,
    };
    let [low_point, high_point] = lattice.ends();
    Multilevel {
        cells,
        placed: batch.table(&grid.placement.boxes.iter().map(placed).collect::<Vec<_>>()),
        slots: batch.table(&grid.placement.slots),
        blocks: batch.table(&grid.blocks.iter().enumerate().map(block).collect::<Vec<_>>()),
        codes: batch.scratch(head.classes.len() * shape.cells()),
        recomposed: batch.scratch(grid_cells(grid)),
        origin: lattice.origin,
        unit: lattice.unit,
        per_unit: lattice.per_unit,
        min: tolerance.range.min,
        max: tolerance.range.max,
        error_scale: mgard::error_scale(tolerance.bound),
        low_point,
        high_point,
        correction_step: if head.is_corrected() { mgard::correction_step(lattice) } else { 0.0 },
        bits: shape.bits,
        dims: shape.dims as u32,
        block_count: grid.blocks.len() as u32,
        finest_count: grid.finest().len() as u32,
        number: number as u64,
        ..Multilevel::zeroed()
    }
}

/// The groups of the piece of these blocks.
pub(super) fn groups(head: &Head, blocks: Range<usize>) -> Vec<Group> {
    let mut groups = Vec::new();
    for band in 0..head.grid.shape().tiles() {
        let live = mgard::live_blocks(&head.classes, blocks.clone(), band);
        groups.extend(live.chunks(GROUP).map(|group| Group {
            blocks: std::array::from_fn(|lane| {
                group.get(lane).map_or(NO_BLOCK, |&block| block as u32)
            }),
            band: band as u32,
        }));
    }
    groups
}

/// The task of a piece of a chunk, but for its words, its escapes and its fault.
pub(super) fn piece(
    batch: &mut Batch<'_>,
    head: &Head,
    chunk: &Multilevel,
    groups: &[Group],
    ends: Ptr<Ends>,
) -> Piece {
    Piece {
        blocks: chunk.blocks,
        classes: chunk.classes,
        codes: chunk.codes,
        groups: batch.table(groups),
        visits: batch.table(&mgard::visits(head.grid.shape()).map(u32::from_le_bytes)),
        ends,
        group_count: groups.len() as u32,
        block_count: chunk.block_count,
        dims: chunk.dims.into(),
        ..Piece::zeroed()
    }
}

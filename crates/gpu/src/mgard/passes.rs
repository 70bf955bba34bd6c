//! The launches of the transform: one for each level and axis, over all chunks that have them.

use super::program::{DECOMPOSE, RECOMPOSE};
use super::records::{Multilevel, Pass};
use super::workspace::grid_cells;
use crate::kernels::records::THREADS;
use crate::pipeline::arena::room;
use crate::pipeline::batch::{Batch, Tasks};
use crate::pipeline::schedule::Room;
use amric_kernels::mgard::Grid;

/// The room that a grid's passes take, if they are launched so many `times`.
pub(super) fn cost(grid: &Grid, times: usize) -> Room {
    let pencils = grid.levels.iter().flat_map(|level| &level.pencils);
    let tasks = 2 * room::<Pass>(1) + times * room::<u32>(1);
    let tables =
        pencils.map(|of| room::<u32>(of.blocks.len()) + room::<u32>(of.starts.len()) + tasks);
    Room { mirrored: tables.sum(), scratch: room::<f32>(grid_cells(grid)) }
}

/// The passes of a batch, in the order in which they decompose.
pub(super) struct Passes(Vec<Tasks<Pass>>);

impl Passes {
    /// The passes over the `recomposed` values of these chunks.
    pub(super) fn new(batch: &mut Batch<'_>, chunks: &[(&Grid, &Multilevel)]) -> Self {
        let levels = chunks.iter().map(|(grid, _)| grid.levels.len()).max().unwrap_or(0);
        let mut launches = vec![Vec::new(); 3 * levels];
        for (grid, chunk) in chunks {
            let spare = batch.scratch(grid_cells(grid));
            for (number, level) in grid.levels.iter().enumerate() {
                for (axis, pencils) in level.pencils.iter().enumerate() {
                    launches[3 * number + 2 - axis].push(Pass {
                        values: chunk.recomposed,
                        spare,
                        blocks: chunk.blocks,
                        pencils: batch.table(&pencils.blocks),
                        starts: batch.table(&pencils.starts),
                        pencil_count: pencils.starts.len() as u32 - 1,
                        dims: chunk.dims,
                        axis: axis as u32,
                        number: chunk.number as u32,
                    });
                }
            }
        }
        Self(launches.into_iter().map(|passes| batch.tasks(passes)).collect())
    }

    /// Queues the decomposition of the chunks' `coefficients`. A chunk's number is its place there.
    pub(super) fn decompose(&self, batch: &mut Batch<'_>, chunks: &[Multilevel]) {
        for passes in &self.0 {
            let moved =
                |pass: &Pass| Pass { values: chunks[pass.number as usize].coefficients, ..*pass };
            let mut tasks = batch.tasks(passes.items().iter().map(moved).collect());
            batch.launch(DECOMPOSE, &mut tasks, Pass::thread_blocks);
        }
    }

    /// Queues the recomposition of the chunks whose numbers are `wanted`.
    pub(super) fn recompose(&mut self, batch: &mut Batch<'_>, wanted: impl Fn(usize) -> bool) {
        let blocks =
            |pass: &Pass| if wanted(pass.number as usize) { pass.thread_blocks() } else { 0 };
        self.0.iter_mut().rev().for_each(|passes| batch.launch(RECOMPOSE, passes, blocks));
    }
}

impl Pass {
    /// The thread blocks that give each line a thread.
    fn thread_blocks(&self) -> usize {
        let lines_per_pencil = [1, 16, 64][self.dims as usize - 1];
        (self.pencil_count as usize * lines_per_pencil).div_ceil(THREADS)
    }
}

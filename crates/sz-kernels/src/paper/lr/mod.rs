//! The predictor of `sz-lr`: Lorenzo or a fitted plane, chosen for each small block (section 3.2 of
//! the paper).
//!
//! Lorenzo prediction waits for the cell before, but each unit block is predicted on its own. So
//! four unit blocks of one shape go through it side by side, one in each lane.

mod choices;
mod decode;
mod encode;
mod grid;
mod plane;

use super::blocks::{Block, groups};
use super::quantizer::{Codes, LANES};
use super::residuals::{Residuals, Supply};
use super::transfer::{Lanes, Load, Store};
use super::{Job, Predictor};
use crate::vector::dispatch;
use amric_core::wire::{Malformed, Reader};
use choices::Choices;
use grid::Grid;

/// The side of the small blocks in a unit block: equation 1 of the paper. SZ's own 6 gives way to
/// 4 where it would leave slivers of one or two cells.
pub fn small_side(unit: usize) -> usize {
    if unit < 64 && unit % 6 <= 2 { 4 } else { 6 }
}

/// The predictor and its buffers.
#[derive(Default)]
pub struct LorenzoRegression {
    /// The side of the small blocks, if the study overrides [`small_side`].
    pub(super) fixed_side: Option<usize>,
    grid: Grid,
    choices: Choices,
    /// The values of the small block in hand, x fastest.
    values: Vec<Lanes>,
    /// Their codes.
    codes: Vec<Codes>,
}

/// Deals blocks of one shape into batches of at most four. Each lane gets a run of consecutive
/// blocks, so that its planes change little from one batch to the next.
fn batches(group: &[Block]) -> impl Iterator<Item = Vec<Block>> {
    let count = group.len().div_ceil(LANES);
    (0..count).map(move |first| group[first..].iter().step_by(count).copied().collect())
}

impl Predictor for LorenzoRegression {
    fn encode(&mut self, job: &Job<'_>, from: &dyn Load, to: &mut Residuals, out: &mut Vec<u8>) {
        let side = self.fixed_side.unwrap_or(small_side(job.unit));
        self.choices.clear();
        for group in groups(job.blocks) {
            self.grid.reset(group[0].region.shape(), job.quantizer.base);
            let smalls = self.grid.small_blocks(side);
            for batch in batches(group) {
                let lanes = batch.len();
                let (buffer, strides) = self.grid.inside();
                from.load_lanes(&batch, buffer, strides);
                dispatch!(job.level, simd => self.encode_batch(simd, &job.quantizer, &smalls, lanes, to));
            }
        }
        self.choices.write(out);
    }

    fn decode(
        &mut self,
        job: &Job<'_>,
        input: &mut Reader<'_>,
        from: &mut Supply<'_>,
        to: &mut dyn Store,
    ) -> Result<(), Malformed> {
        let side = self.fixed_side.unwrap_or(small_side(job.unit));
        let smalls = |block: &Block| block.region.shape().map(|n| n.div_ceil(side));
        let count = job.blocks.iter().map(|block| smalls(block).iter().product::<usize>()).sum();
        self.choices.read(input, count)?;
        for group in groups(job.blocks) {
            self.grid.reset(group[0].region.shape(), job.quantizer.base);
            let smalls = self.grid.small_blocks(side);
            for batch in batches(group) {
                let lanes = batch.len();
                dispatch!(job.level, simd => self.decode_batch(simd, &job.quantizer, &smalls, lanes, from))?;
                from.place_specials(self.grid.cells.as_flattened_mut());
                let (buffer, strides) = self.grid.inside();
                to.store_lanes(&batch, buffer, strides);
            }
        }
        self.choices.finish()
    }
}

//! The predictor of `sz-lr`: Lorenzo or a fitted plane, chosen for each small block (section 3.2 of
//! the paper).
//!
//! Lorenzo prediction waits for the cell before, but each unit block is predicted on its own. So
//! four unit blocks of one shape go through it side by side, one in each lane.

mod batch;
mod choices;
mod decode;
mod encode;
mod grid;
mod plane;

use super::blocks::{Block, groups};
use super::predictor::{Predictor, UnitBlocks};
use super::quantizer::LANES;
use super::residuals::{Residuals, Supply};
use super::transfer::{Load, Store};
use crate::simd::dispatch;
use amric_core::wire::{Malformed, Reader};
use batch::Batch;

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
    batch: Batch,
}

/// Deals blocks of one shape into batches of at most four. Each lane gets a run of consecutive
/// blocks, so that its planes change little from one batch to the next.
fn batches(group: &[Block]) -> impl Iterator<Item = Vec<Block>> {
    let count = group.len().div_ceil(LANES);
    (0..count).map(move |first| group[first..].iter().step_by(count).copied().collect())
}

impl Predictor for LorenzoRegression {
    fn encode(
        &mut self,
        units: &UnitBlocks<'_>,
        from: &dyn Load,
        to: &mut Residuals,
        out: &mut Vec<u8>,
    ) {
        let side = self.fixed_side.unwrap_or(small_side(units.unit));
        self.batch.choices.clear();
        for group in groups(units.blocks) {
            self.batch.grid.reset(group[0].region.shape(), units.quantizer.base);
            let smalls = self.batch.grid.small_blocks(side);
            for blocks in batches(group) {
                let lanes = blocks.len();
                let (buffer, strides) = self.batch.grid.inside();
                from.load_lanes(&blocks, buffer, strides);
                dispatch!(units.isa, portable simd => self.batch.encode(simd, &units.quantizer, &smalls, lanes, to));
            }
        }
        self.batch.choices.write(out);
    }

    fn decode(
        &mut self,
        units: &UnitBlocks<'_>,
        input: &mut Reader<'_>,
        from: &mut Supply<'_>,
        to: &mut dyn Store,
    ) -> Result<(), Malformed> {
        let side = self.fixed_side.unwrap_or(small_side(units.unit));
        let smalls = |block: &Block| block.region.shape().map(|n| n.div_ceil(side));
        let count = units.blocks.iter().map(|block| smalls(block).iter().product::<usize>()).sum();
        self.batch.choices.read(input, count)?;
        for group in groups(units.blocks) {
            self.batch.grid.reset(group[0].region.shape(), units.quantizer.base);
            let smalls = self.batch.grid.small_blocks(side);
            for blocks in batches(group) {
                let lanes = blocks.len();
                dispatch!(units.isa, portable simd => self.batch.decode(simd, &units.quantizer, &smalls, lanes, from))?;
                from.place_specials(self.batch.grid.cells.as_flattened_mut());
                let (buffer, strides) = self.batch.grid.inside();
                to.store_lanes(&blocks, buffer, strides);
            }
        }
        self.batch.choices.finish()
    }
}

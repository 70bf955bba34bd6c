//! The step in which the paper's two codecs differ.

use super::blocks::Block;
use super::quantizer::Quantizer;
use super::residuals::{Residuals, Supply};
use super::transfer::{Load, Store};
use crate::simd::Isa;
use amric_core::wire::{Malformed, Reader};

/// What a predictor is given in both directions.
pub struct UnitBlocks<'a> {
    /// The unit blocks, with those of one shape together.
    pub blocks: &'a [Block],
    /// The side of a whole unit block.
    pub unit: usize,
    pub quantizer: Quantizer,
    pub isa: Isa,
}

/// Predicts each cell from restored ones. It works in `f64`, so it is compiled once.
pub trait Predictor {
    /// Adds every cell to `residuals`, and appends its own choices to `out`.
    fn encode(
        &mut self,
        units: &UnitBlocks<'_>,
        from: &dyn Load,
        to: &mut Residuals,
        out: &mut Vec<u8>,
    );

    /// Takes its choices from `input`, and restores every cell.
    fn decode(
        &mut self,
        units: &UnitBlocks<'_>,
        input: &mut Reader<'_>,
        from: &mut Supply<'_>,
        to: &mut dyn Store,
    ) -> Result<(), Malformed>;
}

//! What both directions keep of the four unit blocks in hand.

use super::choices::Choices;
use super::grid::PaddedBlocks;
use crate::paper::quantizer::Codes;
use crate::paper::transfer::Lanes;

/// Up to four unit blocks of one shape, one in each lane.
#[derive(Default)]
pub struct Batch {
    pub grid: PaddedBlocks,
    /// Those of the whole chunk.
    pub choices: Choices,
    /// The values of the small block in hand, x fastest.
    pub values: Vec<Lanes>,
    /// Their codes.
    pub codes: Vec<Codes>,
}

//! How a box is cut into ZFP's blocks, and how many bits they take.

use amric_core::{IndexBox, Precision};

/// The cells along each side of a block.
pub const SIDE: usize = 4;
/// The most bits for each value.
pub const MAX_RATE: f64 = 64.0;

/// A box as ZFP sees it. Axes of one cell are left out, since blocks would be mostly padding there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    /// The number of axes that are left, and at least 1.
    pub dimensions: usize,
    /// Which of x, y and z those axes are, and then the others.
    pub axes: [usize; 3],
    /// The cells along each of `axes`.
    pub sides: [usize; 3],
    /// The size of every block.
    pub bits: usize,
}

impl Blocks {
    /// The blocks of a box at this rate.
    pub fn new(region: &IndexBox, rate: f64, precision: Precision) -> Self {
        let shape = region.shape();
        let mut axes = [0, 1, 2];
        axes.sort_by_key(|&axis| shape[axis] == 1);
        let dimensions = shape.iter().filter(|&&side| side > 1).count().max(1);
        // A block has room at least for its flag and its exponent.
        let least = match precision {
            Precision::F32 => 1 + 8,
            Precision::F64 => 1 + 11,
        };
        let bits = (SIDE.pow(dimensions as u32) as f64 * rate + 0.5) as usize;
        Self { dimensions, axes, sides: axes.map(|axis| shape[axis]), bits: bits.max(least) }
    }

    /// The number of blocks.
    pub fn count(&self) -> usize {
        self.sides.iter().map(|side| side.div_ceil(SIDE)).product()
    }

    /// The 64-bit words that the blocks fill.
    pub fn words(&self) -> usize {
        (self.count() * self.bits).div_ceil(64)
    }
}

/// The 64-bit words of all these boxes. Gives nothing for a rate that is out of range, or if they
/// would be larger than the values themselves.
pub fn total_words(boxes: &[IndexBox], rate: f64, precision: Precision) -> Option<usize> {
    if !(rate > 0.0 && rate <= MAX_RATE) {
        return None;
    }
    let words: usize =
        boxes.iter().map(|region| Blocks::new(region, rate, precision).words()).sum();
    let cells: usize = boxes.iter().map(IndexBox::cells).sum();
    (words * size_of::<u64>() <= cells * precision.bytes()).then_some(words)
}

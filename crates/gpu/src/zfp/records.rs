//! The constants and records that the host shares with the kernels of `zfp`.

use crate::kernels::declare::{Array, Ptr, constants, records};
use crate::kernels::records::{Cells, ExactRun, Survey};
use amric_kernels::zfp;

constants! {
    const SIDE = zfp::SIDE;
}

records! {
    /// A box as ZFP sees it, without its axes of one cell.
    struct Blocks {
        /// The box's first word among those of the chunk.
        first_word: u64,
        /// The number of its first block in the chunk.
        first: u32,
        bits: u32,
        dimensions: u32,
        axes: Array<u32, 3>,
        sides: Array<u32, 3>,
        padding: u32,
    }

    /// What the encoder finds out about a chunk.
    struct Findings {
        survey: Survey,
        /// Raised by a block that has a NaN or an infinity, or is tiny.
        exceptions: u32,
        padding: u32,
    }

    /// A chunk on its way to or from its blocks.
    struct Coding {
        cells: Cells,
        /// One for each box.
        blocks: Ptr<Blocks>,
        block_count: u32,
        run_count: u32,
        words: Ptr<u64>,
        /// For the encoder.
        findings: Ptr<Findings>,
        /// The rest is for the decoder.
        low: f64,
        high: f64,
        runs: Ptr<ExactRun>,
        fault: Ptr<u32>,
    }
}

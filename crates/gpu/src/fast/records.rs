//! The constants and records that the host shares with the kernels of `fast`.

use crate::kernels::declare::{Array, Ptr, constants, records};
use crate::kernels::records::{Cells, ExactRun, Survey};
use amric_kernels::entropy::huffman::Symbol;
use amric_kernels::parts;

constants! {
    const MAX_SITES = parts::MAX_SITES;
    /// No origin is further than two to this power from 0.
    const ORIGIN_BITS = parts::MAX_ORIGIN.ilog2() as usize;
    const UNITS_PER_STEP = parts::UNITS_PER_STEP as usize;
    /// The code of a residual that is listed apart.
    const WIDE = parts::WIDE as usize;
    /// Layers of a sparse stream.
    const LAYERS = parts::LAYERS;
    /// Tiles that each warp of `compact` takes, so that fewer histograms are merged.
    const COMPACT_PASSES = 4;

    const ALPHABET = u8::ALPHABET;
    const PIECE = u8::PIECE;
    const LONGEST_WORD = u8::MAX_LENGTH as usize;
    /// The bits below a word that hold its length.
    const LENGTH_BITS = 4;
    const UNUSED_SYMBOL = u32::MAX as usize;

    /// Tallies have a number for each tile. The first three count the symbols of layers 0 to 2.
    const WIDE_CELLS = 3;
    const RUN_STARTS = 4;
    const RUN_ENDS = 5;
    const TALLIES = 6;
    /// The decoder has no runs to count, and keeps each tile's sum of residuals in their place.
    const TILE_SUMS = RUN_STARTS;

    /// The cells along x that one warp of `restore` takes, and the rows that it takes at a time.
    const STRIP = 8;
    const BAND = 32;
}

records! {
    /// A sampled cell: its box, and its place there.
    struct Site {
        index: u32,
        at: Array<u32, 3>,
    }

    /// What the device finds out about a chunk before its bits are packed.
    struct Report {
        survey: Survey,
        /// The lattice that was chosen.
        origin: f64,
        axes: u64,
        /// The sums of [`parts::Bias`].
        all: u64,
        own: u64,
        zeros: u64,
        totals: Array<u32, TALLIES>,
        histograms: Array<Array<u32, ALPHABET>, LAYERS>,
    }

    /// A chunk on its way from values to symbols.
    struct Forward {
        cells: Cells,
        /// The cells whose errors are summed, if any.
        kept: Cells,
        sites: Ptr<Site>,
        site_count: u64,
        inverse: f64,
        step: f64,
        bound: f64,
        codes: Ptr<u8>,
        tallies: Ptr<u32>,
        symbols: Array<Ptr<u8>, LAYERS>,
        report: Ptr<Report>,
        wide: Ptr<u32>,
        runs: Ptr<ExactRun>,
    }

    /// The symbols of one layer, and their pieces.
    struct HuffmanStream {
        symbols: Ptr<u8>,
        words: Ptr<u32>,
        /// Where each piece starts in `bytes`, and where the last one ends.
        offsets: Ptr<u32>,
        bytes: Ptr<u8>,
        fault: Ptr<u32>,
        count: u32,
        padding: u32,
    }

    /// A chunk on its way from symbols to values.
    struct Inverse {
        cells: Cells,
        values: Ptr<u8>,
        step: f64,
        origin: f64,
        low: f64,
        high: f64,
        axes: u32,
        strips: u32,
        /// The number of each box's first strip.
        first_strips: Ptr<u32>,
        symbols: Array<Ptr<u8>, LAYERS>,
        counts: Array<u32, LAYERS>,
        wide: Ptr<u32>,
        runs: Ptr<ExactRun>,
        wide_count: u32,
        run_count: u32,
        tallies: Ptr<u32>,
        residuals: Ptr<u32>,
        carries: Ptr<u32>,
        /// Set by `locate` if the layers do not fit each other.
        disagree: Ptr<u32>,
        fault: Ptr<u32>,
    }
}

impl HuffmanStream {
    pub(super) fn pieces(&self) -> usize {
        (self.count as usize).div_ceil(PIECE)
    }
}

//! The constants and records that the host and the kernels share.

use super::declare::{Array, Ptr, constants, records};
use amric_kernels::huffman::Symbol;
use amric_kernels::parts;

constants! {
    const WARP = 32;
    /// Threads in every block.
    const THREADS = 256;
    const WARPS = THREADS / WARP;
    /// Cells that one warp works on.
    const TILE = 512;
    /// Tiles that each warp of `compact` takes, so that fewer histograms are merged.
    const COMPACT_PASSES = 4;
    /// Layers of a sparse stream.
    const LAYERS = parts::LAYERS;
    /// The code of a residual that is listed apart.
    const WIDE = parts::WIDE as usize;
    const UNITS_PER_STEP = parts::UNITS_PER_STEP as usize;
    /// A sampled cell and its neighbours behind it.
    const CORNERS = 8;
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
}

records! {
    /// The argument of every kernel but `fetch`.
    struct Launch {
        tasks: Ptr<u8>,
        first_blocks: Ptr<u32>,
        count: u64,
    }

    /// A copy from pinned memory, in units of 16 bytes.
    struct Fetch {
        from: Ptr<u8>,
        to: Ptr<u8>,
        vectors: u64,
    }

    struct Row {
        items: Ptr<u32>,
        total: Ptr<u32>,
        count: u64,
    }

    /// A box. Its cells, and its lines along y and z, are numbered through the chunk.
    struct Box {
        values: Ptr<u8>,
        row_stride: u64,
        plane_stride: u64,
        first: u32,
        end: u32,
        nx: u32,
        ny: u32,
        reciprocal_nx: u32,
        reciprocal_ny: u32,
        nz: u32,
        first_y_line: u32,
        first_z_line: u32,
        padding: u32,
    }

    /// The cells of a chunk, box after box.
    struct Cells {
        boxes: Ptr<Box>,
        box_count: u32,
        count: u32,
        is_double: u64,
    }

    /// What a pass over the values finds. The ends of the range are keys that start at 0.
    struct Survey {
        negated_least: u64,
        greatest: u64,
        /// The bits of the first value, and whether any other has different ones.
        first: u64,
        varied: u32,
        /// Whether any finite value is not whole.
        fractional: u32,
    }

    /// A sampled cell: its box, and its place there.
    struct Site {
        index: u32,
        at: Array<u32, 3>,
    }

    struct Reading {
        cells: Cells,
        survey: Ptr<Survey>,
        sites: Ptr<Site>,
        sample: Ptr<f64>,
        site_count: u64,
    }

    struct Gathering {
        cells: Cells,
        into: Ptr<u8>,
    }

    /// Cells from `first` to before `end` that hold the same exact value.
    struct Run {
        first: u32,
        end: u32,
        bits: u64,
    }

    /// What the host needs to build a chunk's tables.
    struct Report {
        all: u64,
        own: u64,
        zeros: u64,
        totals: Array<u32, TALLIES>,
        histograms: Array<Array<u32, ALPHABET>, LAYERS>,
    }

    struct Encoding {
        cells: Cells,
        /// The cells whose errors are summed, if any.
        kept: Cells,
        inverse: f64,
        step: f64,
        bound: f64,
        origin: f64,
        low: f64,
        high: f64,
        axes: u64,
        integers: Ptr<u32>,
        codes: Ptr<u8>,
        tallies: Ptr<u32>,
        symbols: Array<Ptr<u8>, LAYERS>,
        report: Ptr<Report>,
        wide: Ptr<u32>,
        runs: Ptr<Run>,
    }

    /// A Huffman stream of bytes.
    struct Stream {
        symbols: Ptr<u8>,
        words: Ptr<u32>,
        /// Where each piece starts in `bytes`, and where the last one ends.
        offsets: Ptr<u32>,
        bytes: Ptr<u8>,
        fault: Ptr<u32>,
        count: u32,
        padding: u32,
    }

    /// Either is raised if a chunk is malformed. Kernels read `counts`, and only write `symbols`.
    struct Faults {
        symbols: u32,
        counts: u32,
    }

    struct Decoding {
        cells: Cells,
        values: Ptr<u8>,
        step: f64,
        origin: f64,
        low: f64,
        high: f64,
        axes: u64,
        symbols: Array<Ptr<u8>, LAYERS>,
        counts: Array<u32, LAYERS>,
        wide: Ptr<u32>,
        runs: Ptr<Run>,
        wide_count: u32,
        run_count: u32,
        y_lines: u32,
        z_lines: u32,
        tallies: Ptr<u32>,
        residuals: Ptr<u32>,
        integers: Ptr<u32>,
        faults: Ptr<Faults>,
    }
}

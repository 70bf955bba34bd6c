//! The constants and records that the host shares with the kernels of `mgard`.

use crate::kernels::declare::{Array, Ptr, constants, records};
use crate::kernels::records::{Cells, ExactRun};
use amric_kernels::entropy::rans::{self, state, tables};
use amric_kernels::{mgard, simd};

constants! {
    /// The cells of one of the format's tiles. `TILE` is a warp's share of a chunk's cells.
    const BAND = mgard::TILE;
    const MAX_BANDS = mgard::MAX_TILES;
    const NO_BLOCK = mgard::NO_BLOCK as usize;
    const MAX_ACTIVITY = mgard::MAX_ACTIVITY as usize;
    /// The tiles of a group, and the states of a set.
    const GROUP = simd::LANES;
    const STATES = 2 * GROUP;

    const MAX_TOKEN = rans::MAX_TOKEN as usize;
    const LOWEST = state::LOWEST as usize;
    const STATE_BITS = state::STATE_BITS as usize;
    const WORD_BITS = state::WORD_BITS as usize;
    const PROBABILITY_BITS = tables::PROBABILITY_BITS as usize;
    const TOKEN_BITS = tables::TOKEN_BITS as usize;
    const FIELD_BITS = tables::FIELD_BITS as usize;
    const REACH = tables::REACH as usize;
}

/// The CUDA source of the constants that are not `u32`.
pub(super) fn other_constants() -> String {
    let floats = [
        ("BEND", mgard::BEND),
        ("SLOPE", mgard::SLOPE),
        ("FLOOR", mgard::FLOOR),
        ("SIGNIFICANT", mgard::SIGNIFICANT),
        ("DEAD_ZONE", mgard::DEAD_ZONE),
        ("WIDENING", mgard::WIDENING),
        ("QUIET", mgard::QUIET),
        ("DOUBT", mgard::DOUBT),
        ("FIRST_MEAN", mgard::mean_size(1)),
    ];
    let table = |name: &str, entries: &[i32]| {
        let entries: Vec<String> = entries.iter().map(i32::to_string).collect();
        format!("__device__ const i32 {name}[] = {{{}}};\n", entries.join(","))
    };
    [
        format!("using f32 = float;\nconstexpr i32 ESCAPE = {};\n", tables::ESCAPE),
        floats.map(|(name, value)| format!("constexpr f32 {name} = {value:?}f;\n")).concat(),
        table("BY_TOKEN", &tables::TABLES.by_token[..]),
        table("BY_SLOT", &tables::TABLES.by_slot[..]),
    ]
    .concat()
}

records! {
    /// A block of the grid.
    struct Block {
        /// The cells that have a value, in natural order.
        cells: Array<u64, MAX_BANDS>,
        /// The cells whose coefficients are coded, in tile order.
        coded: Array<u64, MAX_BANDS>,
        parent: u32,
        corner: u32,
    }

    /// Where a box lies among the blocks of level 0.
    struct Placed {
        /// Its first cell's coordinates in its first block.
        start: Array<u32, 3>,
        blocks_x: u32,
        blocks_y: u32,
        first_slot: u32,
    }

    /// What a round finds. It starts as zeros.
    struct Findings {
        all_squares: u64,
        covered_squares: u64,
        /// The bits of the largest error.
        largest: u64,
        /// Whether any value is not finite.
        is_special: u64,
    }

    /// A chunk, for the kernels that take its cells or its blocks. Either direction leaves out what
    /// it does not need.
    struct Multilevel {
        cells: Cells,
        placed: Ptr<Placed>,
        slots: Ptr<u32>,
        blocks: Ptr<Block>,
        /// The step and the class of each tile, [`MAX_BANDS`] for each block.
        steps: Ptr<f32>,
        classes: Ptr<u8>,
        /// The points, and then their coefficients.
        coefficients: Ptr<f32>,
        /// In tile order. Those of the corrections follow those of the grid's blocks.
        codes: Ptr<i32>,
        /// What the codes stand for, and then the points that it is recomposed to.
        recomposed: Ptr<f32>,
        /// The covered cells of each block of level 0.
        covered: Ptr<u64>,
        findings: Ptr<Findings>,
        restored: Ptr<u8>,
        runs: Ptr<ExactRun>,
        origin: f64,
        unit: f64,
        per_unit: f64,
        min: f64,
        max: f64,
        error_scale: f64,
        low_point: f32,
        high_point: f32,
        /// 0 if there are no corrections.
        correction_step: f32,
        bits: Array<u32, 3>,
        dims: u32,
        block_count: u32,
        finest_count: u32,
        run_count: u32,
        /// Its place in the batch.
        number: u64,
    }

    /// One level of one chunk, along one axis.
    struct Pass {
        values: Ptr<f32>,
        /// As much room again, for the solver.
        spare: Ptr<f32>,
        blocks: Ptr<Block>,
        /// The blocks pencil after pencil, and where each pencil starts among them.
        pencils: Ptr<u32>,
        starts: Ptr<u32>,
        pencil_count: u32,
        dims: u32,
        /// Which of the shape's axes.
        axis: u32,
        /// The chunk's place in the batch.
        number: u32,
    }

    /// Up to [`GROUP`] blocks, whose tiles of one band are coded side by side.
    struct Group {
        blocks: Array<u32, GROUP>,
        band: u32,
    }

    /// The ends of a piece's streams.
    struct Ends {
        /// The decoder's first states.
        states: Array<u32, STATES>,
        words: u32,
        escapes: u32,
    }

    /// One piece. An encoder fills its words and escapes from the ends of their room backwards.
    struct Piece {
        blocks: Ptr<Block>,
        classes: Ptr<u8>,
        codes: Ptr<i32>,
        groups: Ptr<Group>,
        /// For each row of a group: its place, and the three places before it.
        visits: Ptr<u32>,
        words: Ptr<u16>,
        escapes: Ptr<i32>,
        ends: Ptr<Ends>,
        fault: Ptr<u32>,
        word_room: u32,
        escape_room: u32,
        group_count: u32,
        block_count: u32,
        dims: u64,
    }

    /// A copy between device buffers.
    struct Collection {
        from: Ptr<u16>,
        to: Ptr<u16>,
        count: u64,
    }
}

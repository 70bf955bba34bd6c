//! The constants and records that the host shares with the kernels of every codec.

use super::declare::{Ptr, constants, records};

constants! {
    const WARP = 32;
    /// Threads in every block.
    const THREADS = 256;
    const WARPS = THREADS / WARP;
    /// Consecutive cells that one warp works on.
    const TILE = 512;
}

records! {
    /// The argument of every kernel but `fetch`.
    struct Launch {
        tasks: Ptr<u8>,
        /// The first thread block of each task.
        first_blocks: Ptr<u32>,
        count: u64,
    }

    /// A copy from pinned memory, in units of 16 bytes.
    struct Fetch {
        from: Ptr<u8>,
        to: Ptr<u8>,
        vectors: u64,
    }

    /// Sizes that are to become offsets, and the place for their sum.
    struct Sizes {
        items: Ptr<u32>,
        total: Ptr<u32>,
        count: u64,
    }

    /// A box. Its cells are numbered through the chunk, from `first` to before `end`.
    struct Box {
        values: Ptr<u8>,
        row_stride: u64,
        plane_stride: u64,
        first: u32,
        end: u32,
        nx: u32,
        ny: u32,
        nz: u32,
        /// `u32::MAX` over the side, which turns a division into a multiplication.
        reciprocal_nx: u32,
        reciprocal_ny: u32,
        padding: u32,
    }

    /// The cells of a chunk, box after box.
    struct Cells {
        boxes: Ptr<Box>,
        box_count: u32,
        count: u32,
        is_double: u64,
    }

    /// What a pass over the values finds. It starts as zeros, and every field only grows, so warps
    /// may report in any order. The ends of the range are keys that order as the values do.
    struct Survey {
        negated_least: u64,
        greatest: u64,
        /// The bits of all values, unless they are `varied`.
        first: u64,
        varied: u32,
        /// Whether any finite value is not whole.
        fractional: u32,
    }

    /// The task of `survey`.
    struct Reading {
        cells: Cells,
        survey: Ptr<Survey>,
    }

    /// The task of `gather`.
    struct Gathering {
        cells: Cells,
        into: Ptr<u8>,
    }

    /// Cells from `first` to before `end` that hold the same exact value.
    struct ExactRun {
        first: u32,
        end: u32,
        bits: u64,
    }
}

impl Cells {
    pub(crate) fn tiles(&self) -> usize {
        (self.count as usize).div_ceil(TILE)
    }

    /// The thread blocks that give each tile a warp.
    pub(crate) fn blocks(&self) -> usize {
        self.tiles().div_ceil(WARPS)
    }
}

//! Who writes which part of the file, and in which round.
//!
//! The file is divided by the bytes to be written, not by ranks or by offsets, so neither unequal
//! ranks nor gaps unbalance it. Each aggregator's part is cut into windows, one per round, whose
//! data fits its buffer.

mod pieces;
mod placement;
#[cfg(test)]
mod tests;

pub use pieces::Piece;
pub(crate) use pieces::Pieces;

use crate::error::Error;
use serde::Serialize;
use std::ops::Range;

/// The most bytes in one MPI call, whose counts are a C `int`. Larger extents take several calls.
pub const MAX_CALL_BYTES: u64 = 1 << 30;
/// One process seldom fills a node's link to the file system.
const AGGREGATORS_PER_NODE: usize = 4;
/// Below this the windows would take more memory than they save.
const MIN_BUFFER: u64 = 4096;

/// The shape of a two-phase write. Start from `Options::default()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Options {
    /// How many ranks write; 0, the default, means 4 per node. There are never more than ranks, or
    /// than stripes of data. On Lustre, give the file's stripe count.
    pub aggregators: usize,
    /// The file system's stripe size in bytes, 1 MiB by default. No two aggregators share a stripe,
    /// so they do not fight for its lock.
    pub stripe: u64,
    /// The most bytes that an aggregator holds at once: 32 MiB by default, and at least 4 KiB. No
    /// more than [`MAX_CALL_BYTES`] are used.
    pub buffer: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { aggregators: 0, stripe: 1 << 20, buffer: 32 << 20 }
    }
}

/// A rank that writes, and its part of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Aggregator {
    /// The rank. No other aggregator has it.
    pub rank: usize,
    /// How many bytes it writes in all.
    pub bytes: u64,
    /// The file offsets that it covers in each round, rising.
    pub windows: Vec<Range<u64>>,
}

/// The schedule of a two-phase write. The same arguments give the same plan on every rank.
///
/// No aggregator writes more than the mean plus one stripe.
///
/// ```
/// use amric_mpi_writer::{Options, Piece, Plan};
///
/// // Rank 0 holds nearly everything, but both ranks write half.
/// let pieces = vec![
///     Piece { rank: 1, offset: 7 << 20, length: 1 << 20 },
///     Piece { rank: 0, offset: 0, length: 7 << 20 },
/// ];
/// let plan = Plan::new(pieces, &[0, 0], &Options::default())?;
/// assert!(plan.aggregators().iter().all(|aggregator| aggregator.bytes == 4 << 20));
/// # Ok::<(), amric_mpi_writer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plan {
    pieces: Pieces,
    aggregators: Vec<Aggregator>,
}

impl Plan {
    /// Plans the write of `pieces`, which come in any order and must not overlap. `nodes[rank]`
    /// is any number that the ranks of one node share.
    pub fn new(pieces: Vec<Piece>, nodes: &[usize], options: &Options) -> Result<Self, Error> {
        let Options { aggregators, stripe, buffer } = *options;
        if stripe == 0 || buffer < MIN_BUFFER {
            return Err(Error::Usage("the stripe must be positive, and the buffer at least 4 KiB"));
        }
        if pieces.iter().any(|piece| piece.rank >= nodes.len()) {
            return Err(Error::Usage("an extent belongs to a rank that does not exist"));
        }
        let pieces = Pieces::new(pieces)?;
        let total = pieces.bytes();

        let by_node = placement::ranks_by_node(nodes);
        let wanted =
            if aggregators == 0 { AGGREGATORS_PER_NODE * by_node.len() } else { aggregators };
        let count = (wanted.min(nodes.len()) as u64).min(total.div_ceil(stripe)) as usize;

        // Part k starts at the stripe boundary nearest to where k / count of the data has passed.
        let start = |k: usize| match k {
            0 => 0,
            k if k == count => u64::MAX,
            k => {
                let share = u128::from(total) * k as u128 / count as u128;
                (pieces.offset_of(share as u64) + stripe / 2) / stripe * stripe
            }
        };
        let aggregator = |(k, rank)| {
            let data = pieces.bytes_before(start(k))..pieces.bytes_before(start(k + 1));
            let bytes = data.end - data.start;
            let windows = pieces.windows(data, stripe, buffer.min(MAX_CALL_BYTES));
            Aggregator { rank, bytes, windows }
        };
        let ranks = placement::spread(&by_node, count);
        let aggregators = ranks.into_iter().enumerate().map(aggregator).collect();
        Ok(Self { pieces, aggregators })
    }

    /// The aggregators, in the order of their parts of the file.
    pub fn aggregators(&self) -> &[Aggregator] {
        &self.aggregators
    }

    /// The number of rounds.
    pub fn rounds(&self) -> usize {
        self.aggregators.iter().map(|aggregator| aggregator.windows.len()).max().unwrap_or(0)
    }

    /// The parts of the pieces that lie in `window`, in file order.
    pub fn pieces_in(&self, window: Range<u64>) -> impl Iterator<Item = Piece> {
        self.pieces.within(window).map(|(_, piece)| piece)
    }
}

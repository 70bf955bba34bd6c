//! What the write calls on a file looked like.

use serde::Serialize;

/// The MPI-IO write calls of all ranks. What the MPI library makes of a collective call is not seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Calls, summed over ranks. A rank that joins a collective call with no data counts.
    pub calls: u64,
    /// Bytes in all calls.
    pub bytes: u64,
    /// Bytes in the smallest call that had any.
    pub smallest_call: u64,
    /// Bytes in the largest call.
    pub largest_call: u64,
    /// Ranks whose job it was to write: the aggregators of a two-phase write, otherwise all.
    pub writers: u64,
    /// Bytes from the writer that wrote most.
    pub busiest_writer: u64,
    /// The busiest writer's bytes over the mean of all writers; 1 is perfect balance.
    pub imbalance: f64,
    /// The same for whole nodes, whose ranks share a link to the file system.
    pub node_imbalance: f64,
}

#[cfg(feature = "mpi")]
impl Statistics {
    /// Those of a single call by a single rank.
    pub(crate) fn call(bytes: u64) -> Self {
        let sizes = Self { bytes, smallest_call: bytes, largest_call: bytes, ..Self::default() };
        Self { calls: 1, writers: 1, ..sizes }
    }

    /// Counts the calls of `other` too.
    pub(crate) fn add_calls(&mut self, other: &Self) {
        self.calls += other.calls;
        self.bytes += other.bytes;
        self.largest_call = self.largest_call.max(other.largest_call);
        let smallest = [self.smallest_call, other.smallest_call].into_iter().filter(|n| *n > 0);
        self.smallest_call = smallest.min().unwrap_or(0);
    }
}

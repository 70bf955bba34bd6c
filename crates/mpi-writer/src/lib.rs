//! Many MPI ranks write their byte extents into one existing file. This crate is a part of `amric`,
//! and knows nothing of AMR or HDF5.
//!
//! Extents may be of any size and in any order, ranks may have none, and the bytes between extents
//! keep their contents. What needs MPI is behind the cargo feature `mpi`:
//!
//! | Item | Use |
//! |---|---|
//! | `Team` | The ranks that work together. Its `agree` turns one rank's error into everyone's. |
//! | `SharedFile::write_two_phase` | Very unequal loads, such as compressed chunks |
//! | `SharedFile::write_aggregated` | Scattered boxes, in one collective MPI-IO write |
//! | `SharedFile::close` | Syncs the file and gives the [`Statistics`] of its writes |
//! | `study::run` | Times these against the usual ways to write |
//!
//! The [`Plan`] of a two-phase write is a pure function of everyone's extents, and needs no MPI.

#[cfg(feature = "mpi")]
mod parallel;
mod plan;
mod statistics;
pub mod study;

pub use plan::{Aggregator, Options, Piece, Plan};
pub use statistics::Statistics;
#[cfg(feature = "mpi")]
pub use {
    mpi,
    parallel::{Extent, SharedFile, Team},
};

/// The most bytes in one MPI call, whose counts are a C `int`. Larger extents take several calls.
pub const MAX_CALL_BYTES: u64 = 1 << 30;

/// Why a write failed. A collective call returns the same error on every rank.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The arguments are wrong.
    #[error("{0}")]
    Usage(&'static str),
    /// Two extents claim the same byte.
    #[error("extents of ranks {} and {} overlap at byte {offset}", ranks[0], ranks[1])]
    Overlap {
        /// Their owners, which may be the same.
        ranks: [usize; 2],
        /// The first byte of both.
        offset: u64,
    },
    /// A step failed on at least one rank.
    #[error("rank {rank}: {message}")]
    Rank {
        /// The lowest rank that failed.
        rank: usize,
        /// Its error.
        message: String,
    },
}

//! The one error type of the crate.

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

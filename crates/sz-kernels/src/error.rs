//! The crate's error.

use amric_core::wire::Malformed;

/// Why a chunk cannot be written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not those that were written.
    #[error("the chunk's checksum does not match its bytes")]
    Checksum,
    /// A later release wrote the chunk.
    #[error("the chunk has {0} {1}, which this release does not know; use a newer amric")]
    Unknown(&'static str, u8),
    /// The checksum matches, but no encoder writes these bytes.
    #[error("the chunk is malformed: {0}")]
    Malformed(#[from] Malformed),
    /// The caller's arguments do not fit each other or the chunk.
    #[error("{0}")]
    Usage(&'static str),
}

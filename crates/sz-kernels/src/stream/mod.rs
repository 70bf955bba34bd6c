//! The chunk: a header that describes it fully, one codec's output, and a checksum.

mod box_list;
mod codecs;
mod complement;
mod decoder;
mod encoder;
pub(crate) mod header;
mod layout;

pub use decoder::Decoder;
pub(crate) use encoder::is_bulky;
pub use encoder::{Encoder, Summary};
pub use header::Header;
pub use layout::Layout;

use amric_core::wire::Malformed;

/// The most values that one chunk may hold. HDF5 limits a chunk to 4 GiB.
pub const MAX_CHUNK_VALUES: usize = 1 << 28;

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

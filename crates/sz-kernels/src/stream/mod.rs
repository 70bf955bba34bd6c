//! The chunk: a header that describes it fully, one codec's output, and a checksum.

mod body;
mod codecs;
pub mod decoder;
pub mod encoder;
pub mod header;
pub mod storage;
pub mod summary;

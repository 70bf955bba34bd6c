//! Error-bounded codecs for floating-point boxes, and the self-contained chunk that holds their
//! output. This crate is a part of `amric`, which re-exports what is stable.

pub mod balanced;
mod bits;
pub mod codec;
mod exact_runs;
mod fast;
pub mod huffman;
mod lorenzo;
mod lossless;
mod names;
pub mod paper;
#[doc(hidden)]
pub mod parts;
mod pwrel;
mod scan;
mod settings;
mod sparse;
mod stream;
mod vector;

pub use codec::Codec;
pub use settings::{Bound, Covered, Preset, Settings};
pub use stream::{Decoder, Encoder, Error, Header, Layout, MAX_CHUNK_VALUES, Summary};

//! The codecs that keep every bit.

mod coder;
mod copies;
mod residual;

pub use coder::Lossless;
pub use copies::Copies;

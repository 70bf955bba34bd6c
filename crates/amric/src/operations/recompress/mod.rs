//! From an archive to a smaller one, within a bound that holds against the original.

mod budget;
mod plan;
mod source;
mod write;

pub use write::recompress;

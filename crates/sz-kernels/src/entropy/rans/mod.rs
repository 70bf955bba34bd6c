//! Range asymmetric numeral systems (Duda, 2013) in sixteen lanes, which share one sequence of
//! 16-bit words (Giesen's interleaving).
//!
//! A state `x` takes a token of frequency `f` and first slot `s`, out of `M` slots in all, as
//! `x' = (x / f) * M + s + x % f`. That grows it by `M / f`, so the token costs `log2(M / f)` bits.
//! The decoder finds the token from `x' % M`, and undoes the step. It thus meets tokens in the
//! opposite order, and so the encoder works from the last to the first.
//!
//! Each lane has two states, and successive rows take turns with them, so that one row's table
//! look-up need not wait for the last one's. No table is stored: the caller estimates the size of
//! each code from what both ends know, and that picks a built-in [`Distribution`].

mod channel;
mod distribution;
mod parts;
mod reader;
mod small;
pub mod state;
pub mod tables;
#[cfg(test)]
mod tests;
mod writer;

pub use channel::{Buffers, Channel, MAX_TOKEN, Rows};
pub use distribution::Distribution;
pub use parts::Parts;
pub use reader::RansReader;
pub use writer::RansWriter;

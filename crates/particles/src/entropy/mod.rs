//! Entropy coding of 32-bit numbers, a row of eight at a time.
//!
//! A number is a token and raw bits. The token goes through rANS (Duda, 2013) by the stored table
//! of a context that both ends know. Each lane has states for tokens and for raw bits, and
//! all share one sequence of 16-bit words. `sink` writes rows, `source` reads them, and `sequence`
//! makes rows of a plain list.

pub mod bits;
mod frequencies;
pub mod sequence;
pub mod sink;
pub mod source;
pub mod state;
pub mod token;

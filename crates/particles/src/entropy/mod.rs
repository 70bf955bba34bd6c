//! Entropy coding of 32-bit numbers, a row of eight at a time.
//!
//! A number is a token and raw bits. The token goes through rANS (Duda, 2013) by the stored table
//! of a context that both ends know. Each lane has a state for tokens and one for raw bits, and
//! all share one sequence of 16-bit words. `sink` writes rows, `source` reads them, and `sequence`
//! makes rows of a plain list.

pub mod bits;
mod frequencies;
pub mod sequence;
pub mod sink;
pub mod source;
mod state;
pub mod token;

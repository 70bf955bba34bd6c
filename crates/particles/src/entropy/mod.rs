//! Entropy coding of whole numbers: a token through rANS, by a stored table for each context, and
//! the bits that the token leaves open as they are.

pub mod bits;
mod frequencies;
pub mod stream;
pub mod token;

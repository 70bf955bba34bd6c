//! Fills dropped cells with the mean of the next finer level, whose own are filled first.

mod fill;
mod relay;
mod shares;
mod version1;

pub use fill::{Hole, Refill};
pub use relay::Relay;

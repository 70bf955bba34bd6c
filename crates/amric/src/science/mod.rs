//! What a scientist may need to survive beyond a bound, and how its change is measured.
//!
//! A [`Meter`] turns the boxes of a chunk, as they were and as they are, into additions to a table
//! of sums. Tables of any chunks, threads and ranks add up, and the whole table gives the change.
//! Whatever can decide a bound uses only arithmetic that every machine rounds alike.

mod boxes;
mod choice;
mod gradient;
mod histogram;
mod median;
mod meter;
mod need;
mod spectrum;
mod volume;

pub use boxes::BoxPair;
pub use choice::meter;
pub use median::MedianError;
pub use meter::{Gauge, Meter, Reading};
pub use need::{Measure, Need};
pub use volume::volume_factor;

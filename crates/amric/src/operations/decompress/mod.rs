//! From an archive to a plotfile.

mod destination;
mod restore;
mod values;

pub use restore::{RestoreReport, decompress};

//! From an archive to a plotfile.

mod destination;
mod losses;
mod restore;
mod salvage;
mod shell;
mod values;

pub use restore::{RestoreReport, decompress};
pub use salvage::{SalvageReport, salvage};

//! Getting an output onto the disk, whole or not at all.

mod staging;
mod write_behind;

pub use staging::Staging;
pub use write_behind::WriteBehind;

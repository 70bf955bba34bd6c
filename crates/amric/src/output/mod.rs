//! Getting an output onto the disk, whole or not at all, and with no harm to what is there.

mod partial;
mod place;
mod staging;
mod write_behind;

pub use partial::{is_partial, leftovers, leftovers_in};
pub use place::{Product, check_folder, make_folder, parent};
pub use staging::Staging;
pub use write_behind::WriteBehind;

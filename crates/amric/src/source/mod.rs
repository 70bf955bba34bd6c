//! Where the values to compress come from: a plotfile of either format, or a simulation's memory.

mod attachments;
mod box_values;
mod folder;
mod hdf5_file;
mod hdf5_layout;
mod particle_columns;
mod plotfile;
mod snapshot;

pub use box_values::{BoxValues, Fetch};
pub use particle_columns::{ParticleColumns, SpeciesLayout};
pub(crate) use particle_columns::{SharedSpecies, SpeciesInMemory};
pub use plotfile::Plotfile;
pub use snapshot::Snapshot;
pub(crate) use snapshot::about_box;

//! Everything that talks to MPI. Only `raw` is unsafe.

mod aggregated;
mod extents;
mod file;
mod plain_path;
mod raw;
mod team;
mod two_phase;

pub use extents::Extent;
pub(crate) use extents::reserve;
pub use file::SharedFile;
pub use team::Team;

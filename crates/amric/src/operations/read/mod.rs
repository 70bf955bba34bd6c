//! Reading parts of an archive or a plotfile into arrays.
//!
//! A read is a list of windows, each a box or a region of one level. A source cuts them into
//! tasks, and threads take those in turn and paint their values on a shared canvas.

// From the bottom up.
mod canvas;
mod crew;

mod from_archive;
mod from_plotfile;

mod mesh;

mod particles;

mod dataset;
mod probe;
mod text_files;

pub use dataset::Dataset;
pub use mesh::{BoxNumber, ChunkPiece, Mesh};
pub use particles::Particles;
pub use probe::Probe;

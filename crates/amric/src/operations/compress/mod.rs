//! From a plotfile to an archive.

mod draft;
mod plotfile;
mod report;
mod warnings;
mod write;

pub use plotfile::{compress, species_encodings};
pub use report::CompressReport;
pub use write::{MeshShare, Work, write_archive};

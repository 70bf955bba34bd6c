//! From a plotfile to an archive.

mod draft;
mod label;
mod original;
mod plotfile;
mod report;
mod warnings;
mod write;

pub use draft::Draft;
pub use label::Label;
pub use original::Original;
pub use plotfile::{compress, compress_opened, open_from_disk, species_encodings};
pub use report::CompressReport;
pub use write::{MeshShare, SpeciesShare, Work, write_archive};

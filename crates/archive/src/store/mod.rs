//! The archive's HDF5 file: where each part lies in it, and writing and reading them.

mod ends;
mod mapped;
mod names;
mod objects;
mod reader;
mod writer;

pub use ends::find_trailer;
pub use reader::Store;
pub use writer::Writer;

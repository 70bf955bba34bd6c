//! The archive's HDF5 file: where each part lies in it, and writing and reading them.

mod names;
mod reader;
mod writer;

pub use reader::Store;
pub use writer::Writer;

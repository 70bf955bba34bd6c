//! The archive: one HDF5 file of ready-made parts, an index, and what restores the original.
//!
//! From the bottom up: [`format`](mod@format) is the bytes of the metadata, and knows no file; [`h5`] is HDF5;
//! [`chombo`] shows a mesh to other programs; and the [`Store`] and the [`Writer`] put the parts in
//! their places. Nothing here knows how a chunk is coded, or of threads and ranks. This crate is a
//! part of `amric`, which re-exports what is stable.

pub mod chombo;
mod error;
pub mod format;
pub mod h5;
mod store;

pub use error::{Error, ErrorKind, Result};
pub use store::{Store, Writer, find_trailer};

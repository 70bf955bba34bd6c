//! Many MPI ranks write their byte extents into one existing file. This crate is a part of `amric`,
//! and knows nothing of AMR or HDF5.
//!
//! Extents may be of any size and in any order, ranks may have none, and the bytes between extents
//! keep their contents. What needs MPI is behind the cargo feature `mpi`:
//!
//! | Item | Use |
//! |---|---|
//! | `Team` | The ranks that work together. Its `agree` turns one rank's error into everyone's. |
//! | `SharedFile::write_two_phase` | Very unequal loads, such as compressed chunks |
//! | `SharedFile::write_aggregated` | Scattered boxes, in one collective MPI-IO write |
//! | `SharedFile::close` | Syncs the file and gives the [`Statistics`] of its writes |
//! | `study::run` | Times these against the usual ways to write |
//!
//! The [`Plan`] of a two-phase write is a pure function of everyone's extents, and needs no MPI.

mod error;
#[cfg(feature = "mpi")]
mod parallel;
mod plan;
mod statistics;
pub mod study;

pub use error::Error;
pub use plan::{Aggregator, MAX_CALL_BYTES, Options, Piece, Plan};
pub use statistics::Statistics;
#[cfg(feature = "mpi")]
pub use {
    mpi,
    parallel::{Extent, SharedFile, Team},
};

//! The processes that write one output together. One process alone is a special case, so the same
//! pipeline serves with and without MPI.
//!
//! MPI is called only from the caller's thread. All other work is done in steps whose outcome the
//! ranks agree on, so that no rank leaves while the others wait for it.

#[cfg(feature = "mpi")]
mod backlog;
mod collective;
#[cfg(feature = "mpi")]
mod rounds;
mod share;
mod steps;
mod tallies;
mod team;

#[cfg(feature = "mpi")]
pub(crate) use rounds::Rounds;
pub(crate) use share::Turn;
pub(crate) use team::Sink;
pub use team::{MpiOptions, MpiReport, Ranks};

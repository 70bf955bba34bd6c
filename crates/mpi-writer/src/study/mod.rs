//! Two published studies of parallel writes, for users to repeat on their own machine with `run`
//! (feature `mpi`).
//!
//! - Devendran et al., "Collective I/O Optimizations for Adaptive Mesh Refinement Data Writes on
//!   Lustre File System": the boxes of a replicated three-level grid.
//! - Wang et al., "Unbalanced Parallel I/O: An Often-Neglected Side Effect of Lossy Scientific Data
//!   Compression": one extent per rank, of the [`Sizes`] that compression leaves.

mod report;
#[cfg(feature = "mpi")]
mod run;
mod workload;

pub use report::{Config, Method, Report, Row};
#[cfg(feature = "mpi")]
pub use run::run;
pub use workload::{Sizes, replicated_grid};

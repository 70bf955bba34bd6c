//! The HDF5 filter of amric. As `libh5z_amric.so` it is a plugin for any HDF5 from 1.10 on, which
//! it does not link. As a Rust library it gives the filter's [`Parameters`], and a [`FILTER_CLASS`]
//! to register in a process that links HDF5 itself.
//!
//! ```
//! use h5z_amric::Parameters;
//! use amric_kernels::Bound;
//!
//! let parameters = Parameters::new(Bound::Abs(0.5));
//! assert_eq!(parameters.user_values()?, [1, 1, 0, 0x3fe0_0000, 0, 0]);
//! # Ok::<(), h5z_amric::Error>(())
//! ```

mod cache;
mod dataset;
mod filter;
mod host;
mod ieee;
mod parameters;
mod plugin;

#[doc(hidden)]
pub use ieee::with_default_floats;
pub use parameters::Parameters;
pub use plugin::{FILTER_CLASS, FilterClass};

/// The filter's id, from HDF5's private range.
pub const FILTER_ID: i32 = 45023;

/// Why the filter refuses a dataset or a chunk.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The `cd_values` are wrong.
    #[error("wrong cd_values: {0}")]
    Parameters(&'static str),
    /// A later release made the `cd_values`, or they are mistyped.
    #[error("cd_values has {0} {1}, which this release does not know")]
    Unknown(&'static str, u32),
    /// The filter does not take this kind of dataset.
    #[error("{0}")]
    Dataset(&'static str),
    /// A chunk cannot be encoded or decoded.
    #[error(transparent)]
    Chunk(#[from] amric_kernels::Error),
    /// The calling HDF5 library lacks this function, or the function failed.
    #[error("cannot call {0} in the HDF5 library that loaded the plugin")]
    Host(&'static str),
    /// A buffer of this many bytes cannot be allocated.
    #[error("out of memory for a chunk of {0} bytes")]
    Memory(usize),
    /// The filter panicked.
    #[error("internal error; please report it")]
    Internal,
}

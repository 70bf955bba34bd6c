//! The one error type of the filter.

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

//! Why a back end cannot be opened or cannot finish a batch.

/// Why a back end cannot be opened or cannot finish a batch.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The device does not run the preset that was asked for.
    #[error("this device runs only {0}; choose that, or use the CPU")]
    Unsupported(String),
    /// Device memory was given to the CPU back end.
    #[error("the values are in device memory, which needs the CUDA back end")]
    NotOnHost,
    /// The device is missing, has too little memory, or has failed.
    #[error("{0}")]
    Device(String),
    /// The operating system gave no more threads.
    #[error("worker threads cannot be started: {0}")]
    Threads(String),
    /// A job's layout, settings and values do not fit each other.
    #[error(transparent)]
    Chunk(#[from] amric_kernels::Error),
}

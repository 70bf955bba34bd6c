//! Why a back end cannot be opened or cannot finish a batch.

/// Why a back end cannot be opened or cannot finish a batch.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `libcuda` is missing or too old.
    #[error(
        "no NVIDIA driver for CUDA 12 or later was found (libcuda.so.1); \
         run on a node with a GPU, or use the CPU"
    )]
    NoDriver,
    /// `libnvrtc` is missing or too old.
    #[error(
        "CUDA's run-time compiler, NVRTC 12 or 13, was not found (libnvrtc.so); load your CUDA \
         module, or `pip install nvidia-cuda-nvrtc-cu12` and add its lib folder to LD_LIBRARY_PATH"
    )]
    NoCompiler,
    /// The device that was asked for does not exist.
    #[error("there is no CUDA device {index}: the driver shows {count}; see CUDA_VISIBLE_DEVICES")]
    NoDevice {
        /// The device that was asked for.
        index: usize,
        /// The number of devices.
        count: usize,
    },
    /// The kernels cannot be built for this device.
    #[error("the CUDA kernels cannot be compiled for this device: {0}")]
    Compile(String),
    /// Not even one chunk fits.
    #[error("{bytes} bytes of {kind} memory are needed but not free; free some, or use the CPU")]
    OutOfMemory {
        /// Which memory: `device` or `pinned host`.
        kind: &'static str,
        /// The size of the allocation that failed.
        bytes: usize,
    },
    /// The job asks for a preset that has no kernels.
    #[error("CUDA runs only the preset `fast`; choose that preset, or use the CPU")]
    Preset,
    /// Memory that was said to be the device's is not.
    #[error("device pointer {address:#x} {problem}")]
    Pointer {
        /// The address that was given.
        address: u64,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// Device memory was given to the CPU back end.
    #[error("the values are in device memory, which needs the CUDA back end")]
    NotOnHost,
    /// A call to the driver failed.
    #[error("the CUDA driver failed in {call}: {message}")]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// The driver's description of the failure.
        message: String,
    },
    /// A benchmark's results differ from the CPU's.
    #[error("the device's results differ from the CPU's; use the CPU, and report this")]
    Mismatch,
    /// The operating system gave no more threads.
    #[error("worker threads cannot be started: {0}")]
    Threads(String),
    /// A job's layout, settings and values do not fit each other.
    #[error(transparent)]
    Chunk(#[from] amric_kernels::Error),
}

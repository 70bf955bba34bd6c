//! What can go wrong with CUDA. Callers see each as a failure of the device.

pub(crate) type Result<T, E = amric_backend::Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(
        "no NVIDIA driver for CUDA 12 or later was found (libcuda.so.1); \
         run on a node with a GPU, or use the CPU"
    )]
    NoDriver,
    #[error(
        "CUDA's run-time compiler, NVRTC 12 or 13, was not found (libnvrtc.so); load your CUDA \
         module, or `pip install nvidia-cuda-nvrtc-cu12` and add its lib folder to LD_LIBRARY_PATH"
    )]
    NoCompiler,
    #[error("there is no CUDA device {index}: the driver shows {count}; see CUDA_VISIBLE_DEVICES")]
    NoDevice { index: usize, count: usize },
    #[error("the CUDA kernels cannot be compiled for this device: {0}")]
    Compile(String),
    #[error("{bytes} bytes of {kind} memory are needed but not free; free some, or use the CPU")]
    OutOfMemory { kind: &'static str, bytes: usize },
    #[error("device pointer {address:#x} {problem}")]
    Pointer { address: u64, problem: &'static str },
    #[error("the CUDA driver failed in {call}: {message}")]
    Driver { call: &'static str, message: String },
    #[error("the device's results differ from the CPU's; use the CPU, and report this")]
    Mismatch,
}

impl From<Failure> for amric_backend::Error {
    fn from(failure: Failure) -> Self {
        Self::Device(failure.to_string())
    }
}

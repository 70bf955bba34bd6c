//! CUDA behind the interface of `amric-backend`, with the CPU's bytes. CUDA is loaded at run time,
//! so no build needs a toolkit. This crate is a part of `amric`, which re-exports what is stable.

mod benchmark;
mod codec;
mod cuda;
mod driver;
mod error;
#[doc(hidden)]
pub mod kernels;
mod legacy;
mod lock;
mod pipeline;

pub use amric_backend::{Chunk, Cpu, DecodeJob, Decoded, DeviceSlice, DeviceView, EncodeJob};
pub use amric_backend::{Error, Speeds, Target, Values};
pub use cuda::Cuda;
pub use driver::DeviceMemory;
pub use legacy::Backend;

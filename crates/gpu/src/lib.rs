//! The back ends that code batches of chunks: [`Cpu`] and [`Cuda`], behind the one interface
//! [`Backend`]. They give the same bytes. CUDA is loaded at run time, so no build needs a toolkit.
//! This crate is a part of `amric`, which re-exports what is stable.

mod backend;
mod benchmark;
mod codec;
mod cpu;
mod cuda;
mod driver;
mod error;
#[doc(hidden)]
pub mod kernels;
mod pipeline;
mod statistics;
mod values;

pub use backend::{Backend, Chunk, DecodeJob, Decoded, EncodeJob};
pub use benchmark::{Benchmark, Speeds};
pub use cpu::Cpu;
pub use cuda::Cuda;
pub use driver::DeviceMemory;
pub use error::Error;
pub use statistics::Statistics;
pub use values::{DeviceSlice, DeviceView, Target, Values};

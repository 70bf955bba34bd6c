//! The interface through which amric sees a processor, [`Backend`], and the [`Cpu`] behind it.
//! This crate is a part of `amric`, which re-exports what is stable.

mod benchmark;
mod cpu;
mod error;
mod interface;
mod job;
mod statistics;
mod values;

pub use benchmark::{BenchPlan, Benchmark, KernelShare, Speeds};
pub use cpu::Cpu;
pub use error::Error;
pub use interface::Backend;
pub use job::{Chunk, DecodeJob, Decoded, EncodeJob};
pub use statistics::Statistics;
pub use values::{DeviceSlice, DeviceView, Target, Values};

//! The interface as `amric` imports it from this crate.

use crate::cuda::Cuda;
use crate::error::Result;
use amric_backend::{BenchPlan, Benchmark, Chunk, Cpu, DecodeJob, Decoded, EncodeJob};
use amric_backend::{Statistics, Values};
use amric_core::Range;
use std::any::Any;

/// [`amric_backend::Backend`], with a way to the device.
#[allow(missing_docs)]
pub trait Backend: Send {
    fn ranges(&mut self, items: &[&Values<'_>]) -> Result<Vec<Range>>;
    fn encode(&mut self, jobs: &[EncodeJob<'_>]) -> Result<Vec<Chunk>>;
    fn decode(&mut self, jobs: &mut [DecodeJob<'_>]) -> Result<Vec<Decoded>>;
    fn statistics(&self) -> Statistics;
    fn as_cuda(&mut self) -> Option<&mut Cuda>;
}

macro_rules! forward {
    ($($type:ty),*) => {$(
        impl Backend for $type {
            fn ranges(&mut self, items: &[&Values<'_>]) -> Result<Vec<Range>> {
                amric_backend::Backend::ranges(self, items)
            }
            fn encode(&mut self, jobs: &[EncodeJob<'_>]) -> Result<Vec<Chunk>> {
                amric_backend::Backend::encode(self, jobs)
            }
            fn decode(&mut self, jobs: &mut [DecodeJob<'_>]) -> Result<Vec<Decoded>> {
                amric_backend::Backend::decode(self, jobs)
            }
            fn statistics(&self) -> Statistics {
                amric_backend::Backend::statistics(self)
            }
            fn as_cuda(&mut self) -> Option<&mut Cuda> {
                (self as &mut dyn Any).downcast_mut()
            }
        }
    )*};
}

forward!(Cpu, Cuda);

impl Cuda {
    /// Measures the device.
    pub fn benchmark(
        &mut self,
        jobs: &[EncodeJob<'_>],
        min_bytes: usize,
        runs: usize,
    ) -> Result<Benchmark> {
        crate::benchmark::measure(self, jobs, BenchPlan { min_bytes, runs })
    }
}

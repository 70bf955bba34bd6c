//! The back end that runs on a CUDA device, and leaves to the CPU what it has no kernels for.

use crate::driver::context;
use crate::driver::memory::DeviceMemory;
use crate::error::Result;
use crate::pipeline::runner::Pipeline;
use crate::{benchmark, dispatch, table};
use amric_backend::{Backend, BenchPlan, Benchmark, Chunk, DecodeJob, Decoded, EncodeJob};
use amric_backend::{Statistics, Values};
use amric_core::Range;
use amric_kernels::Preset;

/// One CUDA device, with its compiled kernels and its buffers. Keep it from one write to the next.
pub struct Cuda {
    name: String,
    pipeline: Pipeline,
}

impl Cuda {
    /// The number of devices that this process may use.
    pub fn device_count() -> Result<usize> {
        context::device_count()
    }

    /// Opens device `index`, with `threads` host threads to feed it; 0 means one for each core.
    pub fn open(index: usize, threads: usize) -> Result<Self> {
        let pipeline = Pipeline::open(index, threads)?;
        Ok(Self { name: pipeline.context().name()?, pipeline })
    }

    /// Limits the raw bytes that go through the device together, and with them the buffers. A
    /// larger chunk goes alone. This never changes the results.
    pub fn set_largest_batch(&mut self, bytes: usize) {
        self.pipeline.largest_batch = bytes;
    }

    /// Allocates memory on this device.
    pub fn allocate(&self, bytes: usize) -> Result<DeviceMemory> {
        DeviceMemory::new(self.pipeline.context(), bytes)
    }
}

impl Backend for Cuda {
    fn device_name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn preset(&self, chosen: Option<Preset>) -> Result<Preset> {
        table::preset(chosen)
    }

    fn batch_bytes(&self) -> usize {
        self.pipeline.largest_batch
    }

    fn ranges(&mut self, items: &[&Values<'_>]) -> Result<Vec<Range>> {
        dispatch::ranges(&mut self.pipeline, items)
    }

    fn encode(&mut self, jobs: &[EncodeJob<'_>]) -> Result<Vec<Chunk>> {
        dispatch::encode(&mut self.pipeline, jobs)
    }

    fn decode(&mut self, jobs: &mut [DecodeJob<'_>]) -> Result<Vec<Decoded>> {
        dispatch::decode(&mut self.pipeline, jobs)
    }

    fn statistics(&self) -> Statistics {
        self.pipeline.statistics
    }

    fn benchmark(&mut self, jobs: &[EncodeJob<'_>], plan: BenchPlan) -> Result<Option<Benchmark>> {
        benchmark::measure(&mut self.pipeline, jobs, plan).map(Some)
    }
}

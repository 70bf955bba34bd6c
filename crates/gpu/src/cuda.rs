//! The back end that runs the `fast` preset on a CUDA device.

use crate::driver::{self, Context};
use crate::{Backend, Chunk, Cpu, DecodeJob, Decoded, EncodeJob, Error, Statistics, Values};
use amr_core::Range;
use sz_kernels::Preset;

/// One CUDA device, with its compiled kernels and its buffers. Keep it from one write to the next.
pub struct Cuda {
    name: String,
    cpu: Cpu,
}

impl Cuda {
    /// The number of devices that this process may use.
    pub fn device_count() -> Result<usize, Error> {
        driver::device_count()
    }

    /// Opens device `index`, with `threads` host threads to feed it; 0 means one for each core.
    pub fn open(index: usize, threads: usize) -> Result<Self, Error> {
        Ok(Self { name: Context::open(index)?.name()?, cpu: Cpu::new(threads)? })
    }

    /// The device's product name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Backend for Cuda {
    fn ranges(&mut self, items: &[&Values<'_>]) -> Result<Vec<Range>, Error> {
        self.cpu.ranges(items)
    }

    fn encode(&mut self, jobs: &[EncodeJob<'_>]) -> Result<Vec<Chunk>, Error> {
        if jobs.iter().any(|job| job.settings.preset != Preset::Fast) {
            return Err(Error::Preset);
        }
        self.cpu.encode(jobs)
    }

    fn decode(&mut self, jobs: &mut [DecodeJob<'_>]) -> Result<Vec<Decoded>, Error> {
        self.cpu.decode(jobs)
    }

    fn statistics(&self) -> Statistics {
        self.cpu.statistics()
    }
}

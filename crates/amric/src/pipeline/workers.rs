//! The threads, back ends and buffers that do the work, kept from one file to the next.

use super::buffer::Buffer;
use super::guard::guarded;
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;
use amric_gpu::{Backend, Cpu, Cuda};
use amric_kernels::Preset;
use std::sync::Mutex;

/// The raw bytes that a GPU is handed at once.
const GPU_BATCH_BYTES: usize = 1 << 28;

/// What one worker keeps from task to task.
pub struct Lane {
    pub backend: Box<dyn Backend>,
    pub buffers: Vec<Buffer>,
}

impl Lane {
    pub fn new(backend: Box<dyn Backend>) -> Self {
        Self { backend, buffers: Vec::new() }
    }

    /// The back end, and a buffer for each of `count` jobs.
    pub fn split(&mut self, count: usize) -> (&mut dyn Backend, &mut [Buffer]) {
        self.buffers.resize_with(count.max(self.buffers.len()), Buffer::default);
        (&mut *self.backend, &mut self.buffers[..count])
    }
}

/// A pool of threads, and the lanes that they work in.
pub struct Workers {
    pub pool: rayon::ThreadPool,
    /// One for each thread, or one in all for a GPU.
    pub lanes: Vec<Mutex<Lane>>,
    pub progress: Progress,
    pub gpu_name: Option<String>,
}

impl Workers {
    pub fn cpu(threads: usize) -> Result<Self> {
        let pool = pool(threads)?;
        let lane = |_| Ok(Mutex::new(Lane::new(Box::new(Cpu::new(1)?))));
        let lanes = (0..pool.current_num_threads()).map(lane).collect::<Result<_>>()?;
        Ok(Self { pool, lanes, progress: Progress::default(), gpu_name: None })
    }

    pub fn cuda(device: usize, threads: usize) -> Result<Self> {
        let cuda = guarded(|| Ok(Cuda::open(device % Cuda::device_count()?.max(1), threads)?))?;
        let gpu_name = Some(cuda.name().to_owned());
        let lanes = vec![Mutex::new(Lane::new(Box::new(cuda) as Box<dyn Backend>))];
        Ok(Self { pool: pool(threads)?, lanes, progress: Progress::default(), gpu_name })
    }

    /// The preset to use when the caller chose this one, or none.
    pub fn preset(&self, chosen: Option<Preset>) -> Result<Preset> {
        match (chosen, &self.gpu_name) {
            (_, None) => Ok(chosen.unwrap_or_default()),
            (None | Some(Preset::Fast), Some(_)) => Ok(Preset::Fast),
            (Some(_), Some(_)) => Err(amric_gpu::Error::Preset.into()),
        }
    }

    /// A lane takes jobs until they hold this many raw bytes, and always at least one.
    pub fn batch_bytes(&self) -> usize {
        if self.gpu_name.is_some() { GPU_BATCH_BYTES } else { 0 }
    }

    /// Does a whole task on the pool, and turns a panic into an error.
    pub fn install<T: Send>(&self, task: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.pool.install(|| guarded(task))
    }
}

fn pool(threads: usize) -> Result<rayon::ThreadPool> {
    let build = || rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = h5z_amric::with_default_floats(build);
    pool.map_err(|why| Error::new(ErrorKind::Io, format!("threads cannot be started: {why}")))
}

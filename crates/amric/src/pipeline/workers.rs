//! The threads, back ends and buffers that do the work, kept from one file to the next.

use super::buffer::Buffer;
use super::guard::{guarded, lock};
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;
use amric_backend::{Backend, Cpu};
use amric_gpu::Cuda;
use amric_kernels::Preset;
use std::sync::Mutex;

/// What one worker keeps from task to task.
pub struct Lane {
    pub backend: Box<dyn Backend>,
    buffers: Vec<Buffer>,
    pub particle_encoder: amric_particles::Encoder,
    pub particle_decoder: amric_particles::Decoder,
    /// Room for the rows of a chunk of particles.
    pub rows: Vec<u8>,
}

impl Lane {
    fn new(backend: impl Backend + 'static) -> Mutex<Self> {
        Mutex::new(Self {
            backend: Box::new(backend),
            buffers: Vec::new(),
            particle_encoder: Default::default(),
            particle_decoder: Default::default(),
            rows: Vec::new(),
        })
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
    /// A lane takes jobs until they hold this many raw bytes, and always at least one.
    pub(super) batch_bytes: usize,
    /// The process that started the threads. A child of `fork` has none of them.
    process: u32,
}

impl Workers {
    pub fn cpu(threads: usize) -> Result<Self> {
        let pool = pool(threads)?;
        let lanes = (0..pool.current_num_threads()).map(|_| Ok(Lane::new(Cpu::new(1)?)));
        Ok(Self::new(lanes.collect::<Result<_>>()?, pool))
    }

    pub fn cuda(device: usize, threads: usize) -> Result<Self> {
        let cuda = guarded(|| Ok(Cuda::open(device % Cuda::device_count()?.max(1), threads)?))?;
        Ok(Self::new(vec![Lane::new(cuda)], pool(threads)?))
    }

    fn new(lanes: Vec<Mutex<Lane>>, pool: rayon::ThreadPool) -> Self {
        let batch_bytes = lock(&lanes[0]).backend.batch_bytes();
        Self {
            pool,
            lanes,
            progress: Progress::default(),
            batch_bytes,
            process: std::process::id(),
        }
    }

    /// The preset to use when the caller chose this one, or none. No lane may be at work.
    pub fn preset(&self, chosen: Option<Preset>) -> Result<Preset> {
        Ok(lock(&self.lanes[0]).backend.preset(chosen)?)
    }

    /// Does a whole task on the pool, and turns a panic into an error.
    pub fn install<T: Send>(&self, task: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if self.process != std::process::id() {
            return Err(Error::usage("an engine's threads do not survive fork; make a new engine"));
        }
        self.pool.install(|| guarded(task))
    }
}

fn pool(threads: usize) -> Result<rayon::ThreadPool> {
    let build = || rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = amric_kernels::with_default_floats(build);
    pool.map_err(|why| Error::new(ErrorKind::Io, format!("threads cannot be started: {why}")))
}

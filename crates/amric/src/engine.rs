//! The threads, back ends and buffers that do the work, kept from one file to the next.

use crate::pipeline::{Lane, guarded};
use crate::{Error, ErrorKind, Preset, Progress, Result};
use amric_gpu::{Backend, Cpu, Cuda};
use std::sync::Mutex;

/// The raw bytes that a GPU is handed at once.
const GPU_BATCH_BYTES: usize = 1 << 28;

/// Compresses, restores and verifies. Its results never depend on its threads or device.
pub struct Engine {
    pub(crate) pool: rayon::ThreadPool,
    /// One for each thread, or one in all for a GPU.
    pub(crate) lanes: Vec<Mutex<Lane>>,
    pub(crate) progress: Progress,
    gpu_name: Option<String>,
}

/// What an engine's GPU has done since it was opened.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct DeviceReport {
    /// The GPU's name.
    pub name: String,
    /// Chunks encoded or decoded.
    pub chunks: u64,
    /// Those of them that the kernels do not cover, and the CPU coded.
    pub cpu_chunks: u64,
    /// The share of the shorter of kernel time and transfer time that the other hid.
    pub overlap_ratio: f64,
}

impl Engine {
    /// An engine with this many threads; 0 means one for each core.
    pub fn cpu(threads: usize) -> Result<Self> {
        let pool = pool(threads)?;
        let lane = |_| Ok(Mutex::new(Lane::new(Box::new(Cpu::new(1)?))));
        let lanes = (0..pool.current_num_threads()).map(lane).collect::<Result<_>>()?;
        Ok(Self { pool, lanes, progress: Progress::default(), gpu_name: None })
    }

    /// An engine that codes on a CUDA device, and reads and writes with `threads`. Devices are
    /// numbered round and round, so each rank of a node may pass its place there.
    pub fn cuda(device: usize, threads: usize) -> Result<Self> {
        let cuda = guarded(|| Ok(Cuda::open(device % Cuda::device_count()?.max(1), threads)?))?;
        let gpu_name = Some(cuda.name().to_owned());
        let lanes = vec![Mutex::new(Lane::new(Box::new(cuda) as Box<dyn Backend>))];
        Ok(Self { pool: pool(threads)?, lanes, progress: Progress::default(), gpu_name })
    }

    /// A handle through which another thread can watch or cancel the work.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// What the GPU has done, if there is one.
    pub fn device_report(&self) -> Option<DeviceReport> {
        let name = self.gpu_name.clone()?;
        let done = crate::pipeline::lock(&self.lanes[0]).backend.statistics();
        let (chunks, cpu_chunks) = (done.chunks, done.cpu_chunks);
        Some(DeviceReport { name, chunks, cpu_chunks, overlap_ratio: done.overlap_ratio() })
    }

    /// The preset to use when the caller chose this one, or none.
    pub(crate) fn preset(&self, chosen: Option<Preset>) -> Result<Preset> {
        match (chosen, &self.gpu_name) {
            (_, None) => Ok(chosen.unwrap_or_default()),
            (None | Some(Preset::Fast), Some(_)) => Ok(Preset::Fast),
            (Some(_), Some(_)) => Err(amric_gpu::Error::Preset.into()),
        }
    }

    /// A lane takes jobs until they hold this many raw bytes, and always at least one.
    pub(crate) fn batch_bytes(&self) -> usize {
        if self.gpu_name.is_some() { GPU_BATCH_BYTES } else { 0 }
    }

    /// Does a whole task on the engine's threads, and turns a panic into an error.
    pub(crate) fn install<T: Send>(&self, task: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.pool.install(|| guarded(task))
    }
}

fn pool(threads: usize) -> Result<rayon::ThreadPool> {
    let build = || rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = h5z_amric::with_default_floats(build);
    pool.map_err(|why| Error::new(ErrorKind::Io, format!("threads cannot be started: {why}")))
}

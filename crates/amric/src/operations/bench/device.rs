//! Times a GPU on its own: its kernels, its transfers, and how well they overlap.

use crate::Result;
use amric_backend::{Backend, BenchPlan, EncodeJob, Speeds};

/// The most raw bytes that are measured. They must fit in the GPU's memory.
const MOST_BYTES: usize = 1 << 30;
const RUNS: usize = 5;

/// What a GPU does with the first gigabyte of a plotfile's chunks, in one call.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct DeviceBenchmark {
    /// The GPU's name.
    pub name: String,
    /// The size of the values.
    pub raw_bytes: u64,
    /// The chunks that the kernels do not cover, and the CPU encoded.
    pub cpu_chunks: u64,
    /// The speeds of compressing.
    pub compress: DeviceSpeeds,
    /// The speeds of restoring.
    pub decompress: DeviceSpeeds,
}

/// Millions of raw bytes in a second, in the best run. The chunks are in host memory.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct DeviceSpeeds {
    /// Over the time in which kernels ran.
    pub kernel_mb_per_s: f64,
    /// End to end, with the values in device memory.
    pub resident_mb_per_s: f64,
    /// End to end, with the values in pinned host memory.
    pub pinned_mb_per_s: f64,
    /// End to end, with the values in ordinary host memory.
    pub host_mb_per_s: f64,
    /// Of a plain copy over the link between host and device.
    pub link_mb_per_s: f64,
    /// The share of the shorter of kernel time and transfer time that the other hid.
    pub overlap_ratio: f64,
}

impl DeviceSpeeds {
    fn new(speeds: &Speeds) -> Self {
        Self {
            kernel_mb_per_s: speeds.kernels / 1e6,
            resident_mb_per_s: speeds.resident / 1e6,
            pinned_mb_per_s: speeds.pinned / 1e6,
            host_mb_per_s: speeds.host / 1e6,
            link_mb_per_s: speeds.link / 1e6,
            overlap_ratio: speeds.overlap_ratio,
        }
    }
}

/// Gives nothing on the CPU, or if there are no jobs.
pub(crate) fn measure(
    backend: &mut dyn Backend,
    jobs: &[EncodeJob<'_>],
) -> Result<Option<DeviceBenchmark>> {
    let mut bytes = 0;
    let fits = |job: &&EncodeJob<'_>| {
        bytes += job.raw_bytes();
        bytes <= MOST_BYTES
    };
    let count = jobs.iter().take_while(fits).count();
    if count == 0 {
        return Ok(None);
    }
    let plan = BenchPlan { min_bytes: 0, runs: RUNS };
    let Some(measured) = backend.benchmark(&jobs[..count], plan)? else { return Ok(None) };
    Ok(Some(DeviceBenchmark {
        name: backend.device_name().unwrap_or_default().into(),
        raw_bytes: measured.raw_bytes,
        cpu_chunks: measured.cpu_chunks,
        compress: DeviceSpeeds::new(&measured.encode),
        decompress: DeviceSpeeds::new(&measured.decode),
    }))
}

//! What a back end has done so far.

use crate::job::{Decoded, EncodeJob};
use std::time::{Duration, Instant};

/// What a back end has done so far. The CPU's device figures stay at zero, and a device's clock is
/// read only during a benchmark.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    /// Chunks encoded or decoded.
    pub chunks: u64,
    /// Those of them that the CPU coded: on a device, the ones that its kernels do not cover.
    pub cpu_chunks: u64,
    /// The size of all their values.
    pub raw_bytes: u64,
    /// Time spent in calls.
    pub wall_time: Duration,
    /// Time in which a kernel ran.
    pub kernel_time: Duration,
    /// Time in which raw values crossed the link between host and device.
    pub transfer_time: Duration,
    /// Time in which both happened.
    pub overlapped_time: Duration,
    /// Bytes copied to the device.
    pub uploaded_bytes: u64,
    /// Bytes copied from the device.
    pub downloaded_bytes: u64,
    /// Groups of chunks that went through the device together.
    pub batches: u64,
    /// Allocations of device or pinned memory.
    pub allocations: u64,
}

impl Statistics {
    /// The share of the shorter of kernel time and transfer time that the other hid, from 0 to 1.
    pub fn overlap_ratio(&self) -> f64 {
        let shorter = self.kernel_time.min(self.transfer_time);
        if shorter.is_zero() { 0.0 } else { self.overlapped_time.div_duration_f64(shorter) }
    }

    /// Counts a call that encoded these jobs and began at `start`.
    pub fn count_encoded(&mut self, jobs: &[EncodeJob<'_>], start: Instant) {
        self.count(jobs.iter().map(EncodeJob::raw_bytes), start);
    }

    /// Counts a call that gave these results and began at `start`.
    pub fn count_decoded(&mut self, results: &[Decoded], start: Instant) {
        let size =
            |header: &amric_kernels::Header| header.layout.values() * header.precision.bytes();
        self.count(results.iter().map(|result| result.as_ref().map_or(0, size)), start);
    }

    /// Adds the counts of one batch on a device.
    pub fn count_batch(&mut self, batch: &Self) {
        self.batches += batch.batches;
        self.uploaded_bytes += batch.uploaded_bytes;
        self.downloaded_bytes += batch.downloaded_bytes;
    }

    fn count(&mut self, sizes: impl ExactSizeIterator<Item = usize>, start: Instant) {
        self.chunks += sizes.len() as u64;
        self.raw_bytes += sizes.sum::<usize>() as u64;
        self.wall_time += start.elapsed();
    }
}

//! The back end that runs on the host's threads, one chunk to a thread.

use crate::{Backend, Chunk, DecodeJob, Decoded, EncodeJob, Error, Statistics, Target, Values};
use amr_core::{Range, Real, View};
use rayon::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use sz_kernels::{Decoder, Encoder};

#[derive(Default)]
struct Worker {
    encoder: Encoder,
    decoder: Decoder,
    bytes: Vec<u8>,
}

/// Codes chunks of every preset on a pool of threads.
pub struct Cpu {
    pool: rayon::ThreadPool,
    workers: Vec<Mutex<Worker>>,
    statistics: Statistics,
}

impl Cpu {
    /// Starts `threads` threads; 0 means one for each core.
    pub fn new(threads: usize) -> Result<Self, Error> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::Threads(error.to_string()))?;
        let workers = (0..pool.current_num_threads()).map(|_| Mutex::default()).collect();
        Ok(Self { pool, workers, statistics: Statistics::default() })
    }

    /// Does `work` for each item on the pool, and returns the results in order.
    pub(crate) fn map<I: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> R + Send + Sync,
    ) -> Vec<R> {
        let items: Vec<I> = items.into_iter().collect();
        self.pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect())
    }

    fn worker(&self) -> MutexGuard<'_, Worker> {
        lock(&self.workers[self.pool.current_thread_index().unwrap_or(0)])
    }

    pub(crate) fn encode_one(&self, job: &EncodeJob<'_>) -> Result<Chunk, Error> {
        let Worker { encoder, bytes, .. } = &mut *self.worker();
        let summary = match &job.values {
            Values::F32(views) => encoder.encode(job.layout, views, &job.settings, bytes)?,
            Values::F64(views) => encoder.encode(job.layout, views, &job.settings, bytes)?,
            Values::Device(..) => return Err(Error::NotOnHost),
        };
        Ok(Chunk { bytes: bytes.clone(), summary })
    }

    pub(crate) fn decode_one(&self, job: &mut DecodeJob<'_>) -> Result<Decoded, Error> {
        match &mut job.target {
            Target::F32(out) => Ok(self.worker().decoder.decode(job.chunk, out)),
            Target::F64(out) => Ok(self.worker().decoder.decode(job.chunk, out)),
            Target::Device(..) => Err(Error::NotOnHost),
        }
    }
}

impl Backend for Cpu {
    fn ranges(&mut self, items: &[&Values<'_>]) -> Result<Vec<Range>, Error> {
        let start = Instant::now();
        let ranges = self.map(items, |values| range_on_host(values).ok_or(Error::NotOnHost));
        self.statistics.wall_time += start.elapsed();
        ranges.into_iter().collect()
    }

    fn encode(&mut self, jobs: &[EncodeJob<'_>]) -> Result<Vec<Chunk>, Error> {
        let start = Instant::now();
        let chunks = self.map(jobs, |job| self.encode_one(job));
        self.statistics.count_encoded(jobs, start);
        self.statistics.cpu_chunks = self.statistics.chunks;
        chunks.into_iter().collect()
    }

    fn decode(&mut self, jobs: &mut [DecodeJob<'_>]) -> Result<Vec<Decoded>, Error> {
        let start = Instant::now();
        let results = self.map(jobs, |job| self.decode_one(job));
        let results = results.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.statistics.count_decoded(&results, start);
        self.statistics.cpu_chunks = self.statistics.chunks;
        Ok(results)
    }

    fn statistics(&self) -> Statistics {
        self.statistics
    }
}

/// The range of the finite values, if they are on the host.
pub(crate) fn range_on_host(values: &Values<'_>) -> Option<Range> {
    match values {
        Values::F32(views) => Some(finite_range(views)),
        Values::F64(views) => Some(finite_range(views)),
        Values::Device(..) => None,
    }
}

fn finite_range<T: Real>(views: &[View<'_, T>]) -> Range {
    let values = views.iter().flat_map(View::rows).flatten().map(|value| value.to_f64());
    values.filter(|value| value.is_finite()).map(Range::at).fold(Range::EMPTY, Range::union)
}

/// Locks data that stays usable after a panic elsewhere.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

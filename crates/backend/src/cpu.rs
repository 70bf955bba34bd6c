//! The back end that runs on the host's threads, one chunk to a thread.

use crate::benchmark::{BenchPlan, Benchmark};
use crate::error::Error;
use crate::interface::Backend;
use crate::job::{Chunk, DecodeJob, Decoded, EncodeJob};
use crate::statistics::Statistics;
use crate::values::{Target, Values};
use amric_core::Range;
use amric_kernels::{Decoder, Encoder, Preset};
use rayon::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

#[derive(Default)]
struct Worker {
    encoder: Encoder,
    decoder: Decoder,
    bytes: Vec<u8>,
}

/// Codes chunks of every preset on a pool of threads.
pub struct Cpu {
    /// None for one thread, which is then the caller's own.
    pool: Option<rayon::ThreadPool>,
    workers: Vec<Mutex<Worker>>,
    statistics: Statistics,
}

impl Cpu {
    /// Starts `threads` threads; 0 means one for each core, and 1 works on the caller's thread.
    pub fn new(threads: usize) -> Result<Self, Error> {
        let pool =
            (threads != 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
        let pool = pool.transpose().map_err(|error| Error::Threads(error.to_string()))?;
        let threads = pool.as_ref().map_or(1, rayon::ThreadPool::current_num_threads);
        let workers = (0..threads).map(|_| Mutex::default()).collect();
        Ok(Self { pool, workers, statistics: Statistics::default() })
    }

    /// Does `work` for each item on the pool, and returns the results in order.
    pub fn map<I: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> R + Send + Sync,
    ) -> Vec<R> {
        let items: Vec<I> = items.into_iter().collect();
        match self.pool.as_ref().filter(|_| items.len() > 1) {
            Some(pool) => {
                pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect())
            }
            None => items.into_iter().map(work).collect(),
        }
    }

    /// Does `work` for each item, starting them in order. A quarter of the pool stays free for the
    /// short tasks that a device waits on.
    pub fn feed<I>(
        &self,
        items: impl Iterator<Item = I> + Send,
        work: impl Fn(I) -> Result<(), Error> + Send + Sync,
    ) -> Result<(), Error> {
        let threads = (self.workers.len() - self.workers.len() / 4).min(items.size_hint().0.max(1));
        let items = Mutex::new(items);
        let drain = |_| std::iter::from_fn(|| lock(&items).next()).try_for_each(&work);
        self.map(0..threads, drain).into_iter().collect()
    }

    fn worker(&self) -> MutexGuard<'_, Worker> {
        let thread = self.pool.as_ref().and_then(rayon::ThreadPool::current_thread_index);
        lock(&self.workers[thread.unwrap_or(0)])
    }

    /// Encodes one job on this thread, and does not count it.
    pub fn encode_one(&self, job: &EncodeJob<'_>) -> Result<Chunk, Error> {
        let Worker { encoder, bytes, .. } = &mut *self.worker();
        let summary = match &job.values {
            Values::F32(views) => encoder.encode(job.layout, views, &job.settings, bytes)?,
            Values::F64(views) => encoder.encode(job.layout, views, &job.settings, bytes)?,
            Values::Device(..) => return Err(Error::NotOnHost),
        };
        Ok(Chunk { bytes: bytes.clone(), summary })
    }

    /// Decodes one job on this thread, and does not count it.
    pub fn decode_one(&self, job: &mut DecodeJob<'_>) -> Result<Decoded, Error> {
        match &mut job.target {
            Target::F32(out) => Ok(self.worker().decoder.decode(job.chunk, out)),
            Target::F64(out) => Ok(self.worker().decoder.decode(job.chunk, out)),
            Target::Device(..) => Err(Error::NotOnHost),
        }
    }
}

impl Backend for Cpu {
    fn device_name(&self) -> Option<&str> {
        None
    }

    fn preset(&self, chosen: Option<Preset>) -> Result<Preset, Error> {
        Ok(chosen.unwrap_or_default())
    }

    fn batch_bytes(&self) -> usize {
        0
    }

    fn ranges(&mut self, items: &[&Values<'_>]) -> Result<Vec<Range>, Error> {
        let start = Instant::now();
        let ranges = self.map(items, |values| values.range_on_host().ok_or(Error::NotOnHost));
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

    fn benchmark(&mut self, _: &[EncodeJob<'_>], _: BenchPlan) -> Result<Option<Benchmark>, Error> {
        Ok(None)
    }
}

/// Locks data that stays usable after a panic elsewhere.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

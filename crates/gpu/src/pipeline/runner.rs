//! Runs a call's jobs, batch by batch, through the two slots.

use super::batch::Batch;
use super::device::Device;
use super::model::Model;
use super::schedule::{Cost, Limit};
use super::slot::Slot;
use super::timeline::{self, Interval, Profile};
use crate::driver::context::Context;
use crate::driver::stream::Event;
use crate::error::Result;
use crate::lock::lock;
use amric_backend::{Cpu, Error, Statistics};
use std::sync::{Arc, Mutex};
use std::time::Instant;

const SLOTS: usize = 2;
/// Raw bytes in the first batch that crosses the link.
const FIRST_BATCH: usize = 8 << 20;
/// Raw bytes in the largest batch, unless the caller sets another limit.
const LARGEST_BATCH: usize = 256 << 20;
/// The buffers leave at least half of the free device memory to the simulation.
const MEMORY_SHARE: usize = 2 * SLOTS;

/// Which way raw values cross the link. Each way has its own model.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Encode,
    Decode,
}

pub(crate) struct Pipeline {
    device: Device,
    slots: [Slot; SLOTS],
    models: [Model; 2],
    pub(crate) largest_batch: usize,
    pub(crate) statistics: Statistics,
    /// While a benchmark keeps a profile here, the device's clock times all work.
    pub(crate) profile: Option<Profile>,
}

/// The jobs of one batch.
struct Share<J> {
    /// The number of the first in the call.
    first: usize,
    jobs: Vec<J>,
    cost: Cost,
}

/// The jobs that no slot has taken, and what the others gave.
struct Progress<'a, J, R> {
    jobs: std::vec::IntoIter<J>,
    costs: &'a [Cost],
    batch_bytes: usize,
    model: &'a mut Model,
    results: Vec<(usize, Vec<R>)>,
    intervals: &'a mut Vec<Interval>,
    statistics: &'a mut Statistics,
}

impl<J, R> Progress<'_, J, R> {
    fn take(&mut self, limit: Limit) -> Option<Share<J>> {
        let first = self.costs.len() - self.jobs.len();
        let count = Limit { raw: self.batch_bytes, ..limit }.batch(&self.costs[first..]);
        let cost: Cost = self.costs[first..][..count].iter().copied().sum();
        self.batch_bytes = self.model.next(self.batch_bytes.max(cost.raw), limit.raw);
        (count > 0).then(|| Share { first, jobs: self.jobs.by_ref().take(count).collect(), cost })
    }
}

impl Pipeline {
    pub(crate) fn open(index: usize, threads: usize) -> Result<Self> {
        let device = Device::open(index, threads)?;
        Ok(Self {
            slots: [Slot::new(&device.context)?, Slot::new(&device.context)?],
            device,
            models: Default::default(),
            largest_batch: LARGEST_BATCH,
            statistics: Statistics::default(),
            profile: None,
        })
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.device.context
    }

    pub(crate) fn cpu(&self) -> &Cpu {
        &self.device.cpu
    }

    /// Sets the limit on this call's batches, and makes room for them in so many slots.
    fn reserve(&mut self, costs: &[Cost], total: Cost, slots: usize) -> Result<Limit> {
        // Values from the host need room twice: on their way in, and coded.
        let largest = self.largest_batch / if total.on_host > 0 { 2 } else { 1 };
        let mut limit = Limit { raw: largest.min(total.raw.div_ceil(slots)), memory: usize::MAX };
        let context = &self.device.context;
        let mut need = limit.room(costs);
        if !self.slots[..slots].iter().all(|slot| slot.holds(need)) {
            let held: usize = self.slots.iter().map(|slot| slot.room().device_bytes()).sum();
            limit.memory = (context.free_memory()? + held) / MEMORY_SHARE;
            need = limit.room(costs);
        }
        for slot in &mut self.slots[..slots] {
            self.statistics.allocations += slot.reserve(context, need)?;
        }
        Ok(limit)
    }

    /// An event that has just been reached, to count the device's time from.
    fn origin(&self) -> Result<Event> {
        let origin = Event::for_timing(self.context())?;
        self.device.link.record(&origin)?;
        origin.synchronize()?;
        Ok(origin)
    }

    /// Cuts `jobs` into batches, and has `work` turn each batch into one result per job.
    pub(crate) fn run<J: Send, R: Send>(
        &mut self,
        direction: Direction,
        jobs: Vec<J>,
        cost: fn(&J) -> Cost,
        work: fn(&mut Batch<'_>, Vec<J>) -> Result<Vec<R>>,
    ) -> Result<Vec<R>> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let costs: Vec<Cost> = jobs.iter().map(cost).collect();
        let total = costs.iter().copied().sum();
        let slots = jobs.len().min(SLOTS);
        let limit = self.reserve(&costs, total, slots)?;
        self.device.origin = self.profile.is_some().then(|| self.origin()).transpose()?;
        let device = &self.device;
        let mut intervals = Vec::new();
        let progress = Mutex::new(Progress {
            jobs: jobs.into_iter(),
            costs: &costs,
            batch_bytes: if total.on_host > 0 { FIRST_BATCH.min(limit.raw) } else { limit.raw },
            model: &mut self.models[direction as usize],
            results: Vec::new(),
            intervals: &mut intervals,
            statistics: &mut self.statistics,
        });
        let take = || lock(&progress).take(limit);
        let drive = |slot: &mut Slot| {
            while let Some(Share { first, jobs, cost }) = take() {
                let start = Instant::now();
                let mut batch = Batch::new(device, slot);
                let results = work(&mut batch, jobs)?;
                let (intervals, counts) = batch.finish()?;
                let mut progress = lock(&progress);
                if cost.on_host > 0 {
                    progress.model.observe(cost.on_host, start.elapsed().as_secs_f64());
                }
                progress.results.push((first, results));
                progress.intervals.extend(intervals);
                progress.statistics.count_batch(&counts);
            }
            Ok(())
        };
        let drive = |slot: &mut Slot| {
            drive(slot).inspect_err(|_| {
                lock(&progress).jobs = Vec::new().into_iter();
                // Nothing may still reach the caller's memory when the call returns.
                let _ = (device.link.synchronize(), slot.stream.synchronize());
            })
        };
        let [first, second] = &mut self.slots;
        if slots == 1 { drive(first) } else { side_by_side(|| drive(first), || drive(second)) }?;
        let mut results = std::mem::take(&mut lock(&progress).results);
        if let Some(profile) = &mut self.profile {
            timeline::account(&mut intervals, &mut self.statistics);
            timeline::add_to_profile(&intervals, profile);
        }
        results.sort_by_key(|(first, _)| *first);
        Ok(results.into_iter().flat_map(|(_, results)| results).collect())
    }
}

/// Runs `here` on this thread and `beside` on a new one. Both block, so neither suits a pool.
fn side_by_side(
    here: impl FnOnce() -> Result<()>,
    beside: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, beside);
        let thread = thread.map_err(|error| Error::Threads(error.to_string()))?;
        here().and(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

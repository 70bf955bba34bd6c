//! HPDR's pipeline and context cache: three streams over two sets of buffers that outlive a call.
//!
//! Each set has a host thread and a stream for its kernels, and takes whole batches in turn. Raw
//! values cross the link on the third stream, tied to the other two by events. So while one batch
//! is in its kernels, or the host builds its tables, the next is already crossing.

mod batch;
mod launch;
mod link;
mod model;
mod schedule;
mod timeline;

pub(crate) use batch::{Batch, Span, room};
pub(crate) use launch::TASK_ROOM;
pub(crate) use link::Source;
pub(crate) use schedule::Cost;

use crate::driver::{Context, Event, Module, Stream};
use crate::error::Result;
use crate::kernels;
use crate::lock::lock;
use amric_backend::{Cpu, Error, Statistics};
use batch::Lane;
use model::Model;
use schedule::Limit;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Arc, Mutex};
use timeline::Interval;

const LANES: usize = 2;
/// Raw bytes in the first batch that crosses the link.
const FIRST_BATCH: usize = 8 << 20;
/// Raw bytes in the largest batch, unless the caller sets another limit.
const LARGEST_BATCH: usize = 256 << 20;
/// The buffers leave at least half of the free device memory to the simulation.
const MEMORY_SHARE: usize = 2 * LANES;

/// What both lanes use.
struct Shared {
    context: Arc<Context>,
    module: Module,
    cpu: Cpu,
    link: Stream,
    turn: Mutex<()>,
    /// The start of the current call.
    origin: Event,
}

/// Which way raw values cross the link. Each way has its own model.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Encode,
    Decode,
}

pub(crate) struct Pipeline {
    shared: Shared,
    lanes: [Lane; LANES],
    models: [Model; 2],
    pub(crate) largest_batch: usize,
    pub(crate) statistics: Statistics,
    /// The seconds in each kernel, while a benchmark wants them.
    pub(crate) profile: Option<BTreeMap<&'static CStr, f64>>,
}

/// The jobs that no lane has taken, and what the others gave.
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
    /// The next batch: the number of its first job, its jobs, and their cost.
    fn take(&mut self, limit: Limit) -> Option<(usize, Vec<J>, Cost)> {
        let first = self.costs.len() - self.jobs.len();
        let count = Limit { raw: self.batch_bytes, ..limit }.batch(&self.costs[first..]);
        let cost: Cost = self.costs[first..][..count].iter().copied().sum();
        self.batch_bytes = self.model.next(self.batch_bytes.max(cost.raw), limit.raw);
        (count > 0).then(|| (first, self.jobs.by_ref().take(count).collect(), cost))
    }
}

impl Pipeline {
    pub(crate) fn open(index: usize, threads: usize) -> Result<Self> {
        let context = Context::open(index)?;
        let module = Module::load(&context, &kernels::compile(context.capability()?)?)?;
        let (link, origin) = (Stream::new(&context)?, Event::new(&context)?);
        let lanes = [Lane::new(&context)?, Lane::new(&context)?];
        let (cpu, turn) = (Cpu::new(threads)?, Mutex::default());
        Ok(Self {
            shared: Shared { context, module, cpu, link, turn, origin },
            lanes,
            models: Default::default(),
            largest_batch: LARGEST_BATCH,
            statistics: Statistics::default(),
            profile: None,
        })
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.shared.context
    }

    pub(crate) fn cpu(&self) -> &Cpu {
        &self.shared.cpu
    }

    /// Sets the limit on this call's batches, and makes room for them in `lanes` lanes.
    fn reserve(&mut self, costs: &[Cost], total: Cost, lanes: usize) -> Result<Limit> {
        // Values from the host need room twice: on their way in, and coded.
        let largest = self.largest_batch / if total.on_host > 0 { 2 } else { 1 };
        let mut limit = Limit { raw: largest.min(total.raw.div_ceil(lanes)), memory: usize::MAX };
        let context = &self.shared.context;
        let mut need = limit.room(costs);
        if !self.lanes[..lanes].iter().all(|lane| lane.holds(need)) {
            let held: Cost = self.lanes.iter().map(Lane::held).sum();
            limit.memory = (context.free_memory()? + held.mirrored + held.scratch) / MEMORY_SHARE;
            need = limit.room(costs);
        }
        for lane in &mut self.lanes[..lanes] {
            self.statistics.allocations += lane.reserve(context, need)?;
        }
        Ok(limit)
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
        let (total, lanes) = (costs.iter().copied().sum(), jobs.len().min(LANES));
        let limit = self.reserve(&costs, total, lanes)?;
        let shared = &self.shared;
        shared.link.record(&shared.origin)?;
        shared.origin.synchronize()?;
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
        let drive = |lane: &mut Lane| {
            while let Some((first, jobs, cost)) = take() {
                let mut batch = Batch::new(shared, lane);
                let results = work(&mut batch, jobs)?;
                let (intervals, counts) = batch.finish()?;
                let mut progress = lock(&progress);
                if let Some(sample) = timeline::sample(&intervals, cost.on_host) {
                    progress.model.observe(sample);
                }
                progress.results.push((first, results));
                progress.intervals.extend(intervals);
                progress.statistics.count_batch(&counts);
            }
            Ok(())
        };
        let drive = |lane: &mut Lane| {
            drive(lane).inspect_err(|_| {
                lock(&progress).jobs = Vec::new().into_iter();
                // Nothing may still reach the caller's memory when the call returns.
                let _ = (shared.link.synchronize(), lane.stream.synchronize());
            })
        };
        let [first, second] = &mut self.lanes;
        if lanes == 1 { drive(first) } else { side_by_side(|| drive(first), || drive(second)) }?;
        let mut results = std::mem::take(&mut lock(&progress).results);
        timeline::account(&mut intervals, &mut self.statistics);
        if let Some(profile) = &mut self.profile {
            timeline::profile(&intervals, profile);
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

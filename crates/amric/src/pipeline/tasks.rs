//! Runs tasks on all lanes and delivers their results in order, with few in flight.

use super::guard::{guarded, lock};
use super::workers::{Lane, Workers};
use crate::error::{Error, Result};
use amric_archive::format::{Job, Plan};
use amric_core::Hierarchy;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};

/// How many tasks for each lane may be started beyond the first that is not yet delivered.
const LOOKAHEAD: usize = 4;

struct Queue<R> {
    started: usize,
    delivered: usize,
    waiting: BTreeMap<usize, Result<R>>,
    /// Whether some lane is delivering. It does so without the lock, so the others go on.
    delivering: bool,
    error: Option<Error>,
}

impl Workers {
    /// Calls `work` for each of `count` tasks, and `deliver` with each result in turn. The first
    /// error in that order ends it.
    fn run<R: Send>(
        &self,
        count: usize,
        work: impl Fn(&mut Lane, usize) -> Result<R> + Sync,
        deliver: impl FnMut(usize, R) -> Result<()> + Send,
    ) -> Result<()> {
        let waiting = BTreeMap::new();
        let queue =
            Mutex::new(Queue { started: 0, delivered: 0, waiting, delivering: false, error: None });
        let (moved, deliver) = (Condvar::new(), Mutex::new(deliver));
        let window = LOOKAHEAD * self.lanes.len();
        let next = || {
            let blocked = |q: &mut Queue<R>| q.error.is_none() && q.started >= q.delivered + window;
            let mut q =
                moved.wait_while(lock(&queue), blocked).unwrap_or_else(PoisonError::into_inner);
            let task = Some(q.started).filter(|&task| task < count && q.error.is_none())?;
            q.started += 1;
            Some(task)
        };
        let hand_in = |task, result| {
            let mut guard = lock(&queue);
            guard.waiting.insert(task, result);
            while !guard.delivering && guard.error.is_none() {
                let due = guard.delivered;
                let Some(result) = guard.waiting.remove(&due) else { break };
                guard.delivering = true;
                drop(guard);
                let outcome = guarded(|| lock(&deliver)(due, result?));
                guard = lock(&queue);
                (guard.delivering, guard.delivered, guard.error) = (false, due + 1, outcome.err());
                moved.notify_all();
            }
        };
        self.pool.broadcast(|thread| {
            let Some(mut lane) = self.lanes.get(thread.index()).map(lock) else { return };
            while let Some(task) = next() {
                hand_in(
                    task,
                    self.progress.check().and_then(|()| guarded(|| work(&mut lane, task))),
                );
            }
        });
        lock(&queue).error.take().map_or(Ok(()), Err)
    }

    /// Like [`run`](Self::run), for tasks of these sizes in raw bytes, whose progress is shown.
    pub fn run_sized<R: Send>(
        &self,
        sizes: &[usize],
        work: impl Fn(&mut Lane, usize) -> Result<R> + Sync,
        mut deliver: impl FnMut(usize, R) -> Result<()> + Send,
    ) -> Result<()> {
        self.progress.start(sizes.iter().map(|&size| size as u64).sum());
        self.run(sizes.len(), work, |task, result| {
            self.progress.advance(sizes[task] as u64);
            deliver(task, result)
        })
    }

    /// Like [`run`](Self::run), for jobs in batches of the size that the back end likes. `work`
    /// returns one result for each job of its batch.
    pub fn run_jobs<R: Send>(
        &self,
        hierarchy: &Hierarchy,
        plan: &Plan,
        jobs: &[Job],
        work: impl Fn(&mut Lane, &[Job]) -> Result<Vec<R>> + Sync,
        mut deliver: impl FnMut(Job, R) -> Result<()> + Send,
    ) -> Result<()> {
        let mut batches: Vec<(std::ops::Range<usize>, usize)> = Vec::new();
        for (n, &job) in jobs.iter().enumerate() {
            let bytes = plan.raw_bytes(hierarchy, job);
            match batches.last_mut().filter(|(_, full)| *full < self.batch_bytes) {
                Some((span, full)) => (span.end, *full) = (n + 1, *full + bytes),
                None => batches.push((n..n + 1, bytes)),
            }
        }
        let batch = |task: usize| &jobs[batches[task].0.clone()];
        self.run_sized(
            &batches.iter().map(|(_, bytes)| *bytes).collect::<Vec<_>>(),
            |lane, task| work(lane, batch(task)),
            |task, results| {
                batch(task).iter().zip(results).try_for_each(|(&job, result)| deliver(job, result))
            },
        )
    }
}

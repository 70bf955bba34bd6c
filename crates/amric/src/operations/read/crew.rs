//! The threads of one read.
//!
//! They are started for it and end with it. That costs far less than decoding one chunk, and
//! unlike a pool it survives `fork`, which is how Python's `multiprocessing` starts its workers.

use crate::error::Result;
use crate::pipeline::guarded;
use crate::progress::Progress;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

#[derive(Clone, Debug)]
pub struct Crew {
    /// 0 is one for each core.
    pub threads: usize,
    pub progress: Progress,
}

impl Crew {
    /// Does each of `tasks`, each thread with a `State` of its own. The error is that of the first
    /// task that fails.
    pub fn run<Task: Sync, State: Default>(
        &self,
        tasks: &[Task],
        work: impl Fn(&mut State, &Task) -> Result<()> + Sync,
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let take_tasks = || {
            let mut state = State::default();
            loop {
                let number = next.fetch_add(1, Relaxed);
                let task = tasks.get(number)?;
                let outcome =
                    self.progress.check().and_then(|()| guarded(|| work(&mut state, task)));
                if let Err(error) = outcome {
                    next.store(tasks.len(), Relaxed);
                    return Some((number, error));
                }
            }
        };
        let failure = thread::scope(|scope| {
            // If the system gives no more threads, those that there are do the work.
            let start = |_| thread::Builder::new().spawn_scoped(scope, take_tasks).ok();
            let helpers: Vec<_> = (1..self.size(tasks.len())).map_while(start).collect();
            let own = take_tasks();
            let others = helpers.into_iter().filter_map(|helper| helper.join().expect("guarded"));
            others.chain(own).min_by_key(|(number, _)| *number)
        });
        failure.map_or(Ok(()), |(_, error)| Err(error))
    }

    fn size(&self, tasks: usize) -> usize {
        match self.threads {
            0 if tasks > 1 => thread::available_parallelism().map_or(1, NonZero::get).min(tasks),
            threads => threads.min(tasks),
        }
    }
}

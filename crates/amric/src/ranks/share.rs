//! Which rank does which work on a file. Every rank works it out alike, with no messages.

use super::team::Ranks;
use crate::Hierarchy;
use crate::pipeline::{Job, Plan};
use amric_plotfile::SideBytes;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// With this many chunks for each rank, a chunk's fields stay together at little cost in balance,
/// and a rank reads or writes whole boxes.
const CHUNKS_FOR_WHOLE_BOXES: usize = 16;

/// One rank's part of tasks that are dealt out in turn. Unlike [`Ranks`], it can go to other threads.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    rank: usize,
    ranks: usize,
}

impl Turn {
    /// That of a rank which does all tasks.
    pub const ALWAYS: Self = Self { rank: 0, ranks: 1 };

    pub fn of<T>(self, tasks: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        tasks.into_iter().skip(self.rank).step_by(self.ranks)
    }
}

impl Ranks {
    pub(crate) fn turn(&self) -> Turn {
        Turn { rank: self.rank(), ranks: self.size() }
    }

    /// This rank's share of `jobs`, in their order.
    pub(crate) fn share_jobs(&self, of: &Hierarchy, plan: &Plan, jobs: &[Job]) -> Vec<Job> {
        let mut tasks: Vec<_> =
            jobs.chunk_by(|a, b| (a.level, a.chunk) == (b.level, b.chunk)).collect();
        if tasks.len() < CHUNKS_FOR_WHOLE_BOXES * self.size() {
            tasks = jobs.chunks(1).collect();
        }
        let size = |task: &&[Job]| task.len() * plan.raw_bytes(of, task[0]);
        let sizes: Vec<_> = tasks.iter().map(size).collect();
        self.share(&sizes).into_iter().flat_map(|n| tasks[n]).copied().collect()
    }

    /// This rank's share of tasks of these sizes, rising.
    pub(crate) fn share(&self, sizes: &[usize]) -> Vec<usize> {
        share(sizes, self.rank(), self.size())
    }

    /// This rank's share of the blocks of side bytes.
    pub(crate) fn share_blocks(&self, side: &SideBytes) -> Vec<usize> {
        self.share(&(0..side.blocks()).map(|block| side.block_bytes(block)).collect::<Vec<_>>())
    }
}

/// The tasks of `rank`, rising, when each task, largest first, goes to the rank that has least.
fn share(sizes: &[usize], rank: usize, ranks: usize) -> Vec<usize> {
    let mut tasks: Vec<_> = (0..sizes.len()).collect();
    tasks.sort_by_key(|&task| Reverse(sizes[task]));
    let mut loads: BinaryHeap<_> = (0..ranks).map(|rank| Reverse((0, rank))).collect();
    tasks.retain(|&task| {
        let Reverse((load, owner)) = &mut *loads.peek_mut().expect("there is a rank");
        *load += sizes[task];
        *owner == rank
    });
    tasks.sort_unstable();
    tasks
}

#[cfg(test)]
mod tests {
    use super::share;

    #[test]
    fn every_task_has_one_rank_and_loads_are_even() {
        let sizes: Vec<_> = (0..200).map(|n| 1 + n * n % 97).collect();
        for ranks in [1, 2, 7, 300] {
            let shares: Vec<_> = (0..ranks).map(|rank| share(&sizes, rank, ranks)).collect();
            let mut all = shares.concat();
            all.sort_unstable();
            assert!(all.into_iter().eq(0..sizes.len()));
            let load = |tasks: &Vec<usize>| tasks.iter().map(|&task| sizes[task]).sum::<usize>();
            let even = sizes.iter().sum::<usize>() / ranks;
            assert!(shares.iter().all(|tasks| load(tasks) <= (even + even / 50).max(97)));
        }
    }
}

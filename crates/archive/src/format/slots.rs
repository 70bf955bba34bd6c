//! Where chunks lie in the dataset of their level.

use super::plan::{Job, Plan};

/// A level's dataset has a slot for each chunk of each field, all as long as the largest chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slots {
    /// The chunks in each field.
    pub chunks: usize,
    /// The elements of a slot.
    pub length: usize,
}

impl Slots {
    pub fn of(plan: &Plan, level: usize) -> Self {
        let chunks = plan.0[level].len();
        let values = |chunk| plan.values(Job { level, chunk, field: 0 });
        Self { chunks, length: (0..chunks).map(values).max().unwrap_or(0) }
    }

    /// The element at which a job's chunk starts.
    pub fn start(self, job: Job) -> u64 {
        (job.field * self.chunks + job.chunk) as u64 * self.length as u64
    }
}

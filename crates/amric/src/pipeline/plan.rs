//! Which boxes each chunk holds, and the jobs that follow from that.

use amric_core::{Hierarchy, Piece, plan_chunks};

/// One field of one chunk of a level: the unit of work, of storage and of damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Job {
    pub level: usize,
    pub chunk: usize,
    pub field: usize,
}

/// The pieces of each chunk of each level.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan(pub Vec<Vec<Vec<Piece>>>);

impl Plan {
    /// The plan for a hierarchy whose boxes are all at hand.
    pub fn of(hierarchy: &Hierarchy) -> Self {
        Self(hierarchy.levels.iter().map(|l| plan_chunks(l, 0..l.boxes.len())).collect())
    }

    pub fn pieces(&self, job: Job) -> &[Piece] {
        &self.0[job.level][job.chunk]
    }

    pub fn values(&self, job: Job) -> usize {
        self.pieces(job).iter().map(|piece| piece.region.cells()).sum()
    }

    pub fn raw_bytes(&self, hierarchy: &Hierarchy, job: Job) -> usize {
        self.values(job) * hierarchy.levels[job.level].precision.bytes()
    }

    /// The jobs for `fields` on the first `levels`. The fields of a chunk come together, as they
    /// do in a plotfile.
    pub fn jobs(&self, levels: usize, fields: &[usize]) -> Vec<Job> {
        let chunks = (0..levels).flat_map(|l| (0..self.0[l].len()).map(move |chunk| (l, chunk)));
        let jobs = |(level, chunk)| fields.iter().map(move |&field| Job { level, chunk, field });
        chunks.flat_map(jobs).collect()
    }

    /// The jobs for everything.
    pub fn all_jobs(&self, hierarchy: &Hierarchy) -> Vec<Job> {
        self.jobs(self.0.len(), &(0..hierarchy.fields.len()).collect::<Vec<_>>())
    }
}

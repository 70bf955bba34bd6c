//! Which boxes each chunk holds, and the jobs that follow from that.

use super::section::Parsed;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Hierarchy, Level, Piece, plan_chunks};

/// The most values in a chunk of an archive: room above today's plan, and a limit on memory.
const MAX_CHUNK_VALUES: usize = 1 << 24;

/// One field of one chunk of a level: the unit of work, of storage and of damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Job {
    /// The level.
    pub level: usize,
    /// The number of the chunk among those of one field on the level.
    pub chunk: usize,
    /// The field.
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

    /// The boxes, or parts of boxes, that a job holds.
    pub fn pieces(&self, job: Job) -> &[Piece] {
        &self.0[job.level][job.chunk]
    }

    /// The number of a job's values.
    pub fn values(&self, job: Job) -> usize {
        self.pieces(job).iter().map(|piece| piece.region.cells()).sum()
    }

    /// The size of a job's values.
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

    /// The number of chunks in one field, over all levels.
    pub fn chunks(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    pub(super) fn write(&self, hierarchy: &Hierarchy, out: &mut Vec<u8>) {
        for (chunks, level) in self.0.iter().zip(&hierarchy.levels) {
            write_chunks(chunks, level, out);
        }
    }

    pub(super) fn read(input: &mut Reader<'_>, hierarchy: &Hierarchy) -> Parsed<Self> {
        let levels = hierarchy.levels.iter().map(|level| read_chunks(input, level));
        levels.collect::<Parsed<_>>().map(Self)
    }
}

fn write_chunks(chunks: &[Vec<Piece>], level: &Level, out: &mut Vec<u8>) {
    let is_part = |piece: &&Piece| piece.region != level.stored_box(piece.box_index);
    let parts: Vec<_> = chunks.iter().flatten().filter(is_part).map(|p| p.region).collect();
    out.put_boxes(&parts);
    out.put_varint(chunks.len() as u64);
    chunks.iter().for_each(|pieces| out.put_varint(pieces.len() as u64));
    let mut last = 0;
    for piece in chunks.iter().flatten() {
        out.put_signed((piece.box_index as i64 - last) * 2 + i64::from(is_part(&piece)));
        last = piece.box_index as i64;
    }
}

fn read_chunks(input: &mut Reader<'_>, level: &Level) -> Parsed<Vec<Vec<Piece>>> {
    const MISFIT: Malformed = Malformed("its chunks do not hold each box once");
    let mut parts = input.boxes()?.into_iter();
    let lengths = (0..input.count()?).map(|_| input.count()).collect::<Parsed<Vec<_>>>()?;
    let mut missing: Vec<_> = (0..level.boxes.len()).map(|b| level.stored_box(b).cells()).collect();
    let mut box_index = 0usize;
    let mut piece = || {
        let code = input.signed()?;
        let next = box_index.checked_add_signed((code >> 1) as isize);
        box_index = next.filter(|&b| b < level.boxes.len()).ok_or(MISFIT)?;
        let whole = level.stored_box(box_index);
        let region = if code & 1 == 1 { parts.next() } else { Some(whole) };
        let region = region.filter(|region| whole.contains(region)).ok_or(MISFIT)?;
        missing[box_index] = missing[box_index].checked_sub(region.cells()).ok_or(MISFIT)?;
        Ok(Piece { box_index, region })
    };
    let chunk = |length: usize| {
        let pieces = (0..length).map(|_| piece()).collect::<Parsed<Vec<_>>>()?;
        let values: usize = pieces.iter().map(|piece| piece.region.cells()).sum();
        let fits = (1..=MAX_CHUNK_VALUES).contains(&values);
        fits.then_some(pieces).ok_or(Malformed("a chunk is empty or beyond the limit"))
    };
    let chunks = lengths.into_iter().map(chunk).collect::<Parsed<_>>()?;
    if missing.iter().all(|&cells| cells == 0) { Ok(chunks) } else { Err(MISFIT) }
}

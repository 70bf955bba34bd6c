//! Hands the means of each restored chunk to the coarser chunks under it, so that a restore decodes
//! each chunk once, however many levels lie below.
//!
//! Chunks are restored depth first, each right after those over it, so few means wait at a time.
//! The relay only saves work: a chunk that finds none of them here decodes the finer one itself.

use super::shares::Shares;
use crate::pipeline::{Buffer, Contents, Job, lock};
use amric_core::{Piece, View, with_real};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

/// The most bytes of means that wait.
const CAPACITY: usize = 256 << 20;
/// The fields that go through the levels together. More would need more room, and fewer would leave
/// every box unfinished for longer.
const FIELDS_TOGETHER: usize = 8;

/// A level, and a chunk of it.
type Place = (usize, usize);

pub struct Relay {
    /// For each chunk that is restored, the chunks of the next level that lie over it.
    finer: BTreeMap<Place, BTreeSet<usize>>,
    waiting: Mutex<Waiting>,
}

#[derive(Default)]
struct Waiting {
    /// How many coarser jobs have yet to finish under each job.
    readers: HashMap<Job, usize>,
    /// The shares of each piece of a job.
    shares: HashMap<Job, Arc<[Shares]>>,
    bytes: usize,
}

impl Relay {
    /// A relay between `jobs`, if their mesh can use one.
    pub fn new(contents: &Contents, jobs: &[Job]) -> Option<Self> {
        if !contents.index.dropped || contents.version == 1 {
            return None;
        }
        let places: BTreeSet<_> = jobs.iter().map(|job| (job.level, job.chunk)).collect();
        let finer = places.into_par_iter().map(|place| (place, chunks_over(contents, place)));
        let relay = Self { finer: finer.collect(), waiting: Mutex::default() };
        for over in jobs.iter().flat_map(|&job| relay.over(job)) {
            *lock(&relay.waiting).readers.entry(over).or_default() += 1;
        }
        Some(relay)
    }

    /// Its `jobs` in the order in which to do them.
    pub fn order(&self, jobs: &[Job]) -> Vec<Job> {
        let mut turns = HashMap::new();
        self.finer.keys().for_each(|&place| self.visit(place, &mut turns));
        let mut jobs = jobs.to_vec();
        jobs.sort_by_key(|job| (job.field / FIELDS_TOGETHER, turns[&(job.level, job.chunk)]));
        jobs
    }

    fn visit(&self, place: Place, turns: &mut HashMap<Place, usize>) {
        if let Some(finer) = self.finer.get(&place).filter(|_| !turns.contains_key(&place)) {
            finer.iter().for_each(|&chunk| self.visit((place.0 + 1, chunk), turns));
            turns.insert(place, turns.len());
        }
    }

    fn over(&self, Job { level, chunk, field }: Job) -> impl Iterator<Item = Job> {
        self.finer[&(level, chunk)].iter().map(move |&chunk| Job { level: level + 1, chunk, field })
    }

    pub(super) fn shares(&self, job: Job) -> Option<Arc<[Shares]>> {
        lock(&self.waiting).shares.get(&job).cloned()
    }

    /// Ends a job: hands on the means of its `values`, if it has any, and lets go of those over it.
    pub fn finish(&self, contents: &Contents, job: Job, values: Option<&Buffer>) {
        let is_wanted = |now: &Waiting| now.readers.contains_key(&job) && now.bytes < CAPACITY;
        let values = values.filter(|_| is_wanted(&lock(&self.waiting)));
        let own = values.and_then(|values| shares_of(contents, job, values));
        let mut waiting = lock(&self.waiting);
        if let Some(own) = own.filter(|_| is_wanted(&waiting)) {
            waiting.bytes += bytes(&own);
            waiting.shares.insert(job, own);
        }
        for over in self.over(job) {
            let readers = waiting.readers.get_mut(&over).expect("this job is one of its readers");
            *readers -= 1;
            if *readers == 0 {
                waiting.readers.remove(&over);
                waiting.bytes -= waiting.shares.remove(&over).map_or(0, |gone| bytes(&gone));
            }
        }
    }
}

fn chunks_over(contents: &Contents, (level, chunk): Place) -> BTreeSet<usize> {
    let Some(ratio) = contents.index.hierarchy.averaging_ratio(level) else {
        return BTreeSet::new();
    };
    let over = |piece: &Piece| contents.find(level + 1, &piece.region.refine(ratio));
    contents.index.plan.0[level][chunk].iter().flat_map(over).map(|found| found.chunk).collect()
}

/// What each piece of a job adds to the level below. Ghost cells add nothing.
fn shares_of(contents: &Contents, job: Job, values: &Buffer) -> Option<Arc<[Shares]>> {
    let (hierarchy, pieces) = (&contents.index.hierarchy, contents.index.plan.pieces(job));
    let (level, ratio) = (&hierarchy.levels[job.level], hierarchy.averaging_ratio(job.level - 1)?);
    let regions: Vec<_> = pieces.iter().map(|piece| piece.region).collect();
    with_real!(level.precision, T => {
        let of = |(view, piece): (View<'_, T>, &Piece)| {
            let valid = piece.region.intersect(&level.boxes[piece.box_index]);
            let none = || Shares { cells: piece.region, sums: Vec::new() };
            valid.map_or_else(none, |valid| Shares::of(&view.part(valid), ratio))
        };
        Some(View::packed(&regions, values.values::<T>()).into_iter().zip(pieces).map(of).collect())
    })
}

fn bytes(pieces: &[Shares]) -> usize {
    pieces.iter().map(|shares| size_of::<Shares>() + size_of_val(&shares.sums[..])).sum()
}

#[cfg(test)]
mod tests {
    use crate::pipeline::{PartStore, Restored, decode, lock};
    use crate::{Archive, Bound, BoxValues, CompressOptions, Covered, Engine, Ranks, Result};
    use crate::{Hierarchy, IndexBox, Level, Precision, Snapshot};
    use amric_archive::{Store, format::Part};
    use std::borrow::Cow;
    use std::sync::{Arc, Mutex};

    struct Counting(Arc<Store>, Mutex<usize>);

    impl PartStore for Counting {
        fn part(&self, part: Part) -> Result<Cow<'_, [u8]>> {
            *lock(&self.1) += 1;
            self.0.part(part)
        }
    }

    #[test]
    fn a_restore_reads_each_chunk_once_however_many_levels_drop_cells() {
        let cube = IndexBox::new([0; 3], [7; 3]);
        let level = |n: u32| Level {
            domain: cube.refine([1 << n; 3]),
            boxes: vec![cube],
            ghost: [0; 3],
            nodal: [false; 3],
            precision: Precision::F64,
            cell_size: [0.125 / f64::from(1 << n); 3],
            step: 0,
        };
        let mut snapshot = Snapshot::new(Hierarchy {
            dims: 3,
            fields: vec!["a".into()],
            time: 0.0,
            prob_lo: [0.0; 3],
            prob_hi: [1.0; 3],
            coordinate_system: 0,
            levels: (0..6).map(level).collect(),
        });
        let values: Vec<_> = (0..512).map(|n| f64::from(n).sqrt()).collect();
        (0..6).for_each(|level| snapshot.add(level, 0, 0..1, BoxValues::host(cube, &values)));
        let (folder, mut engine) = (tempfile::tempdir().unwrap(), Engine::cpu(1).unwrap());
        let (path, mut options) =
            (folder.path().join("a.h5"), CompressOptions::new(Bound::Abs(0.01)));
        options.covered = Covered::Drop;
        engine.write(&Ranks::alone(), &snapshot, &path, &options).unwrap();

        let Archive { index, store, .. } = Archive::open(&path).unwrap();
        let counting = Arc::new(Counting(store.clone(), Mutex::new(0)));
        let contents = Archive::assemble(index, store, counting.clone()).contents;
        let jobs = contents.index.plan.all_jobs(&contents.index.hierarchy);
        let has_holes =
            |_, restored: Result<Restored<'_>>| Ok(!restored?.dropped.concat().is_empty());
        let mut with_holes = 0;
        let count = |_, has| {
            with_holes += usize::from(has);
            Ok(())
        };
        decode(&engine.workers, &contents, &jobs, has_holes, count).unwrap();
        assert_eq!((with_holes, *lock(&counting.1)), (5, 6));
    }
}

//! Writing an archive straight from a simulation's memory. A chunk holds boxes of one rank, so raw
//! values never move between ranks.

mod snapshot;
mod values;

pub use snapshot::Snapshot;
pub use values::BoxValues;

use crate::pipeline::{Encoding, Job, Plan};
use crate::{CompressOptions, CompressReport, Engine, Error, Hierarchy, Level, Ranks, Result};
use amric_core::{BoxIndex, plan_chunks};
use snapshot::about_box;
use std::path::Path;

impl Engine {
    /// Collective: compresses the boxes of all `ranks` into an archive at rank 0's `output`, which
    /// appears only once it is whole and on the disk. A relative bound uses the range over all
    /// ranks. Keep the engine and the ranks for the next write, which then reuses their threads,
    /// buffers and GPU context.
    ///
    /// ```
    /// use amric::{Archive, Bound, BoxValues, CompressOptions, Engine, Ranks, Snapshot};
    /// use amric::{Hierarchy, IndexBox, Level, Precision};
    ///
    /// # let scratch = tempfile::tempdir()?;
    /// # let path = scratch.path().join("plt00010.h5");
    /// let domain = IndexBox::new([0; 3], [15; 3]);
    /// let level = Level {
    ///     domain,
    ///     boxes: vec![domain],
    ///     ghost: [0; 3],
    ///     nodal: [false; 3],
    ///     precision: Precision::F64,
    ///     cell_size: [1.0 / 16.0; 3],
    ///     step: 10,
    /// };
    /// let mut snapshot = Snapshot::new(Hierarchy {
    ///     dims: 3,
    ///     fields: vec!["density".into()],
    ///     time: 0.5,
    ///     prob_lo: [0.0; 3],
    ///     prob_hi: [1.0; 3],
    ///     coordinate_system: 0,
    ///     levels: vec![level],
    /// });
    /// // The simulation's array has two ghost cells on each side, which are skipped.
    /// let cells = domain.grow([2; 3]);
    /// let density = vec![1.25; cells.cells()];
    /// snapshot.add(0, 0, 0..1, BoxValues::host(cells, &density));
    ///
    /// let options = CompressOptions::new(Bound::Rel(1e-3));
    /// Engine::cpu(0)?.write(&Ranks::alone(), &snapshot, &path, &options)?;
    /// assert_eq!(Archive::open(&path)?.read_box::<f64>(0, 0, 0)?[[3, 2, 1]], 1.25);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write(
        &mut self,
        ranks: &Ranks,
        snapshot: &Snapshot<'_>,
        output: impl AsRef<Path>,
        options: &CompressOptions,
    ) -> Result<CompressReport> {
        let (engine, hierarchy, rank) = (&*self, snapshot.hierarchy(), ranks.rank());
        let own = ranks.agree(snapshot.own_boxes())?;
        ranks.check_alike(hierarchy, (options, engine.preset(options.preset).ok()))?;
        let all = ranks.gather(&own)?;
        let (mut encoding, jobs) = ranks.each(engine, || {
            if options.verify {
                return Err(Error::usage(
                    "only an archive of a plotfile can be verified against it",
                ));
            }
            let (plan, jobs) = plan(hierarchy, &all, rank)?;
            Ok((Encoding::new(engine, snapshot, plan, options)?, jobs))
        })?;
        ranks.staged((output.as_ref(), options.force), None, |path| {
            engine.write_archive(ranks, (&mut encoding, &jobs), None, path)
        })
    }
}

/// The plan for boxes whose rank, level and index `all` lists in that order, and the jobs of `rank`.
fn plan(of: &Hierarchy, all: &[(usize, [u64; 2])], rank: usize) -> Result<(Plan, Vec<Job>)> {
    let mut owners: Vec<_> = of.levels.iter().map(|level| vec![None; level.boxes.len()]).collect();
    let (mut plan, mut jobs) = (Plan(vec![Vec::new(); of.levels.len()]), Vec::new());
    for group in all.chunk_by(|a, b| (a.0, a.1[0]) == (b.0, b.1[0])) {
        let (owner, level) = (group[0].0, group[0].1[0] as usize);
        let boxes = group.iter().map(|(_, [_, index])| *index as usize);
        for index in boxes.clone() {
            if let Some(other) = owners[level][index].replace(owner) {
                return Err(about_box(
                    level,
                    index,
                    format!("ranks {other} and {owner} both give it"),
                ));
            }
        }
        let first = plan.0[level].len();
        plan.0[level].extend(plan_chunks(&of.levels[level], boxes.clone()));
        if owner == rank {
            check_apart(level, &of.levels[level], boxes)?;
            let fields = |chunk| (0..of.fields.len()).map(move |field| Job { level, chunk, field });
            jobs.extend((first..plan.0[level].len()).flat_map(fields));
        }
    }
    if of.fields.is_empty() {
        return Ok((Plan::of(of), jobs));
    }
    for (level, owners) in owners.iter().enumerate() {
        if let Some(index) = owners.iter().position(Option::is_none) {
            return Err(about_box(level, index, "no rank gives its values"));
        }
    }
    Ok((plan, jobs))
}

/// Fails if one of `boxes` shares cells with any other box of its level. Nodes may be shared.
fn check_apart(number: usize, level: &Level, mut boxes: impl Iterator<Item = usize>) -> Result<()> {
    if level.nodal != [false; 3] {
        return Ok(());
    }
    let space = BoxIndex::new(level.boxes.iter().copied());
    boxes.try_for_each(|index| {
        match space.meeting(&level.boxes[index]).into_iter().find(|(other, _)| *other != index) {
            Some((other, _)) => Err(about_box(number, index, format!("it overlaps box {other}"))),
            None => Ok(()),
        }
    })
}

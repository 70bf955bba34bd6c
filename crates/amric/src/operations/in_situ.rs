//! Writing an archive straight from a simulation's memory. A chunk holds boxes of one rank, so raw
//! values never move between ranks.

use super::compress::{Label, MeshShare, Work, write_archive};
use crate::output::leftovers;
use crate::pipeline::{Encoding, Job, Plan, Workers};
use crate::source::{Snapshot, about_box};
use crate::{CompressOptions, CompressReport, Error, Hierarchy, Level, Ranks, Result};
use amric_core::{BoxIndex, plan_chunks};
use std::path::Path;

/// Collective: see [`Engine::write`](crate::Engine::write).
pub fn write(
    workers: &Workers,
    ranks: &Ranks,
    snapshot: &Snapshot<'_>,
    output: &Path,
    options: &CompressOptions,
) -> Result<CompressReport> {
    let (hierarchy, rank) = (snapshot.hierarchy(), ranks.rank());
    let own = ranks.agree(snapshot.own_boxes())?;
    ranks.check_alike(hierarchy, (options, workers.preset(options.preset).ok()))?;
    let all = ranks.gather(&own)?;
    let mesh = ranks.each(workers, || {
        if options.verify {
            return Err(Error::usage("only an archive of a plotfile can be verified against it"));
        }
        let (plan, jobs) = plan(hierarchy, &all, rank)?;
        Ok(MeshShare { encoding: Encoding::new(workers, snapshot, plan, options)?, jobs })
    })?;
    let mut report = ranks.staged(output, options.force, None, |path| {
        write_archive(workers, ranks, &mut Work::of_mesh(mesh), &Label::new(None, options), path)
    })?;
    report.warnings.extend(repeated_values(ranks, snapshot));
    report.warnings.extend(ranks.on_first(|| Ok(leftovers(output)))?.unwrap_or_default());
    Ok(report)
}

/// Collective: the warning for strides that give several fields or cells the same values.
fn repeated_values(ranks: &Ranks, snapshot: &Snapshot<'_>) -> Option<String> {
    let mut boxes = [snapshot.repeating_boxes()];
    ranks.sum(&mut boxes);
    (boxes[0] > 0).then(|| {
        format!(
            "in {} of the boxes a stride is 0 or equals another, so several fields or cells were \
             stored from one place; give the strides along x, y and z and from field to field",
            boxes[0]
        )
    })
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

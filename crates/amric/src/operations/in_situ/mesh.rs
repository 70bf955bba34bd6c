//! Which rank has which boxes, and the chunks that follow from that.

use crate::error::Result;
use crate::pipeline::{Job, Plan};
use crate::ranks::Ranks;
use crate::source::{Snapshot, about_box};
use amric_core::{BoxIndex, Hierarchy, Level, plan_chunks};

/// Collective: the warning for strides that give several fields or cells the same values.
pub fn repeated_values(ranks: &Ranks, snapshot: &Snapshot<'_>) -> Option<String> {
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
pub fn plan(of: &Hierarchy, all: &[(usize, [u64; 2])], rank: usize) -> Result<(Plan, Vec<Job>)> {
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

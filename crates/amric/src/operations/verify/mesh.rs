//! Decodes every chunk of a mesh, and compares it with the original.

use super::errors::{FieldErrors, Sums};
use super::report::Damage;
use crate::error::{Result, finding};
use crate::pipeline::{Buffer, Contents, Job, Restored, Source, Workers, decode, lock};
use amric_core::Coverage;
use std::sync::Mutex;

/// What the check of one mesh found.
pub struct MeshFindings {
    /// The errors of each field, if there was an original.
    pub fields: Vec<FieldErrors>,
    pub damage: Vec<Damage>,
}

/// The `original` has the boxes of the archive's mesh, and reads its values from files.
pub fn compare_mesh(
    workers: &Workers,
    original: Option<&dyn Source>,
    contents: &Contents,
) -> Result<MeshFindings> {
    let (index, hierarchy) = (&contents.index, &contents.index.hierarchy);
    let levels = 0..if original.is_some() { hierarchy.levels.len() } else { 0 };
    let coverage: Vec<_> = levels.map(|level| Coverage::new(hierarchy, level)).collect();
    let spare_buffers = Mutex::new(Vec::<Buffer>::new());
    let measure = |job: Job, restored: Restored<'_>| {
        let Some(original) = original else { return Ok(Sums::EMPTY) };
        let mut buffer = lock(&spare_buffers).pop().unwrap_or_default();
        original.values(job, restored.pieces, &mut buffer)?;
        let sums = Sums::of(index, job, &coverage[job.level], &buffer, &restored);
        lock(&spare_buffers).push(buffer);
        Ok(sums)
    };
    let damaged = |job: Job, problem| {
        let mut boxes: Vec<_> = index.plan.pieces(job).iter().map(|p| p.box_index).collect();
        boxes.dedup();
        Damage {
            owner: Some(index.name.clone()).filter(|name| !name.is_empty()),
            field: Some(hierarchy.fields[job.field].clone()),
            level: Some(job.level),
            boxes,
            problem,
        }
    };
    let (mut totals, mut damage) = (vec![Sums::EMPTY; index.fields.len()], Vec::new());
    decode(
        workers,
        contents,
        &index.plan.all_jobs(hierarchy),
        |job, restored| finding(restored.and_then(|restored| measure(job, restored))),
        |job, found| {
            match found {
                Ok(sums) => totals[job.field].add(&sums),
                Err(problem) => damage.push(damaged(job, problem)),
            }
            Ok(())
        },
    )?;
    let totals = totals.iter().enumerate().filter(|_| original.is_some());
    let fields = totals.map(|(field, sums)| sums.report(index, field)).collect();
    Ok(MeshFindings { fields, damage })
}

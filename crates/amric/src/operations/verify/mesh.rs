//! Decodes every chunk of a mesh, and compares it with the original.

use super::errors::{FieldErrors, Sums};
use super::needs::{Meters, measured};
use super::report::Damage;
use crate::error::{Result, finding};
use crate::pipeline::{Buffer, ChunkPair, Contents, Job, Restored, Source, Workers, decode, lock};
use crate::science::{Gauge, Reading};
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
    let meters = Meters::new(contents, original.is_some())?;
    let spare_buffers = Mutex::new(Vec::<Buffer>::new());
    let measure = |job: Job, restored: Restored<'_>| {
        let Some(original) = original else { return Ok((Sums::EMPTY, Vec::new())) };
        let mut buffer = lock(&spare_buffers).pop().unwrap_or_default();
        let values = original.values(job, restored.pieces, &mut buffer)?;
        let mut readings: Vec<Reading> = Vec::new();
        if meters.of(job.field).next().is_some() {
            let covered: Vec<_> =
                restored.pieces.iter().map(|p| coverage[job.level].of(p)).collect();
            let (level, original, covered) = (job.level, &values, &covered[..]);
            let boxes =
                ChunkPair { hierarchy, level, original, restored: &restored, covered }.boxes()?;
            readings.extend(meters.of(job.field).map(|meter| meter.read(&boxes)));
        }
        let sums = Sums::of(index, job, &coverage[job.level], &buffer, &restored);
        lock(&spare_buffers).push(buffer);
        Ok((sums, readings))
    };
    let (mut totals, mut damage) = (vec![Sums::EMPTY; index.fields.len()], Vec::new());
    let gauges = |field| meters.of(field).map(Gauge::new).collect();
    let mut gauges: Vec<Vec<_>> = (0..index.fields.len()).map(gauges).collect();
    decode(
        workers,
        contents,
        &index.plan.all_jobs(hierarchy),
        |job, restored| finding(restored.and_then(|restored| measure(job, restored))),
        |job, found| {
            match found {
                Ok((sums, readings)) => {
                    totals[job.field].add(&sums);
                    gauges[job.field].iter_mut().zip(readings).for_each(|(gauge, r)| gauge.add(r));
                }
                Err(problem) => damage.push(Damage::of_chunk(index, job, problem)),
            }
            Ok(())
        },
    )?;
    let totals = totals.iter().enumerate().filter(|_| original.is_some());
    let report = |(field, sums): (usize, &Sums)| {
        let errors = sums.report(index, field);
        let needs = measured(&index.fields[field], errors.integral_change, &gauges[field]);
        FieldErrors { needs, ..errors }
    };
    let fields = totals.map(report).collect();
    Ok(MeshFindings { fields, damage })
}

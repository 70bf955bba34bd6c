//! Decodes every chunk of a mesh, and compares it with the original.

use super::errors::{FieldErrors, Sums};
use super::needs::{Meters, measured};
use super::report::Damage;
use crate::error::{Result, finding};
use crate::pipeline::{Buffer, ChunkPair, Contents, Job, Restored, Source, Workers, decode, lock};
use crate::ranks::Ranks;
use crate::science::{Gauge, Reading};
use amric_core::Coverage;
use std::sync::Mutex;

/// What the check of one mesh found.
pub struct MeshFindings {
    /// The errors of each field, if there was an original.
    pub fields: Vec<FieldErrors>,
    /// The damage in this rank's share.
    pub damage: Vec<Damage>,
}

/// Collective. The `original` has the boxes of the archive's mesh, and reads its values from files.
pub fn compare_mesh(
    workers: &Workers,
    ranks: &Ranks,
    original: Option<&dyn Source>,
    contents: &Contents,
) -> Result<MeshFindings> {
    let (index, hierarchy) = (&contents.index, &contents.index.hierarchy);
    let jobs = ranks.share_jobs(hierarchy, &index.plan, &index.plan.all_jobs(hierarchy));
    let meters = ranks.each(workers, || Meters::new(contents, original.is_some()))?;
    let Totals { sums, mut gauges, damage } =
        ranks.each(workers, || compare_jobs(workers, original, contents, &meters, &jobs))?;
    gauges.iter_mut().flatten().for_each(|gauge| ranks.sum_reals(&mut gauge.table));
    let sums = ranks.concatenate(&sums)?;
    let report = |field: usize| {
        let mut total = Sums::EMPTY;
        sums[field..].iter().step_by(index.fields.len()).for_each(|own| total.add(own));
        let errors = total.report(index, field);
        let needs = measured(&index.fields[field], errors.integral_change, &gauges[field]);
        FieldErrors { needs, ..errors }
    };
    let compared = (0..index.fields.len()).filter(|_| original.is_some());
    let fields = ranks.each(workers, || Ok(compared.map(report).collect()))?;
    Ok(MeshFindings { fields, damage })
}

/// What some jobs add up to. The first two have an entry for each field.
struct Totals<'a> {
    sums: Vec<Sums>,
    gauges: Vec<Vec<Gauge<'a>>>,
    damage: Vec<Damage>,
}

fn compare_jobs<'a>(
    workers: &Workers,
    original: Option<&dyn Source>,
    contents: &Contents,
    meters: &'a Meters,
    jobs: &[Job],
) -> Result<Totals<'a>> {
    let (index, hierarchy) = (&contents.index, &contents.index.hierarchy);
    let levels = 0..if original.is_some() { hierarchy.levels.len() } else { 0 };
    let coverage: Vec<_> = levels.map(|level| Coverage::new(hierarchy, level)).collect();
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
    let (mut of_jobs, mut damage) = (Vec::new(), Vec::new());
    let gauges = |field| meters.of(field).map(Gauge::new).collect();
    let mut gauges: Vec<Vec<_>> = (0..index.fields.len()).map(gauges).collect();
    decode(
        workers,
        contents,
        jobs,
        |job, restored| finding(restored.and_then(|restored| measure(job, restored))),
        |job, found| {
            match found {
                Ok((sums, readings)) => {
                    of_jobs.push((job, sums));
                    gauges[job.field].iter_mut().zip(readings).for_each(|(gauge, r)| gauge.add(r));
                }
                Err(problem) => damage.push(Damage::of_chunk(index, job, problem)),
            }
            Ok(())
        },
    )?;
    // In the plan's order, the sums round as a sweep's do.
    of_jobs.sort_by_key(|(job, _)| (job.level, job.chunk));
    let mut sums = vec![Sums::EMPTY; index.fields.len()];
    of_jobs.iter().for_each(|(job, own)| sums[job.field].add(own));
    Ok(Totals { sums, gauges, damage })
}

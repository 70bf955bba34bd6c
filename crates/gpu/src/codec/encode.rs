//! Encoding a batch: survey, predict and pack, with the host's decisions in between.

use super::boxes::{BoxTable, base_cost, bring};
use super::predict::{self, Plan};
use super::survey::{self, Surveyed};
use super::{Workspace, pack};
use crate::error::Result;
use crate::kernels::{CORNERS, TILE};
use crate::pipeline::{Batch, Cost};
use amric_backend::{Chunk, DeviceView, EncodeJob};
use amric_core::{Precision, Real, with_real};
use amric_kernels::parts::{self, Bias, Lattice};

/// What the survey of a chunk leads to.
enum Decision {
    Constant(Chunk),
    Lattice(Plan),
    Cpu,
}

pub(crate) fn cost(job: &&EncodeJob<'_>) -> Cost {
    let (layout, cells) = (job.layout, job.layout.values());
    let kept =
        if layout.is_partly_covered() { layout.kept().iter().map(Vec::len).sum() } else { 0 };
    let base =
        base_cost(cells, layout.boxes().len(), job.values.precision(), job.values.is_on_host());
    let mirrored = survey::size(cells) + predict::size(kept) + pack::size(cells);
    let scratch = Workspace::size(cells) + cells.next_multiple_of(TILE);
    base + Cost { mirrored, scratch, ..Cost::default() }
}

/// Gives nothing for a job whose values turn out to need the CPU.
pub(crate) fn encode(
    batch: &mut Batch<'_>,
    jobs: Vec<&EncodeJob<'_>>,
) -> Result<Vec<Option<Chunk>>> {
    let views = bring(batch, jobs.iter().map(|job| (job.layout.boxes(), &job.values)))?;
    let described = batch.cpu().map(jobs.iter().zip(&views), |(job, views)| {
        let boxes = BoxTable::new(views.iter().copied(), job.values.precision());
        (boxes, survey::sites(job.layout.boxes()))
    });
    let surveyed = survey::survey(batch, &described)?;
    let found = surveyed.iter().map(|found| (found, batch.host(found.sample)));
    let decisions = batch.cpu().map(found.enumerate(), |(i, (found, sample))| {
        let job = jobs[i];
        with_real!(job.values.precision(), T => decide::<T>(i, job, &views[i], found, sample))
    });
    let (mut chunks, mut plans) = (Vec::new(), Vec::new());
    for decision in decisions {
        chunks.push(match decision {
            Decision::Constant(chunk) => Some(chunk),
            Decision::Lattice(plan) => {
                plans.push(plan);
                None
            }
            Decision::Cpu => None,
        });
    }
    let predicted = predict::predict(batch, &plans)?;
    let packed = pack::pack(batch, &jobs, &plans, &predicted)?;
    plans.iter().zip(packed).for_each(|(plan, chunk)| chunks[plan.job] = chunk);
    Ok(chunks)
}

fn decide<T: Real>(
    number: usize,
    job: &EncodeJob<'_>,
    views: &[DeviceView],
    found: &Surveyed,
    sample: &[[f64; CORNERS]],
) -> Decision {
    let (survey, range) = (found.survey, found.survey.range());
    if survey.varied == 0 {
        let mut bytes = Vec::new();
        let summary = parts::constant(job.layout, from_bits::<T>(survey.first), &mut bytes);
        return Decision::Constant(Chunk { bytes, summary });
    }
    let is_exact = range.min >= range.max || job.settings.exact_counts && survey.only_counts();
    let Some(bound) = parts::device_bound(job.layout, &job.settings).filter(|_| !is_exact) else {
        return Decision::Cpu;
    };
    let sample: Vec<_> = sample.iter().map(|corners| corners.map(T::from_f64)).collect();
    let cancels_bias = Bias::matters(bound, range) && !job.settings.rewritable;
    let kept = (cancels_bias && job.layout.is_partly_covered()).then(|| {
        let of_box = views.iter().zip(job.layout.kept());
        let parts = of_box.flat_map(|(view, parts)| parts.iter().map(move |part| (view, *part)));
        BoxTable::new(parts.filter_map(|(view, part)| view.part(part, T::PRECISION)), T::PRECISION)
    });
    let lattice = Lattice::choose(bound, &sample);
    Decision::Lattice(Plan { job: number, cells: found.cells, lattice, range, cancels_bias, kept })
}

/// The value whose bits are the low end of `bits`.
pub(super) fn from_bits<T: Real>(bits: u64) -> T {
    match T::PRECISION {
        Precision::F32 => bytemuck::cast(bits as u32),
        Precision::F64 => bytemuck::cast(bits),
    }
}

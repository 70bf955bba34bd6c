//! Tries several sets of options on one plotfile, chunk by chunk, and keeps only the figures.

use super::compress::species_encodings;
use super::info::{SpeciesInfo, ratio};
use super::tune::prepare;
use super::verify::Sums;
use crate::bound::Bound;
use crate::error::{Error, ErrorKind, Result};
use crate::options::{CompressOptions, Selection};
use crate::pipeline::{ChunkPair, packed_values, round_trip};
use crate::pipeline::{Encoding, Job, Lane, MeshIndex, Plan, SpeciesEncoding, Tally, Workers};
use crate::ranks::Ranks;
use crate::science::{Gauge, MedianError, Reading};
use crate::source::Plotfile;
use amric_core::{Coverage, Range};
use amric_plotfile::Portion;

/// What one set of options comes to. Sizes are those of the fields' chunks; an archive adds its
/// metadata and the side files.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The options' bound.
    pub bound: Bound,
    /// The name of the preset.
    pub preset: String,
    /// The size of the chunks of all the fields that were tried.
    pub stored_bytes: u64,
    /// The size of their values over that.
    pub ratio: f64,
    /// Each of those fields.
    pub fields: Vec<FieldTrial>,
    /// Each species of particles, under the options' bounds for them; none if fields were named.
    pub species: Vec<SpeciesInfo>,
}

/// One field of a [`Trial`]. Its errors are those of [`FieldErrors`](crate::FieldErrors).
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct FieldTrial {
    /// The field's name.
    pub name: String,
    /// The field's bound.
    pub bound: Bound,
    /// The size of its chunks.
    pub stored_bytes: u64,
    /// The size of its values over that.
    pub ratio: f64,
    /// The peak signal-to-noise ratio in dB; `None` if there is no error.
    pub psnr: Option<f64>,
    /// The largest error of a stored value: a distance, or under `pwrel` alone a fraction of the value.
    pub max_error: f64,
    /// The change in the volume integral, as a fraction of the integral of the magnitude.
    pub integral_change: f64,
    /// The error as a fraction of the value that half the volume stays within, zeros apart.
    pub median_relative_error: f64,
}

/// What one trial makes of one chunk.
struct Outcome {
    stored_bytes: u64,
    sums: Sums,
    median: Reading,
}

/// What one trial makes of one field.
struct Total {
    stored_bytes: u64,
    sums: Sums,
    median: Gauge<'static>,
}

/// Tries the named fields, or all if there are no `names`, with each of the `trials`.
pub fn sweep(
    workers: &Workers,
    plotfile: &Plotfile,
    trials: &[CompressOptions],
    names: &[String],
) -> Result<Vec<Trial>> {
    let Some(first) = trials.first() else { return Ok(Vec::new()) };
    let kept = plotfile.without(&first.omitted(&plotfile.hierarchy().fields)?)?;
    let plotfile = kept.as_ref().unwrap_or(plotfile);
    let fields = (!names.is_empty()).then(|| names.to_vec());
    let (_, fields) = Selection { fields, ..Selection::default() }.apply(plotfile.hierarchy())?;
    let mut reports = try_fields(workers, plotfile, trials, &fields)?;
    for n in (0..trials.len()).filter(|_| names.is_empty()) {
        // Trials mostly differ in their fields' bounds alone.
        reports[n].species = match (0..n).find(|&other| trials[other].same_particles(&trials[n])) {
            Some(other) => reports[other].species.clone(),
            None => {
                let encodings = species_encodings(workers, plotfile, &trials[n])?;
                encodings.into_iter().map(try_species).collect::<Result<_>>()?
            }
        };
    }
    plotfile.check_unchanged().map(|()| reports)
}

fn try_fields(
    workers: &Workers,
    plotfile: &Plotfile,
    trials: &[CompressOptions],
    fields: &[usize],
) -> Result<Vec<Trial>> {
    let (hierarchy, plan) = (plotfile.hierarchy(), Plan::of(plotfile.hierarchy()));
    let jobs = plan.jobs(hierarchy.levels.len(), fields);
    let (encodings, indexes) = settle(workers, plotfile, trials, &plan, &jobs)?;
    // A layout with the weights of conserved sums serves a trial that conserves none.
    let layouts =
        encodings.iter().max_by_key(|encoding| encoding.conserves()).map(|e| e.layouts(&jobs));
    let layouts = layouts.transpose()?.unwrap_or_default();
    let coverage: Vec<_> =
        (0..hierarchy.levels.len()).map(|level| Coverage::new(hierarchy, level)).collect();
    let try_job = |lane: &mut Lane, job: Job| -> Result<Vec<Outcome>> {
        let (backend, [original, values]) = lane.split(2) else { unreachable!("two buffers") };
        let (pieces, precision) = (plan.pieces(job), hierarchy.levels[job.level].precision);
        plotfile.read(Portion { level: job.level, field: job.field, pieces }, original)?;
        let try_one = |(encoding, index): (&Encoding<'_>, &MeshIndex)| {
            let work = encoding.describe(job, &layouts, packed_values(precision, pieces, original));
            let (stored_bytes, restored) = round_trip(backend, &work, pieces, values)?;
            let (level, covered) = (job.level, work.layout.covered());
            let pair = ChunkPair {
                hierarchy,
                level,
                original: &work.values,
                restored: &restored,
                covered,
            };
            let sums = Sums::of(index, job, &coverage[job.level], original, &restored);
            Ok(Outcome { stored_bytes, sums, median: pair.read_cells(&MedianError)? })
        };
        encodings.iter().zip(&indexes).map(try_one).collect()
    };
    let empty = |_| Total { stored_bytes: 0, sums: Sums::EMPTY, median: Gauge::new(&MedianError) };
    let mut totals: Vec<Vec<_>> =
        trials.iter().map(|_| hierarchy.fields.iter().map(empty).collect()).collect();
    workers.run_jobs(
        hierarchy,
        &plan,
        &jobs,
        |lane, batch| batch.iter().map(|&job| try_job(lane, job)).collect(),
        |job, outcomes| {
            for (totals, outcome) in totals.iter_mut().zip(outcomes) {
                let total = &mut totals[job.field];
                total.stored_bytes += outcome.stored_bytes;
                total.sums.add(&outcome.sums);
                total.median.add(outcome.median);
            }
            Ok(())
        },
    )?;
    (0..trials.len())
        .map(|n| Trial::new(trials[n].bound, &indexes[n], &totals[n], fields))
        .collect()
}

/// Each trial's encoding with its bounds settled as `compress` would settle them, and its index.
fn settle<'a>(
    workers: &'a Workers,
    plotfile: &'a Plotfile,
    trials: &[CompressOptions],
    plan: &Plan,
    jobs: &[Job],
) -> Result<(Vec<Encoding<'a>>, Vec<MeshIndex>)> {
    let encoding =
        |options: &CompressOptions| Encoding::new(workers, plotfile, plan.clone(), options);
    let encodings = trials.iter().map(encoding).collect::<Result<Vec<_>>>()?;
    // Errors are summed in units of the true range, so that must be known beforehand.
    let mut scan = encoding(&CompressOptions::new(Bound::Lossless))?;
    scan.ranges.fill(Range::EMPTY);
    scan.scan(jobs)?;
    let totals: Vec<_> = scan.ranges.iter().map(|&range| Tally { range, ..Tally::EMPTY }).collect();
    let settle_one = |mut encoding: Encoding<'a>| {
        encoding.correct_ranges(&totals);
        prepare(workers, &Ranks::alone(), &mut encoding, jobs)?;
        let index = encoding.index(&totals);
        Ok((encoding, index))
    };
    encodings.into_iter().map(settle_one).collect()
}

fn try_species(mut encoding: SpeciesEncoding<'_>) -> Result<SpeciesInfo> {
    let chunks: Vec<_> = (0..encoding.chunks.len()).collect();
    encoding.find_ranges(&chunks)?;
    Ok(SpeciesInfo::new(&encoding.index(&encoding.encode(&chunks, |_, _| Ok(()))?)))
}

impl Trial {
    fn new(bound: Bound, index: &MeshIndex, totals: &[Total], fields: &[usize]) -> Result<Self> {
        let field_bytes = index.hierarchy.field_bytes();
        let field = |&field: &usize| {
            let Total { stored_bytes, sums, ref median } = totals[field];
            let errors = sums.report(index, field);
            if errors.breaches > 0 {
                let problem = format!("the sweep went wrong: {:?} breaks its bound", errors.name);
                return Err(Error::new(ErrorKind::Mismatch, problem));
            }
            Ok(FieldTrial {
                name: errors.name,
                bound: errors.bound,
                stored_bytes,
                ratio: ratio(field_bytes, stored_bytes),
                psnr: errors.psnr,
                max_error: errors.max_error,
                integral_change: errors.integral_change,
                median_relative_error: median.change(),
            })
        };
        let fields = fields.iter().map(field).collect::<Result<Vec<_>>>()?;
        let stored_bytes = fields.iter().map(|field| field.stored_bytes).sum();
        let ratio = ratio(field_bytes * fields.len() as u64, stored_bytes);
        Ok(Self {
            bound,
            preset: index.preset.clone(),
            stored_bytes,
            ratio,
            fields,
            species: Vec::new(),
        })
    }
}

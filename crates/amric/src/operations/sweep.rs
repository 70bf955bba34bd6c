//! Tries several sets of options on one plotfile, chunk by chunk, and keeps only the figures.

use super::compress::species_encodings;
use super::info::{SpeciesInfo, ratio};
use super::verify::Sums;
use crate::pipeline::{
    Buffer, Encoding, Job, Lane, MeshIndex, Plan, Restored, SpeciesEncoding, Tally, Workers,
    packed_values,
};
use crate::{Bound, CompressOptions, Error, ErrorKind, Plotfile, Result, Selection};
use amric_backend::{Backend, DecodeJob, EncodeJob, Target};
use amric_core::{Coverage, Range, with_real};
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
    /// The largest error of a stored value: a distance, or under `pwrel` a fraction of the value.
    pub max_error: f64,
    /// The change in the volume integral, as a fraction of the integral of the magnitude.
    pub integral_change: f64,
}

/// The stored bytes and the errors of some chunks.
type Outcome = (u64, Sums);

/// Tries the named fields, or all if there are no `names`, with each of the `trials`.
pub fn sweep(
    workers: &Workers,
    plotfile: &Plotfile,
    trials: &[CompressOptions],
    names: &[String],
) -> Result<Vec<Trial>> {
    let fields = (!names.is_empty()).then(|| names.to_vec());
    let selection = Selection { fields, ..Selection::default() };
    let fields = &selection.apply(plotfile.hierarchy())?.1;
    let (hierarchy, plan) = (plotfile.hierarchy(), Plan::of(plotfile.hierarchy()));
    let prepare = |options| Encoding::new(workers, plotfile, plan.clone(), options);
    let mut encodings = trials.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    let jobs = plan.jobs(hierarchy.levels.len(), fields);

    // Errors are summed in units of the true range, so that must be known beforehand.
    let mut scan =
        Encoding::new(workers, plotfile, plan.clone(), &CompressOptions::new(Bound::Lossless))?;
    scan.ranges.fill(Range::EMPTY);
    scan.scan(&jobs)?;
    let tallies: Vec<_> =
        scan.ranges.iter().map(|&range| Tally { range, ..Tally::EMPTY }).collect();
    let settle = |encoding: &mut Encoding<'_>| {
        encoding.correct_ranges(&tallies);
        encoding.index(&tallies)
    };
    let indexes: Vec<_> = encodings.iter_mut().map(settle).collect();

    let layouts = scan.layouts(&jobs)?;
    let coverage: Vec<_> =
        (0..hierarchy.levels.len()).map(|level| Coverage::new(hierarchy, level)).collect();
    let try_job = |lane: &mut Lane, job: Job| -> Result<Vec<Outcome>> {
        let (backend, [original, values]) = lane.split(2) else { unreachable!("two buffers") };
        let (pieces, precision) = (plan.pieces(job), hierarchy.levels[job.level].precision);
        let layout = &layouts[&(job.level, job.chunk)];
        plotfile.read(Portion { level: job.level, field: job.field, pieces }, original)?;
        values.resize_for(plan.values(job), precision);
        let try_one = |(encoding, index): (&Encoding<'_>, &MeshIndex)| {
            let (settings, input) =
                (encoding.settings(job), packed_values(precision, pieces, original));
            let work = EncodeJob { layout, settings, values: input };
            let (bytes, dropped) = round_trip(backend, work, precision, values)?;
            let dropped = if dropped { layout.covered() } else { &[] };
            let restored = Restored { pieces, dropped, values };
            Ok((bytes, Sums::of(index, job, &coverage[job.level], original, &restored)))
        };
        encodings.iter().zip(&indexes).map(try_one).collect()
    };
    let mut totals = vec![vec![(0, Sums::EMPTY); hierarchy.fields.len()]; trials.len()];
    workers.run_jobs(
        hierarchy,
        &plan,
        &jobs,
        |lane, batch| batch.iter().map(|&job| try_job(lane, job)).collect(),
        |job, outcomes| {
            for (totals, (bytes, sums)) in totals.iter_mut().zip(outcomes) {
                totals[job.field].0 += bytes;
                totals[job.field].1.add(&sums);
            }
            Ok(())
        },
    )?;
    let report = |n: usize| Trial::new(trials[n].bound, &indexes[n], &totals[n], fields);
    let mut reports = (0..trials.len()).map(report).collect::<Result<Vec<_>>>()?;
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

fn try_species(mut encoding: SpeciesEncoding<'_>) -> Result<SpeciesInfo> {
    let chunks: Vec<_> = (0..encoding.chunks.len()).collect();
    encoding.find_ranges(&chunks)?;
    Ok(SpeciesInfo::new(&encoding.index(&encoding.encode(&chunks, |_, _| Ok(()))?)))
}

/// Encodes a chunk and decodes it into `restored`. Returns its size, and whether it dropped cells.
fn round_trip(
    backend: &mut dyn Backend,
    job: EncodeJob<'_>,
    precision: crate::Precision,
    restored: &mut Buffer,
) -> Result<(u64, bool)> {
    let chunk = backend.encode(&[job])?.remove(0).bytes;
    let target = with_real!(precision, T => Target::host(restored.values_mut::<T>()));
    let header = backend.decode(&mut [DecodeJob { chunk: &chunk, target }])?.remove(0);
    Ok((chunk.len() as u64, header.map_err(went_wrong)?.dropped))
}

fn went_wrong(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Mismatch, format!("the sweep went wrong: {why}"))
}

impl Trial {
    fn new(bound: Bound, index: &MeshIndex, totals: &[Outcome], fields: &[usize]) -> Result<Self> {
        let field_bytes = index.hierarchy.field_bytes();
        let field = |&field: &usize| {
            let (stored_bytes, errors) = (totals[field].0, totals[field].1.report(index, field));
            if errors.breaches > 0 {
                return Err(went_wrong(format_args!("{:?} breaks its bound", errors.name)));
            }
            Ok(FieldTrial {
                name: errors.name,
                bound: errors.bound,
                stored_bytes,
                ratio: ratio(field_bytes, stored_bytes),
                psnr: errors.psnr,
                max_error: errors.max_error,
                integral_change: errors.integral_change,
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

//! Settles each field's bound before a mesh is encoded: its range, and what its needs ask for.
//!
//! A need that the codec cannot keep by itself is measured on a trial of that field alone. While it
//! is missed the bound is tightened, in two ways: as a whole, or by a limit relative to each value.
//! The way with fewer bytes wins. Chunks depend only on their values and settings, so the archive
//! gets the very chunks that were measured.

use super::steps::find_steps;
use crate::bound::Bound;
use crate::error::{Error, Result};
use crate::pipeline::{ChunkPair, Encoding, Job, Lane, Workers, round_trip};
use crate::ranks::Ranks;
use crate::science::{Gauge, Measure, Meter, Need, meter};
use amric_core::Range;
use amric_kernels::Covered;

/// A bound that the search chose leaves this much of a limit unused, for the rounding of whoever
/// measures again.
const HEADROOM: f64 = 0.05;
/// The search ends when a bound that passes and one that fails are within this factor, which is
/// worth about a quarter of a bit for each value.
const CLOSE_ENOUGH: f64 = 1.2;
const MOST_TRIALS: usize = 12;
/// The limit relative to each value that is tried first, and the loosest that is tried.
const FIRST_PWREL: f64 = 0.1;
const LOOSEST_PWREL: f64 = 0.8;

/// Collective: makes `encoding` ready to encode this rank's `jobs`.
pub fn prepare(
    workers: &Workers,
    ranks: &Ranks,
    encoding: &mut Encoding<'_>,
    jobs: &[Job],
) -> Result<()> {
    let has_meters = |needs: &[Need]| needs.iter().any(|need| need.measure != Measure::Integral);
    for (request, range) in encoding.requests.iter().zip(&mut encoding.ranges) {
        // What is measured under one range must not be encoded under another, so no hint will do.
        if has_meters(&request.needs) || matches!(request.bound, Bound::Psnr(_)) {
            *range = Range::EMPTY;
        }
    }
    let unknown = |job: &Job| {
        let request = &encoding.requests[job.field];
        encoding.ranges[job.field].is_empty()
            && (request.bound.needs_range() || has_meters(&request.needs))
    };
    let unscanned: Vec<_> = jobs.iter().copied().filter(unknown).collect();
    ranks.each(workers, || encoding.scan(&unscanned))?;
    ranks.unite(&mut encoding.ranges);
    // A need that has no meaning is refused before any work is spent on another.
    let fields = 0..encoding.requests.len();
    let all =
        ranks.agree(fields.map(|field| meters(encoding, field)).collect::<Result<Vec<_>>>())?;
    for (field, meters) in all.into_iter().enumerate().filter(|(_, meters)| !meters.is_empty()) {
        let jobs: Vec<_> = jobs.iter().copied().filter(|job| job.field == field).collect();
        let best = Search { workers, ranks, encoding, jobs, meters: &meters }.run(field)?;
        let measures = meters.iter().map(|(need, _)| need.measure);
        encoding.tighten(field, best.bound, measures.zip(best.changes).collect());
    }
    find_steps(workers, ranks, encoding, jobs)
}

/// The needs of a field that have to be measured, each with its meter.
fn meters(encoding: &Encoding<'_>, field: usize) -> Result<Vec<(Need, Box<dyn Meter>)>> {
    let (hierarchy, request) = (encoding.hierarchy(), &encoding.requests[field]);
    let mut meters = Vec::new();
    for &need in &request.needs {
        let refuse = |why: &str| {
            let (name, measure) = (&hierarchy.fields[field], need.measure.name());
            Err(Error::usage(format!("the {measure} of {name:?} cannot be kept {why}")))
        };
        if !request.bound.is_pointwise() {
            return refuse(&format!("under {}; give it a bound on each value", request.bound));
        } else if need.measure == Measure::Spectrum && encoding.covered == Covered::Drop {
            return refuse("with --covered drop, which leaves cells of level 0 without a bound");
        }
        meters.extend(
            meter(need.measure, hierarchy, field, encoding.ranges[field])?.map(|m| (need, m)),
        );
    }
    Ok(meters)
}

/// What a resolved bound does to a field.
struct Outcome {
    bound: Bound,
    bytes: u64,
    /// The change of each measure.
    changes: Vec<f64>,
    /// The largest of those as a multiple of its limit.
    miss: f64,
}

/// The search for one field's bound. Its methods are collective.
struct Search<'a> {
    workers: &'a Workers,
    ranks: &'a Ranks,
    encoding: &'a Encoding<'a>,
    jobs: Vec<Job>,
    meters: &'a [(Need, Box<dyn Meter>)],
}

impl Search<'_> {
    fn run(&self, field: usize) -> Result<Outcome> {
        let given = self.encoding.resolved(field);
        let first = self.trial(given)?;
        if first.miss <= 1.0 {
            return Ok(first);
        }
        let changes = vec![0.0; self.meters.len()];
        let mut best = Outcome { bound: Bound::Lossless, bytes: u64::MAX, changes, miss: 0.0 };
        match given {
            Bound::Abs(abs) => {
                let limited = |pwrel| Bound::AbsAndPwRel { abs, pwrel };
                self.search(limited, FIRST_PWREL, LOOSEST_PWREL, &mut best)?;
            }
            Bound::AbsAndPwRel { abs, pwrel } => {
                let limited = |pwrel| Bound::AbsAndPwRel { abs, pwrel };
                self.search(limited, pwrel * shrinkage(first.miss), pwrel, &mut best)?;
            }
            _ => {}
        }
        self.search(|factor| scaled(given, factor), shrinkage(first.miss), 1.0, &mut best)?;
        Ok(best)
    }

    /// Looks for the largest size below `ceiling` whose bound passes, and keeps it in `best` if it
    /// takes fewer bytes.
    fn search(
        &self,
        bound: impl Fn(f64) -> Bound,
        mut size: f64,
        ceiling: f64,
        best: &mut Outcome,
    ) -> Result<()> {
        let (mut passes, mut fails) = (None, ceiling);
        for _ in 0..MOST_TRIALS {
            let outcome = self.trial(bound(size).resolve(Range::EMPTY))?;
            let (miss, is_smaller) = (outcome.miss, outcome.bytes < best.bytes);
            if miss <= 1.0 - HEADROOM {
                passes = Some(size);
                if is_smaller {
                    *best = outcome;
                }
            } else if is_smaller {
                fails = size;
            } else {
                // It fails although it is no smaller, and a tighter one would be larger still.
                break;
            }
            size = match passes {
                Some(passes) if fails < CLOSE_ENOUGH * passes => break,
                Some(passes) => (passes * fails).sqrt(),
                None => size * shrinkage(miss),
            };
        }
        Ok(())
    }

    fn trial(&self, bound: Bound) -> Result<Outcome> {
        let Self { workers, ranks, encoding, jobs, meters } = self;
        let (hierarchy, plan) = (encoding.hierarchy(), &encoding.plan);
        let mut gauges: Vec<_> = meters.iter().map(|(_, meter)| Gauge::new(&**meter)).collect();
        let mut bytes = [0];
        ranks.each(workers, || {
            let layouts = encoding.layouts(jobs)?;
            let try_job = |lane: &mut Lane, job: Job| {
                let (backend, [original, restored]) = lane.split(2) else {
                    unreachable!("two buffers")
                };
                let values = encoding.source.values(job, plan.pieces(job), original)?;
                let mut work = encoding.describe(job, &layouts, values);
                work.settings.bound = bound.for_chunks();
                let (size, restored) = round_trip(backend, &work, plan.pieces(job), restored)?;
                let (level, original, covered) = (job.level, &work.values, work.layout.covered());
                let boxes = ChunkPair { hierarchy, level, original, restored: &restored, covered }
                    .boxes()?;
                Ok((size, meters.iter().map(|(_, meter)| meter.read(&boxes)).collect::<Vec<_>>()))
            };
            workers.run_jobs(
                hierarchy,
                plan,
                jobs,
                |lane, batch| batch.iter().map(|&job| try_job(lane, job)).collect(),
                |_, (size, readings)| {
                    bytes[0] += size;
                    gauges.iter_mut().zip(readings).for_each(|(gauge, reading)| gauge.add(reading));
                    Ok(())
                },
            )
        })?;
        ranks.sum(&mut bytes);
        gauges.iter_mut().for_each(|gauge| ranks.sum_reals(&mut gauge.table));
        // Rank 0 alone judges, so that all take the same path whatever their sums' rounding.
        let changes =
            ranks.first(workers, || Ok(gauges.iter().map(|g| g.change().to_bits()).collect()))?;
        let changes = ranks.broadcast(changes.unwrap_or_default());
        let changes: Vec<_> = changes.into_iter().map(f64::from_bits).collect();
        let misses = changes.iter().zip(*meters).map(|(change, (need, _))| change / need.limit);
        let miss =
            misses.map(|miss| if miss.is_nan() { f64::INFINITY } else { miss }).fold(0.0, f64::max);
        Ok(Outcome { bound, bytes: bytes[0], changes, miss })
    }
}

/// The factor by which to tighten a bound that misses by `miss`. A measure changes like the error
/// or like its square; between the two, this overshoots little.
fn shrinkage(miss: f64) -> f64 {
    let root = miss.sqrt();
    (0.9 / (root * root.sqrt())).clamp(1.0 / 32.0, 0.8)
}

/// A resolved bound with each of its sizes times `factor`.
fn scaled(bound: Bound, factor: f64) -> Bound {
    match bound {
        Bound::Abs(distance) => Bound::Abs(distance * factor),
        Bound::PwRel(share) => Bound::PwRel(share * factor),
        Bound::AbsAndPwRel { abs, pwrel } => {
            Bound::AbsAndPwRel { abs: abs * factor, pwrel: pwrel * factor }
        }
        Bound::PwRelWithFloor { pwrel, floor } => {
            Bound::PwRelWithFloor { pwrel: pwrel * factor, floor: floor * factor }
        }
        _ => Bound::Lossless,
    }
}

//! From values to chunks: resolving the bounds, coding the jobs, and what is learnt on the way.

use super::buffer::Buffer;
use super::index::{MeshIndex, Record};
use super::source::{Source, valid_values};
use super::tally::{Bulk, Tallies, Tally};
use super::workers::Workers;
use crate::bound::Bound;
use crate::error::{Error, Result};
use crate::options::{CompressOptions, Request};
use crate::science::{Measure, Need, volume_factor};
use amric_archive::format::{Job, NeedRecord, Plan};
use amric_backend::{Backend, Chunk, EncodeJob, Values};
use amric_core::{Coverage, Hierarchy, Piece, Range, unit_side};
use amric_kernels::{Codec, Covered, Layout, Preset, Settings, rms};
use rayon::prelude::*;
use std::collections::HashMap;

/// A range that a file only claimed is good enough if it is this share of the true one or more.
const NARROWEST_HINT: f64 = 0.9;

/// One mesh on its way into an archive.
pub struct Encoding<'a> {
    workers: &'a Workers,
    pub source: &'a dyn Source,
    pub plan: Plan,
    preset: Preset,
    /// What the archive says of the codec.
    preset_name: &'static str,
    pub covered: Covered,
    pub requests: Vec<Request>,
    /// For each field whose needs were measured, the bound that meets them.
    tuned: HashMap<usize, Tuned>,
    /// For each field under a limit on its mean squared error, the steps that its chunks share.
    /// Without them each chunk meets the limit alone.
    pub steps: HashMap<usize, rms::Steps>,
    /// The side of each level's unit blocks.
    units: Vec<usize>,
    /// The range that each field's bound is resolved against.
    pub ranges: Vec<Range>,
}

/// A resolved bound, and how much it changes each measure.
struct Tuned {
    bound: Bound,
    changes: Vec<(Measure, f64)>,
}

/// The layout of some chunks, by level and chunk.
pub type Layouts = HashMap<(usize, usize), Layout>;

impl<'a> Encoding<'a> {
    /// Checks the options against the source. Ranges are as the source hints, or empty.
    pub fn new(
        workers: &'a Workers,
        source: &'a dyn Source,
        plan: Plan,
        options: &CompressOptions,
    ) -> Result<Self> {
        let (hierarchy, covered) = (source.hierarchy(), options.covered);
        let preset = workers.preset(options.preset)?;
        let preset_name = match (options.preset, options.bound) {
            (None, Bound::Psnr(_) | Bound::Rms(_)) => Codec::Mgard.name(),
            (None, Bound::Rate(_)) => Codec::Zfp.name(),
            _ => preset.name(),
        };
        // A pattern may be meant for a field that has been left out.
        let mut requests = options.requests(&[&hierarchy.fields, source.omitted()].concat())?;
        requests.truncate(hierarchy.fields.len());
        if let Some(field) = requests.iter().position(|request| request.bound == Bound::Omit) {
            let name = &hierarchy.fields[field];
            return Err(Error::usage(format!(
                "{name:?} can be omitted only from a native plotfile"
            )));
        }
        let unit = |level| unit_side(hierarchy, level, covered == Covered::Drop);
        let units = (0..hierarchy.levels.len()).map(unit).collect();
        let hint = |field| source.range_hint(field).filter(|r| (r.max - r.min).is_finite());
        let ranges = (0..requests.len()).map(|f| hint(f).unwrap_or(Range::EMPTY)).collect();
        Ok(Self {
            workers,
            source,
            plan,
            preset,
            covered,
            requests,
            tuned: HashMap::new(),
            steps: HashMap::new(),
            preset_name,
            units,
            ranges,
        })
    }

    pub fn hierarchy(&self) -> &Hierarchy {
        self.source.hierarchy()
    }

    /// Gives each field another bound, which needs no range.
    pub fn set_bounds(&mut self, bounds: impl Iterator<Item = Bound>) {
        self.requests.iter_mut().zip(bounds).for_each(|(request, bound)| request.bound = bound);
    }

    /// The bound that a field's chunks keep to.
    pub fn resolved(&self, field: usize) -> Bound {
        let given = || self.requests[field].bound.resolve(self.ranges[field]);
        self.tuned.get(&field).map_or_else(given, |tuned| tuned.bound)
    }

    /// Gives a field the resolved bound under which its measures have these `changes`.
    pub fn tighten(&mut self, field: usize, bound: Bound, changes: Vec<(Measure, f64)>) {
        self.tuned.insert(field, Tuned { bound, changes });
    }

    /// The share within which a field's sums are conserved, if they are.
    fn conserved(&self, field: usize) -> Option<f64> {
        let mut needs = self.requests[field].needs.iter();
        needs.find(|need| need.measure == Measure::Integral).map(|need| need.limit)
    }

    /// Whether the sums of any field are conserved.
    pub fn conserves(&self) -> bool {
        (0..self.requests.len()).any(|field| self.conserved(field).is_some())
    }

    /// Whether every field is stored losslessly.
    pub fn is_lossless(&self) -> bool {
        (0..self.requests.len()).all(|field| self.resolved(field) == Bound::Lossless)
    }

    /// Widens the range of each field to hold its values among `jobs`.
    pub fn scan(&mut self, jobs: &[Job]) -> Result<()> {
        let mut ranges = self.ranges.clone();
        self.workers.run_jobs(
            self.source.hierarchy(),
            &self.plan,
            jobs,
            |lane, batch| {
                let (backend, buffers) = lane.split(batch.len());
                let loaded = self.load(batch, buffers)?;
                self.valid_ranges(backend, batch.iter().copied().zip(&loaded))
            },
            |job, range| {
                ranges[job.field] = ranges[job.field].union(range);
                Ok(())
            },
        )?;
        self.ranges = ranges;
        Ok(())
    }

    /// The range of each job's values. Ghost cells do not count: many codes never set them.
    fn valid_ranges<'v>(
        &self,
        backend: &mut dyn Backend,
        jobs: impl Iterator<Item = (Job, &'v Values<'v>)>,
    ) -> Result<Vec<Range>> {
        let valid = |(job, values): (Job, &Values<'v>)| {
            valid_values(&self.hierarchy().levels[job.level], self.plan.pieces(job), values)
        };
        let valid: Vec<_> = jobs.map(valid).collect();
        Ok(backend.ranges(&valid.iter().collect::<Vec<_>>())?)
    }

    /// Takes the true range for each field whose bound came from a wrong one. If there was any,
    /// everything must be encoded again.
    pub fn correct_ranges(&mut self, totals: &[Tally]) -> bool {
        let mut corrected = false;
        for (field, Tally { range, .. }) in totals.iter().enumerate() {
            let (bound, used) = (self.requests[field].bound, self.ranges[field]);
            let too_wide = !bound.fits(used, *range);
            let too_narrow = used.span() < NARROWEST_HINT * range.span();
            if bound.needs_range() && (too_wide || too_narrow) {
                self.ranges[field] = *range;
                corrected = true;
            }
        }
        corrected
    }

    fn load<'b>(&'b self, batch: &[Job], buffers: &'b mut [Buffer]) -> Result<Vec<Values<'b>>> {
        let load = |(&job, buffer)| self.source.values(job, self.plan.pieces(job), buffer);
        batch.par_iter().zip(buffers).map(load).collect()
    }

    /// The layout of each chunk among `jobs`, by level and chunk.
    pub fn layouts(&self, jobs: &[Job]) -> Result<Layouts> {
        let mut chunks: Vec<_> = jobs.iter().map(|job| (job.level, job.chunk)).collect();
        chunks.dedup();
        let weighted = self.conserves();
        let of_level = |chunks: &[(usize, usize)]| {
            let coverage = Coverage::new(self.source.hierarchy(), chunks[0].0);
            let layout = |&(level, chunk): &(usize, usize)| {
                let pieces: &[Piece] = &self.plan.0[level][chunk];
                let boxes = pieces.iter().map(|piece| piece.region).collect();
                let covered = pieces.iter().map(|piece| coverage.of(piece)).collect();
                let weight = |piece: usize, axis: usize, index| {
                    let valid = self.hierarchy().levels[level].boxes[pieces[piece].box_index];
                    let is_ghost = !(valid.lo[axis]..=valid.hi[axis]).contains(&index);
                    if is_ghost { 0.0 } else { volume_factor(self.hierarchy(), level, axis, index) }
                };
                let layout = Layout::with_covered(boxes, covered).and_then(|layout| {
                    if weighted { layout.with_weights(weight) } else { Ok(layout) }
                });
                Ok(((level, chunk), layout.map_err(|why| Error::usage(why.to_string()))?))
            };
            chunks.par_iter().map(layout).collect::<Vec<_>>()
        };
        chunks.chunk_by(|a, b| a.0 == b.0).flat_map(of_level).collect()
    }

    fn chunk_bound(&self, job: Job) -> amric_kernels::Bound {
        match self.resolved(job.field) {
            // The codec would count ghost cells into the mean, and the PSNR does not.
            Bound::Rms(limit) if self.hierarchy().levels[job.level].ghost != [0; 3] => {
                amric_kernels::Bound::Abs(limit)
            }
            Bound::Rms(rms) => amric_kernels::Bound::Rms(rms::Limit {
                rms,
                steps: self.steps.get(&job.field).copied(),
            }),
            other => other.for_chunks(),
        }
    }

    /// What a back end needs to encode a job's `values`.
    pub fn describe<'j>(
        &self,
        job: Job,
        layouts: &'j Layouts,
        values: Values<'j>,
    ) -> EncodeJob<'j> {
        let mut settings = Settings::new(self.chunk_bound(job), self.preset);
        settings.covered = self.covered;
        settings.exact_counts = !self.requests[job.field].named;
        settings.unit = self.units[job.level];
        settings.conserve = self.conserved(job.field);
        EncodeJob { layout: &layouts[&(job.level, job.chunk)], settings, values }
    }

    /// Encodes `jobs` and hands their chunks to `sink` in order.
    pub fn encode(
        &self,
        jobs: &[Job],
        mut sink: impl FnMut(Job, Vec<u8>) -> Result<()> + Send,
    ) -> Result<Tallies> {
        let (hierarchy, layouts) = (self.hierarchy(), self.layouts(jobs)?);
        let mut tallies = Tallies::new(hierarchy.levels.len(), hierarchy.fields.len());
        self.workers.run_jobs(
            hierarchy,
            &self.plan,
            jobs,
            |lane, batch| {
                let (backend, buffers) = lane.split(batch.len());
                let describe = |(&job, values): (&Job, _)| self.describe(job, &layouts, values);
                let work: Vec<_> =
                    batch.iter().zip(self.load(batch, buffers)?).map(describe).collect();
                let chunks = backend.encode(&work)?;
                let hand_in = |((&job, work), chunk): ((&Job, &EncodeJob<'_>), Chunk)| {
                    Ok((self.tally(backend, job, &work.values, &chunk)?, chunk.bytes))
                };
                batch.iter().zip(&work).zip(chunks).map(hand_in).collect()
            },
            |job, (tally, bytes)| {
                tallies.add(job.level, job.field, &tally);
                sink(job, bytes)
            },
        )?;
        Ok(tallies)
    }

    fn tally(
        &self,
        backend: &mut dyn Backend,
        job: Job,
        values: &Values<'_>,
        chunk: &Chunk,
    ) -> Result<Tally> {
        let (level, pieces) = (&self.hierarchy().levels[job.level], self.plan.pieces(job));
        let range = if level.ghost == [0; 3] {
            chunk.summary.range
        } else {
            self.valid_ranges(backend, [(job, values)].into_iter())?[0]
        };
        // The coarsest level fills the domain evenly, so a sample of it is one by volume.
        let bulk = match self.resolved(job.field) {
            Bound::Abs(bound) if job.level == 0 => match valid_values(level, pieces, values) {
                Values::F32(views) => Bulk::of(&views, bound),
                Values::F64(views) => Bulk::of(&views, bound),
                Values::Device(..) => Bulk::EMPTY,
            },
            _ => Bulk::EMPTY,
        };
        let unmeasured = match self.resolved(job.field) {
            Bound::Rms(limit) if !chunk.summary.exact => limit,
            _ => 0.0,
        };
        let sums = chunk.summary.sums.unwrap_or_default();
        Ok(Tally {
            range,
            stored_bytes: chunk.bytes.len() as u64,
            exact: chunk.summary.exact,
            bulk,
            largest_error: chunk.summary.largest_error.unwrap_or(unmeasured),
            squared_errors: chunk.summary.squared_errors.unwrap_or_default(),
            error_integral: sums.restored - sums.original,
            magnitude_integral: sums.magnitude,
        })
    }

    fn need_record(&self, field: usize, need: Need, tally: &Tally) -> NeedRecord {
        let mut changes = self.tuned.get(&field).into_iter().flat_map(|tuned| &tuned.changes);
        let change = match changes.find(|(measure, _)| *measure == need.measure) {
            Some(&(_, change)) => change,
            None => tally.error_integral.abs() / tally.magnitude_integral.max(f64::MIN_POSITIVE),
        };
        // Its last digits could depend on the machine, and an archive's bytes must not.
        let measured = format!("{change:.2e}").parse().unwrap_or(change);
        NeedRecord { measure: need.measure.name().into(), limit: need.limit, measured }
    }

    /// The index of the mesh whose fields came to `totals`.
    pub fn index(&self, totals: &[Tally]) -> MeshIndex {
        let record = |(field, tally): (usize, &Tally)| Record {
            bound: self.requests[field].bound,
            resolved: self.resolved(field),
            range: tally.range,
            stored_bytes: tally.stored_bytes,
            exact: tally.exact,
            largest_error: matches!(self.resolved(field), Bound::Rms(_))
                .then_some(tally.largest_error),
            needs: self.requests[field]
                .needs
                .iter()
                .map(|&need| self.need_record(field, need, tally))
                .collect(),
        };
        MeshIndex {
            name: self.source.name().into(),
            hierarchy: self.hierarchy().clone(),
            preset: self.preset_name.into(),
            dropped: self.covered == Covered::Drop,
            fields: totals.iter().enumerate().map(record).collect(),
            plan: self.plan.clone(),
        }
    }
}

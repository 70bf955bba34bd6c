//! From values to chunks: resolving the bounds, coding the jobs, and what is learnt on the way.

use super::buffer::Buffer;
use super::index::{MeshIndex, Record};
use super::source::Source;
use super::workers::Workers;
use crate::bound::Bound;
use crate::error::{Error, Result};
use crate::options::{CompressOptions, Request};
use amric_archive::format::{Job, Plan};
use amric_core::{Coverage, Hierarchy, Piece, Range, Real, View, unit_side};
use amric_gpu::{Chunk, EncodeJob, Values};
use amric_kernels::{Covered, Layout, Preset, Settings};
use rayon::prelude::*;
use std::collections::HashMap;

/// A range that a file only claimed is good enough if it is this share of the true one or more.
const NARROWEST_HINT: f64 = 0.9;

/// One value in this many is compared with its bound. A prime, so that samples form no pattern.
const SAMPLE_STRIDE: usize = 509;

/// What the chunks of one field have come to.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    /// The range of the finite values.
    pub range: Range,
    pub stored_bytes: u64,
    /// Whether every chunk came out exact.
    pub exact: bool,
    /// The values sampled, and those of them that are smaller than an absolute bound.
    pub sampled: u64,
    pub small: u64,
}

impl Tally {
    pub const EMPTY: Self =
        Self { range: Range::EMPTY, stored_bytes: 0, exact: true, sampled: 0, small: 0 };

    pub fn add(&mut self, other: &Self) {
        self.range = self.range.union(other.range);
        self.stored_bytes += other.stored_bytes;
        self.exact &= other.exact;
        self.sampled += other.sampled;
        self.small += other.small;
    }
}

/// One hierarchy on its way into an archive.
pub struct Encoding<'a> {
    workers: &'a Workers,
    source: &'a dyn Source,
    pub plan: Plan,
    preset: Preset,
    covered: Covered,
    requests: Vec<Request>,
    /// The side of each level's unit blocks.
    units: Vec<usize>,
    /// The range that each field's bound is resolved against.
    pub ranges: Vec<Range>,
}

impl<'a> Encoding<'a> {
    /// Checks the options against the source. Ranges are as the source hints, or empty.
    pub fn new(
        workers: &'a Workers,
        source: &'a dyn Source,
        plan: Plan,
        options: &CompressOptions,
    ) -> Result<Self> {
        let (hierarchy, covered) = (source.hierarchy(), options.covered);
        let (requests, preset) = (options.requests(hierarchy)?, workers.preset(options.preset)?);
        let unit = |level| unit_side(hierarchy, level, covered == Covered::Drop);
        let units = (0..hierarchy.levels.len()).map(unit).collect();
        let hint = |field| source.range_hint(field).filter(|r| (r.max - r.min).is_finite());
        let ranges = (0..requests.len()).map(|f| hint(f).unwrap_or(Range::EMPTY)).collect();
        Ok(Self { workers, source, plan, preset, covered, requests, units, ranges })
    }

    pub fn hierarchy(&self) -> &Hierarchy {
        self.source.hierarchy()
    }

    fn is_relative(&self, field: usize) -> bool {
        matches!(self.requests[field].bound, Bound::Rel(_))
    }

    fn resolved(&self, field: usize) -> amric_kernels::Bound {
        self.requests[field].bound.resolve(self.ranges[field])
    }

    /// Whether every field is stored losslessly.
    pub fn is_lossless(&self) -> bool {
        (0..self.requests.len()).all(|field| self.resolved(field) == amric_kernels::Bound::Lossless)
    }

    /// Scans those of `jobs` whose field needs a range and has none yet.
    pub fn find_ranges(&mut self, jobs: &[Job]) -> Result<()> {
        let unknown = |job: &Job| self.is_relative(job.field) && self.ranges[job.field].is_empty();
        let jobs: Vec<_> = jobs.iter().copied().filter(unknown).collect();
        let mut ranges = self.ranges.clone();
        self.workers.run_jobs(
            self.source.hierarchy(),
            &self.plan,
            &jobs,
            |lane, batch| {
                let (backend, buffers) = lane.split(batch.len());
                Ok(backend.ranges(&self.load(batch, buffers)?.iter().collect::<Vec<_>>())?)
            },
            |job, range| {
                ranges[job.field] = ranges[job.field].union(range);
                Ok(())
            },
        )?;
        self.ranges = ranges;
        Ok(())
    }

    /// Takes the true range for each field whose bound came from a wrong one. If there was any,
    /// everything must be encoded again.
    pub fn correct_ranges(&mut self, tallies: &[Tally]) -> bool {
        let mut corrected = false;
        for (field, tally) in tallies.iter().enumerate() {
            let Bound::Rel(share) = self.requests[field].bound else { continue };
            let used = Bound::from_resolved(self.resolved(field)).size();
            let allowed = (share * tally.range.span()).min(f64::MAX);
            if used > allowed || self.ranges[field].span() < NARROWEST_HINT * tally.range.span() {
                (self.ranges[field], corrected) = (tally.range, true);
            }
        }
        corrected
    }

    fn load<'b>(&'b self, batch: &[Job], buffers: &'b mut [Buffer]) -> Result<Vec<Values<'b>>> {
        let load = |(&job, buffer)| self.source.values(job, self.plan.pieces(job), buffer);
        batch.par_iter().zip(buffers).map(load).collect()
    }

    /// The layout of each chunk among `jobs`, by level and chunk.
    pub fn layouts(&self, jobs: &[Job]) -> Result<HashMap<(usize, usize), Layout>> {
        let mut chunks: Vec<_> = jobs.iter().map(|job| (job.level, job.chunk)).collect();
        chunks.dedup();
        let of_level = |chunks: &[(usize, usize)]| {
            let coverage = Coverage::new(self.source.hierarchy(), chunks[0].0);
            let layout = |&(level, chunk): &(usize, usize)| {
                let pieces: &[Piece] = &self.plan.0[level][chunk];
                let boxes = pieces.iter().map(|piece| piece.region).collect();
                let covered = pieces.iter().map(|piece| coverage.of(piece)).collect();
                let layout = Layout::with_covered(boxes, covered);
                Ok(((level, chunk), layout.map_err(|why| Error::usage(why.to_string()))?))
            };
            chunks.par_iter().map(layout).collect::<Vec<_>>()
        };
        chunks.chunk_by(|a, b| a.0 == b.0).flat_map(of_level).collect()
    }

    pub fn settings(&self, job: Job) -> Settings {
        let mut settings = Settings::new(self.resolved(job.field), self.preset);
        settings.covered = self.covered;
        settings.exact_counts = !self.requests[job.field].named;
        settings.unit = self.units[job.level];
        settings
    }

    /// Encodes `jobs` and hands their chunks to `sink` in order. Returns the tally of each field.
    pub fn encode(
        &self,
        jobs: &[Job],
        mut sink: impl FnMut(Job, Vec<u8>) -> Result<()> + Send,
    ) -> Result<Vec<Tally>> {
        let layouts = self.layouts(jobs)?;
        let mut tallies = vec![Tally::EMPTY; self.requests.len()];
        self.workers.run_jobs(
            self.source.hierarchy(),
            &self.plan,
            jobs,
            |lane, batch| {
                let (backend, buffers) = lane.split(batch.len());
                let describe = |(&job, values): (&Job, _)| EncodeJob {
                    layout: &layouts[&(job.level, job.chunk)],
                    settings: self.settings(job),
                    values,
                };
                let work: Vec<_> =
                    batch.iter().zip(self.load(batch, buffers)?).map(describe).collect();
                let chunks = work.iter().zip(backend.encode(&work)?);
                Ok(chunks.map(|(job, chunk)| (tally(job, &chunk), chunk.bytes)).collect())
            },
            |job, (tally, bytes)| {
                tallies[job.field].add(&tally);
                sink(job, bytes)
            },
        )?;
        Ok(tallies)
    }

    /// The index of the mesh whose chunks came to `tallies`.
    pub fn index(&self, tallies: &[Tally]) -> MeshIndex {
        let record = |(field, tally): (usize, &Tally)| Record {
            bound: self.requests[field].bound,
            resolved: Bound::from_resolved(self.resolved(field)),
            range: tally.range,
            stored_bytes: tally.stored_bytes,
            exact: tally.exact,
        };
        MeshIndex {
            name: String::new(),
            hierarchy: self.source.hierarchy().clone(),
            preset: self.preset.name().into(),
            dropped: self.covered == Covered::Drop,
            fields: tallies.iter().enumerate().map(record).collect(),
            plan: self.plan.clone(),
        }
    }
}

fn tally(job: &EncodeJob<'_>, chunk: &Chunk) -> Tally {
    let (range, exact) = (chunk.summary.range, chunk.summary.exact);
    let (sampled, small) = match (&job.values, job.settings.bound) {
        (Values::F32(views), amric_kernels::Bound::Abs(bound)) => sample(views, bound),
        (Values::F64(views), amric_kernels::Bound::Abs(bound)) => sample(views, bound),
        _ => (0, 0),
    };
    Tally { range, stored_bytes: chunk.bytes.len() as u64, exact, sampled, small }
}

/// Counts a sample of the values, and those of it that are smaller than `bound`.
fn sample<T: Real>(views: &[View<'_, T>], bound: f64) -> (u64, u64) {
    let total: usize = views.iter().map(|view| view.region.cells()).sum();
    let stride = if total < SAMPLE_STRIDE * 64 { 1 } else { SAMPLE_STRIDE };
    let (mut sampled, mut small, mut at) = (0, 0, 0);
    for view in views {
        let [nx, ny, nz] = view.region.shape();
        while at < nx * ny * nz {
            let value = view.row(at / nx % ny, at / nx / ny)[at % nx].to_f64();
            (sampled, small, at) =
                (sampled + 1, small + u64::from(value.abs() < bound), at + stride);
        }
        at -= nx * ny * nz;
    }
    (sampled, small)
}

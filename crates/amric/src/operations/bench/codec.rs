//! Times the production path from memory to memory.

use super::device::{self, DeviceBenchmark};
use super::particles::{ParticleBenchmark, time_particles};
use super::timing::{best, speed};
use crate::operations::tune::prepare;
use crate::operations::{info::ratio, verify::compare_mesh};
use crate::pipeline::{Buffer, Contents, Encoding, Job, Plan, Source, Workers};
use crate::pipeline::{decode_into, lock, packed_values};
use crate::ranks::Ranks;
use crate::{CompressOptions, Error, ErrorKind, Hierarchy, Plotfile, Result};
use amric_archive::format::Part;
use amric_backend::Values;
use amric_core::{Piece, Range};
use amric_plotfile::Portion;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// The speed and ratio of a codec on one plotfile.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct CodecBenchmark {
    /// The name of the preset.
    pub preset: String,
    /// The number of threads.
    pub threads: usize,
    /// The size of the fields' values.
    pub raw_bytes: u64,
    /// The size of their chunks, without the container.
    pub compressed_bytes: u64,
    /// The first over the second.
    pub ratio: f64,
    /// Millions of raw bytes compressed in a second, in the best run.
    pub compress_mb_per_s: f64,
    /// Millions of raw bytes restored in a second, in the best run.
    pub decompress_mb_per_s: f64,
    /// The figures of the GPU alone, if there is one.
    pub device: Option<DeviceBenchmark>,
    /// The figures of the particles, if there are any.
    pub particles: Option<ParticleBenchmark>,
}

/// A plotfile whose values are all in memory.
struct Loaded<'a> {
    plotfile: &'a Plotfile,
    values: HashMap<Job, Buffer>,
}

impl Source for Loaded<'_> {
    fn hierarchy(&self) -> &Hierarchy {
        self.plotfile.hierarchy()
    }

    fn omitted(&self) -> &[String] {
        self.plotfile.omitted()
    }

    fn range_hint(&self, field: usize) -> Option<Range> {
        self.plotfile.range_hint(field)
    }

    fn values<'a>(&'a self, job: Job, pieces: &[Piece], _: &'a mut Buffer) -> Result<Values<'a>> {
        Ok(packed_values(self.hierarchy().levels[job.level].precision, pieces, &self.values[&job]))
    }
}

/// Loads a plotfile, times compressing and restoring it in memory, and checks the result.
pub fn time_codec(
    workers: &Workers,
    plotfile: &Plotfile,
    options: &CompressOptions,
) -> Result<CodecBenchmark> {
    let kept = plotfile.without(&options.omitted(&plotfile.hierarchy().fields)?)?;
    let plotfile = kept.as_ref().unwrap_or(plotfile);
    let (hierarchy, plan) = (plotfile.hierarchy(), Plan::of(plotfile.hierarchy()));
    let jobs = plan.all_jobs(hierarchy);
    let load = |&job: &Job| {
        let mut buffer = Buffer::default();
        plotfile
            .read(
                Portion { level: job.level, field: job.field, pieces: plan.pieces(job) },
                &mut buffer,
            )
            .map(|()| (job, buffer))
    };
    let source = Loaded { plotfile, values: jobs.iter().map(load).collect::<Result<_>>()? };
    let (contents, compressing) = best(|| compress_in_memory(workers, plotfile, &source, options))?;
    let device = time_device(workers, &source, options, &contents)?;
    // Each job restores into memory of its own, so that no cache flatters the figure.
    let outputs: HashMap<_, _> =
        source.values.into_iter().map(|(j, b)| (j, Mutex::new(b))).collect();
    let swap = |job: Job, buffer: &mut Buffer| std::mem::swap(buffer, &mut lock(&outputs[&job]));
    let ((), restoring) = best(|| decode_into(workers, &contents, &jobs, &swap))?;
    let found = compare_mesh(workers, &Ranks::alone(), Some(plotfile), &contents)?;
    if !found.damage.is_empty() || found.fields.iter().any(|field| field.breaches > 0) {
        return Err(Error::new(ErrorKind::Mismatch, "the benchmark's chunks break their bounds"));
    }
    let compressed_bytes = contents.index.stored_bytes();
    let raw_bytes = hierarchy.raw_bytes();
    Ok(CodecBenchmark {
        preset: contents.index.preset.clone(),
        threads: workers.pool.current_num_threads(),
        raw_bytes,
        compressed_bytes,
        ratio: ratio(raw_bytes, compressed_bytes),
        compress_mb_per_s: speed(raw_bytes, compressing),
        decompress_mb_per_s: speed(raw_bytes, restoring),
        device,
        particles: time_particles(workers, plotfile, options)?,
    })
}

/// Measures the GPU, if there is one, on the jobs that gave `contents`.
fn time_device(
    workers: &Workers,
    source: &Loaded<'_>,
    options: &CompressOptions,
    contents: &Contents,
) -> Result<Option<DeviceBenchmark>> {
    let hierarchy = source.hierarchy();
    let mut encoding = Encoding::new(workers, source, Plan::of(hierarchy), options)?;
    encoding.ranges = contents.index.fields.iter().map(|field| field.range).collect();
    let jobs = encoding.plan.all_jobs(hierarchy);
    let layouts = encoding.layouts(&jobs)?;
    let describe = |job: &Job| {
        let (precision, pieces) =
            (hierarchy.levels[job.level].precision, encoding.plan.pieces(*job));
        encoding.describe(*job, &layouts, packed_values(precision, pieces, &source.values[job]))
    };
    let jobs: Vec<_> = jobs.iter().map(describe).collect();
    device::measure(&mut *lock(&workers.lanes[0]).backend, &jobs)
}

/// Compresses the values of `plotfile`, as `source` gives them, into chunks in memory.
fn compress_in_memory(
    workers: &Workers,
    plotfile: &Plotfile,
    source: &dyn Source,
    options: &CompressOptions,
) -> Result<Contents> {
    let mut encoding = Encoding::new(workers, source, Plan::of(source.hierarchy()), options)?;
    let (jobs, mut chunks) = (encoding.plan.all_jobs(source.hierarchy()), HashMap::new());
    prepare(workers, &Ranks::alone(), &mut encoding, &jobs)?;
    loop {
        let tallies = encoding
            .encode(&jobs, |job, bytes| {
                chunks.insert(Part::Chunk { mesh: 0, job }, bytes);
                Ok(())
            })?
            .by_field();
        if !encoding.correct_ranges(&tallies) {
            return Ok(Contents::new(
                plotfile.path(),
                0,
                encoding.index(&tallies).into(),
                Arc::new(chunks),
            ));
        }
    }
}

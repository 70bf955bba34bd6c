//! Times the production path from memory to memory.

use super::device::{self, DeviceBenchmark};
use crate::operations::{info::ratio, verify::compare_values};
use crate::pipeline::{Buffer, Contents, Encoding, Job, PartStore, Plan, Source, Workers};
use crate::pipeline::{decode_into, lock, packed_values};
use crate::{CompressOptions, Error, ErrorKind, Hierarchy, Plotfile, Result};
use amric_archive::format::Part;
use amric_core::{Piece, Range};
use amric_gpu::{EncodeJob, Values};
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Each direction runs at least this often, and until this much time has passed.
const LEAST_RUNS: usize = 5;
const LEAST_TIME: Duration = Duration::from_millis(500);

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

    fn range_hint(&self, field: usize) -> Option<Range> {
        self.plotfile.range_hint(field)
    }

    fn values<'a>(&'a self, job: Job, pieces: &[Piece], _: &'a mut Buffer) -> Result<Values<'a>> {
        Ok(packed_values(self.hierarchy().levels[job.level].precision, pieces, &self.values[&job]))
    }
}

impl PartStore for HashMap<Part, Vec<u8>> {
    fn part(&self, part: Part) -> Result<Cow<'_, [u8]>> {
        Ok(Cow::Borrowed(&self[&part]))
    }
}

/// The last result of `run`, and its shortest time.
fn best<T>(mut run: impl FnMut() -> Result<T>) -> Result<(T, Duration)> {
    let (first, mut shortest) = (Instant::now(), Duration::MAX);
    for runs in 1.. {
        let start = Instant::now();
        let result = run()?;
        shortest = shortest.min(start.elapsed());
        if runs >= LEAST_RUNS && first.elapsed() >= LEAST_TIME {
            return Ok((result, shortest));
        }
    }
    unreachable!("time passes")
}

/// Loads a plotfile, times compressing and restoring it in memory, and checks the result.
pub fn time_codec(
    workers: &Workers,
    plotfile: &Plotfile,
    options: &CompressOptions,
) -> Result<CodecBenchmark> {
    let (hierarchy, plan) = (plotfile.hierarchy(), Plan::of(plotfile.hierarchy()));
    let jobs = plan.all_jobs(hierarchy);
    let load = |&job: &Job| {
        let mut buffer = Buffer::default();
        plotfile.read((job.level, job.field), plan.pieces(job), &mut buffer).map(|()| (job, buffer))
    };
    let source = Loaded { plotfile, values: jobs.iter().map(load).collect::<Result<_>>()? };
    let (contents, compressing) = best(|| compress_in_memory(workers, plotfile, &source, options))?;
    let device = time_device(workers, &source, options, &contents)?;
    // Each job restores into memory of its own, so that no cache flatters the figure.
    let outputs: HashMap<_, _> =
        source.values.into_iter().map(|(j, b)| (j, Mutex::new(b))).collect();
    let swap = |job: Job, buffer: &mut Buffer| std::mem::swap(buffer, &mut lock(&outputs[&job]));
    let ((), restoring) = best(|| decode_into(workers, &contents, &jobs, &swap))?;
    if let Some(fault) = compare_values(workers, Some(plotfile), &contents)?.first_fault() {
        return Err(Error::new(ErrorKind::Mismatch, format!("the benchmark went wrong: {fault}")));
    }
    let compressed_bytes = contents.index.fields.iter().map(|field| field.stored_bytes).sum();
    let raw_bytes = hierarchy.raw_bytes();
    let speed = |time: Duration| raw_bytes as f64 / 1e6 / time.as_secs_f64();
    Ok(CodecBenchmark {
        preset: contents.index.preset.clone(),
        threads: workers.pool.current_num_threads(),
        raw_bytes,
        compressed_bytes,
        ratio: ratio(raw_bytes, compressed_bytes),
        compress_mb_per_s: speed(compressing),
        decompress_mb_per_s: speed(restoring),
        device,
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
        EncodeJob {
            layout: &layouts[&(job.level, job.chunk)],
            settings: encoding.settings(*job),
            values: packed_values(precision, pieces, &source.values[job]),
        }
    };
    match lock(&workers.lanes[0]).backend.as_cuda() {
        Some(cuda) => device::measure(cuda, &jobs.iter().map(describe).collect::<Vec<_>>()),
        None => Ok(None),
    }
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
    encoding.find_ranges(&jobs)?;
    loop {
        let tallies = encoding.encode(&jobs, |job, bytes| {
            chunks.insert(Part::Chunk { mesh: 0, job }, bytes);
            Ok(())
        })?;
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

//! Measures a device on a caller's data, and checks every result against the CPU's.

mod corpus;
mod link;

use crate::dispatch;
use crate::driver::memory::{DeviceMemory, PinnedMemory};
use crate::error::{Failure, Result};
use crate::pipeline::runner::Pipeline;
use crate::pipeline::timeline::Profile;
use amric_backend::{BenchPlan, Benchmark, Chunk, DecodeJob, EncodeJob, KernelShare, Speeds};
use amric_backend::{Statistics, Target};
use corpus::Corpus;
use std::time::Duration;

/// The fastest run of one call.
struct Timing {
    statistics: Statistics,
    profile: Profile,
}

/// One direction's calls, by where the values lie.
struct Timings {
    resident: Timing,
    pinned: Timing,
    host: Timing,
}

impl Timings {
    fn speeds(self, link: f64) -> Speeds {
        let Self { resident, pinned, host } = self;
        let bytes = resident.statistics.raw_bytes as f64;
        let speed = |time: Duration| if time.is_zero() { 0.0 } else { bytes / time.as_secs_f64() };
        let total: f64 = resident.profile.values().sum();
        let mut profile = Vec::new();
        for (name, seconds) in &resident.profile {
            let kernel = name.to_string_lossy().into_owned();
            profile.push(KernelShare { kernel, share: seconds / total });
        }
        profile.sort_by(|a, b| b.share.total_cmp(&a.share));
        Speeds {
            kernels: speed(resident.statistics.kernel_time),
            resident: speed(resident.statistics.wall_time),
            pinned: speed(pinned.statistics.wall_time),
            host: speed(host.statistics.wall_time),
            link,
            overlap_ratio: host.statistics.overlap_ratio(),
            profile,
        }
    }
}

fn agree(same: bool) -> Result<()> {
    if same { Ok(()) } else { Err(Failure::Mismatch.into()) }
}

/// Encodes and decodes `jobs`, whose values are on the host, from each kind of memory.
pub(crate) fn measure(
    pipeline: &mut Pipeline,
    jobs: &[EncodeJob<'_>],
    BenchPlan { min_bytes, runs }: BenchPlan,
) -> Result<Benchmark> {
    let cpu = pipeline.cpu();
    let expected = cpu.map(jobs, |job| cpu.encode_one(job));
    let expected = expected.into_iter().collect::<Result<Vec<Chunk>>>()?;
    let chunks = || expected.iter().cycle().map(|chunk| &chunk.bytes[..]);
    let (corpus, mut host) = Corpus::new(jobs, min_bytes)?;
    let (context, bytes) = (pipeline.context(), size_of_val(&host[..]));
    let link = link::measure(context, bytes.min(pipeline.largest_batch), runs)?;
    let mut device = DeviceMemory::new(context, bytes)?;
    device.write(0, bytemuck::cast_slice(&host))?;
    let mut pinned = PinnedMemory::new(context, bytes)?;
    let pinned = pinned.words_mut();
    pinned.copy_from_slice(&host);

    let mut encode = |jobs: Vec<EncodeJob<'_>>| {
        fastest(pipeline, runs, &mut |pipeline| {
            let coded = dispatch::encode(pipeline, &jobs)?;
            agree(coded.iter().zip(chunks()).all(|(got, want)| got.bytes == want))
        })
    };
    let encoding = Timings {
        resident: encode(corpus.device_jobs(&device))?,
        pinned: encode(corpus.host_jobs(pinned))?,
        host: encode(corpus.host_jobs(&host))?,
    };

    let mut decode = |targets: Vec<Target<'_>>| {
        let jobs = chunks().zip(targets).map(|(chunk, target)| DecodeJob { chunk, target });
        let mut jobs: Vec<_> = jobs.collect();
        fastest(pipeline, runs, &mut |pipeline| {
            agree(dispatch::decode(pipeline, &mut jobs)?.iter().all(Result::is_ok))
        })
    };
    let decoding = Timings {
        resident: decode(corpus.device_targets(&mut device))?,
        pinned: decode(corpus.host_targets(pinned))?,
        host: decode(corpus.host_targets(&mut host))?,
    };
    agree(host == pinned && bytemuck::cast_slice::<_, u8>(&host) == device.read()?)?;
    let (cpu, targets) = (pipeline.cpu(), chunks().zip(corpus.host_targets(&mut host)));
    let on_cpu = |(chunk, target)| cpu.decode_one(&mut DecodeJob { chunk, target });
    for result in cpu.map(targets, on_cpu) {
        result??;
    }
    agree(host == pinned)?;

    let Statistics { raw_bytes, cpu_chunks, .. } = encoding.resident.statistics;
    let coded: usize = chunks().take(corpus.len()).map(<[u8]>::len).sum();
    Ok(Benchmark {
        raw_bytes,
        ratio: raw_bytes as f64 / coded as f64,
        cpu_chunks,
        encode: encoding.speeds(link.to_device),
        decode: decoding.speeds(link.to_host),
    })
}

/// Runs `call` once to fill the context cache, and then `runs` times.
fn fastest(
    pipeline: &mut Pipeline,
    runs: usize,
    call: &mut dyn FnMut(&mut Pipeline) -> Result<()>,
) -> Result<Timing> {
    let mut time = || {
        let totals = std::mem::take(&mut pipeline.statistics);
        pipeline.profile = Some(Profile::new());
        let result = call(pipeline);
        let statistics = std::mem::replace(&mut pipeline.statistics, totals);
        let profile = pipeline.profile.take().unwrap_or_default();
        result.map(|()| Timing { statistics, profile })
    };
    let mut best = time().and_then(|_| time())?;
    for _ in 1..runs {
        best = std::cmp::min_by_key(best, time()?, |timing| timing.statistics.wall_time);
    }
    Ok(best)
}

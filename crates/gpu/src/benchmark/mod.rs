//! Measures a device on a caller's data, and checks every result against the CPU's.

mod corpus;

use crate::cuda::Cuda;
use crate::driver::PinnedMemory;
use crate::error::{Failure, Result};
use amric_backend::{
    Backend, BenchPlan, Benchmark, Chunk, DecodeJob, EncodeJob, KernelShare, Speeds, Statistics,
    Target,
};
use corpus::Corpus;
use std::collections::BTreeMap;

/// The fastest run of one call.
struct Timing {
    statistics: Statistics,
    profile: Vec<KernelShare>,
}

fn speeds([resident, pinned, host]: [Timing; 3], link: f64) -> Speeds {
    let bytes = resident.statistics.raw_bytes as f64;
    let speed = |time: std::time::Duration| {
        if time.is_zero() { 0.0 } else { bytes / time.as_secs_f64() }
    };
    Speeds {
        kernels: speed(resident.statistics.kernel_time),
        resident: speed(resident.statistics.wall_time),
        pinned: speed(pinned.statistics.wall_time),
        host: speed(host.statistics.wall_time),
        link,
        overlap_ratio: host.statistics.overlap_ratio(),
        profile: resident.profile,
    }
}

fn agree(same: bool) -> Result<()> {
    if same { Ok(()) } else { Err(Failure::Mismatch.into()) }
}

pub(crate) fn measure(
    cuda: &mut Cuda,
    jobs: &[EncodeJob<'_>],
    plan: BenchPlan,
) -> Result<Benchmark> {
    cuda.measure(jobs, plan.min_bytes, plan.runs)
}

impl Cuda {
    /// Encodes and decodes `jobs`, whose values are on the host, `runs` times each way. They are
    /// first repeated up to `min_bytes`, so that a small input does not measure a cache.
    fn measure(
        &mut self,
        jobs: &[EncodeJob<'_>],
        min_bytes: usize,
        runs: usize,
    ) -> Result<Benchmark> {
        let cpu = self.pipeline.cpu();
        let expected = cpu.map(jobs, |job| cpu.encode_one(job));
        let expected = expected.into_iter().collect::<Result<Vec<Chunk>, _>>()?;
        let chunks = || expected.iter().cycle().map(|chunk| &chunk.bytes[..]);
        let (corpus, mut host) = Corpus::new(jobs, min_bytes)?;
        let bytes = size_of_val(&host[..]);
        let [up, down] = self.pipeline.link_speeds(bytes, runs)?;
        let mut device = self.allocate(bytes)?;
        device.write(0, bytemuck::cast_slice(&host))?;
        let mut pinned = PinnedMemory::new(self.pipeline.context(), bytes)?;
        let pinned = pinned.words_mut();
        pinned.copy_from_slice(&host);

        let mut encode = |jobs: Vec<EncodeJob<'_>>| {
            self.fastest(runs, &mut |cuda| {
                agree(cuda.encode(&jobs)?.iter().zip(chunks()).all(|(got, want)| got.bytes == want))
            })
        };
        let resident = encode(corpus.device_jobs(&device))?;
        let Statistics { raw_bytes, cpu_chunks, .. } = resident.statistics;
        let timings =
            [resident, encode(corpus.host_jobs(pinned))?, encode(corpus.host_jobs(&host))?];
        let encode = speeds(timings, up);

        let mut decode = |targets: Vec<Target<'_>>| {
            let jobs = chunks().zip(targets).map(|(chunk, target)| DecodeJob { chunk, target });
            let mut jobs: Vec<_> = jobs.collect();
            self.fastest(runs, &mut |cuda| agree(cuda.decode(&mut jobs)?.iter().all(Result::is_ok)))
        };
        let timings = [
            decode(corpus.device_targets(&mut device))?,
            decode(corpus.host_targets(pinned))?,
            decode(corpus.host_targets(&mut host))?,
        ];
        agree(host == pinned && bytemuck::cast_slice::<_, u8>(&host) == device.read()?)?;
        let (cpu, targets) = (self.pipeline.cpu(), chunks().zip(corpus.host_targets(&mut host)));
        for result in
            cpu.map(targets, |(chunk, target)| cpu.decode_one(&mut DecodeJob { chunk, target }))
        {
            result??;
        }
        agree(host == pinned)?;
        let coded: usize = chunks().take(corpus.len()).map(<[u8]>::len).sum();
        let (ratio, decode) = (raw_bytes as f64 / coded as f64, speeds(timings, down));
        Ok(Benchmark { raw_bytes, ratio, cpu_chunks, encode, decode })
    }

    /// Runs `call` once to fill the context cache, and then `runs` times.
    fn fastest(
        &mut self,
        runs: usize,
        call: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<Timing> {
        let mut time = || {
            let totals = std::mem::take(&mut self.pipeline.statistics);
            self.pipeline.profile = Some(BTreeMap::new());
            let result = call(self);
            let statistics = std::mem::replace(&mut self.pipeline.statistics, totals);
            let times = self.pipeline.profile.take().unwrap_or_default();
            let total: f64 = times.values().sum();
            let share = |(name, time): (&std::ffi::CStr, f64)| KernelShare {
                kernel: name.to_string_lossy().into(),
                share: time / total,
            };
            let mut profile: Vec<KernelShare> = times.into_iter().map(share).collect();
            profile.sort_by(|a, b| b.share.total_cmp(&a.share));
            result.map(|()| Timing { statistics, profile })
        };
        let mut best = time().and_then(|_| time())?;
        for _ in 1..runs {
            best = std::cmp::min_by_key(best, time()?, |timing| timing.statistics.wall_time);
        }
        Ok(best)
    }
}

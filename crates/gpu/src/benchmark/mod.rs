//! Measures a device on a caller's data, and checks every result against the CPU's.

mod corpus;

use crate::driver::PinnedMemory;
use crate::{Backend, Chunk, Cuda, DecodeJob, EncodeJob, Error, Statistics, Target};
use corpus::Corpus;
use std::collections::BTreeMap;
use std::fmt;

/// The speeds of one direction, in raw bytes per second. Each is that of the fastest run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Speeds {
    /// Over the time in which kernels ran, for values in device memory.
    pub kernels: f64,
    /// Over the whole call, between values in device memory and chunks in host memory.
    pub resident: f64,
    /// Over the whole call, between values in pinned host memory and chunks in host memory.
    pub pinned: f64,
    /// Over the whole call, between values and chunks in ordinary host memory.
    pub host: f64,
    /// Of one large copy between pinned memory and the device, the way that the values go.
    pub link: f64,
    /// The [overlap ratio](Statistics::overlap_ratio) of the run that gave `host`.
    pub overlap_ratio: f64,
    /// Each kernel's share of the kernels' summed time, the largest first.
    pub profile: Vec<(String, f64)>,
}

/// What [`Cuda::benchmark`] measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Benchmark {
    /// The size of the values in one call.
    pub raw_bytes: u64,
    /// That size over the size of the chunks.
    pub ratio: f64,
    /// The chunks in one call that the CPU encoded.
    pub cpu_chunks: u64,
    /// The speeds of encoding.
    pub encode: Speeds,
    /// The speeds of decoding.
    pub decode: Speeds,
}

impl fmt::Display for Benchmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (megabytes, ratio) = (self.raw_bytes as f64 / 1e6, self.ratio);
        writeln!(f, "{megabytes:.0} MB, ratio {ratio:.1}, {} chunks on the CPU", self.cpu_chunks)?;
        write!(f, "GB/s    kernels  resident   pinned     host     link  overlap")?;
        for (name, speeds) in [("encode", &self.encode), ("decode", &self.decode)] {
            let Speeds { kernels, resident, pinned, host, link, overlap_ratio, .. } = speeds;
            write!(f, "\n{name} {:8.1} ", kernels / 1e9)?;
            [resident, pinned, host, link]
                .iter()
                .try_for_each(|s| write!(f, " {:8.1}", *s / 1e9))?;
            write!(f, " {overlap_ratio:8.2}")?;
        }
        Ok(())
    }
}

/// The fastest run of one call.
struct Timing {
    statistics: Statistics,
    profile: Vec<(String, f64)>,
}

impl Speeds {
    fn new([resident, pinned, host]: [Timing; 3], link: f64) -> Self {
        let bytes = resident.statistics.raw_bytes as f64;
        let speed = |time: std::time::Duration| {
            if time.is_zero() { 0.0 } else { bytes / time.as_secs_f64() }
        };
        Self {
            kernels: speed(resident.statistics.kernel_time),
            resident: speed(resident.statistics.wall_time),
            pinned: speed(pinned.statistics.wall_time),
            host: speed(host.statistics.wall_time),
            link,
            overlap_ratio: host.statistics.overlap_ratio(),
            profile: resident.profile,
        }
    }
}

fn agree(same: bool) -> Result<(), Error> {
    if same { Ok(()) } else { Err(Error::Mismatch) }
}

impl Cuda {
    /// Encodes and decodes `jobs`, whose values are on the host, `runs` times each way. They are
    /// first repeated up to `min_bytes`, so that a small input does not measure a cache.
    pub fn benchmark(
        &mut self,
        jobs: &[EncodeJob<'_>],
        min_bytes: usize,
        runs: usize,
    ) -> Result<Benchmark, Error> {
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
        let encode = Speeds::new(timings, up);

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
        let (ratio, decode) = (raw_bytes as f64 / coded as f64, Speeds::new(timings, down));
        Ok(Benchmark { raw_bytes, ratio, cpu_chunks, encode, decode })
    }

    /// Runs `call` once to fill the context cache, and then `runs` times.
    fn fastest(
        &mut self,
        runs: usize,
        call: &mut dyn FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<Timing, Error> {
        let mut time = || {
            let totals = std::mem::take(&mut self.pipeline.statistics);
            self.pipeline.profile = Some(BTreeMap::new());
            let result = call(self);
            let statistics = std::mem::replace(&mut self.pipeline.statistics, totals);
            let times = self.pipeline.profile.take().unwrap_or_default();
            let total: f64 = times.values().sum();
            let share = |(name, time): (&std::ffi::CStr, f64)| {
                (name.to_string_lossy().into(), time / total)
            };
            let mut profile: Vec<(String, f64)> = times.into_iter().map(share).collect();
            profile.sort_by(|a, b| b.1.total_cmp(&a.1));
            result.map(|()| Timing { statistics, profile })
        };
        let mut best = time().and_then(|_| time())?;
        for _ in 1..runs {
            best = std::cmp::min_by_key(best, time()?, |timing| timing.statistics.wall_time);
        }
        Ok(best)
    }
}

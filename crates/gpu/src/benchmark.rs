//! Measures a device on a caller's data, and checks every result against the CPU's.

use crate::codec::boxes::packed;
use crate::{Backend, Chunk, Cuda, DecodeJob, DeviceMemory, DeviceSlice, EncodeJob, Error};
use crate::{Statistics, Target, Values};
use amr_core::{Real, View, with_real};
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
        write!(f, "GB/s    kernels  resident     host     link  host/link  overlap")?;
        for (name, speeds) in [("encode", &self.encode), ("decode", &self.decode)] {
            let Speeds { kernels, resident, host, link, overlap_ratio, .. } = speeds;
            let share = host / link;
            let [kernels, resident, host, link] = [kernels, resident, host, link].map(|s| s / 1e9);
            write!(f, "\n{name} {kernels:8.1} {resident:9.1} {host:8.1} {link:8.1}")?;
            write!(f, " {share:10.2} {overlap_ratio:8.2}")?;
        }
        Ok(())
    }
}

/// One job's values without gaps, in words so that either precision is aligned.
struct Dense<'a> {
    job: &'a EncodeJob<'a>,
    words: Vec<u64>,
    bytes: usize,
    /// Where they lie in the device's copy of all jobs.
    offset: usize,
}

impl Dense<'_> {
    fn values<T: Real>(&self) -> &[T] {
        bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(&self.words)[..self.bytes])
    }

    fn on_host(&self) -> EncodeJob<'_> {
        let boxes = self.job.layout.boxes();
        let precision = self.job.values.precision();
        let values =
            with_real!(precision, T => Values::host(&View::packed(boxes, self.values::<T>())));
        EncodeJob { values, ..*self.job }
    }

    fn on_device(&self, memory: &DeviceMemory) -> EncodeJob<'_> {
        let (precision, address) =
            (self.job.values.precision(), memory.address() + self.offset as u64);
        let views = packed(self.job.layout.boxes(), address, precision).collect();
        EncodeJob { values: Values::Device(precision, views), ..*self.job }
    }

    fn host_target(&mut self) -> Target<'_> {
        with_real!(self.job.values.precision(), T => {
            Target::host::<T>(bytemuck::cast_slice_mut(&mut self.words))
        })
    }

    fn device_target(&self, memory: &DeviceMemory) -> Target<'static> {
        let (address, len) = (memory.address() + self.offset as u64, self.job.layout.values());
        Target::Device(self.job.values.precision(), DeviceSlice { address, len })
    }
}

/// Copies the jobs' values as often as it takes to reach `min_bytes`.
fn repeat<'a>(jobs: &'a [EncodeJob<'a>], min_bytes: usize) -> Result<Vec<Dense<'a>>, Error> {
    fn rows<T: Real>(views: &[View<'_, T>], words: &mut [u64]) {
        let mut rest: &mut [T] = bytemuck::cast_slice_mut(words);
        for row in views.iter().flat_map(View::rows) {
            rest.split_off_mut(..row.len()).unwrap_or_default().copy_from_slice(row);
        }
    }
    let (mut copies, mut offset) = (Vec::new(), 0);
    while copies.is_empty() || offset < min_bytes {
        for job in jobs {
            let bytes = job.layout.values() * job.values.precision().bytes();
            let mut words = vec![0; bytes.div_ceil(size_of::<u64>())];
            match &job.values {
                Values::F32(views) => rows(views, &mut words),
                Values::F64(views) => rows(views, &mut words),
                Values::Device(..) => return Err(Error::NotOnHost),
            }
            let size = size_of_val(&words[..]);
            copies.push(Dense { job, words, bytes, offset });
            offset += size;
        }
        if offset == 0 {
            return Err(sz_kernels::Error::Usage("there are no values to measure").into());
        }
    }
    Ok(copies)
}

/// The fastest run of one call.
struct Timing {
    statistics: Statistics,
    profile: Vec<(String, f64)>,
}

impl Speeds {
    fn new(resident: Timing, host: Timing, link: f64) -> Self {
        let bytes = resident.statistics.raw_bytes as f64;
        let speed = |time: std::time::Duration| {
            if time.is_zero() { 0.0 } else { bytes / time.as_secs_f64() }
        };
        Self {
            kernels: speed(resident.statistics.kernel_time),
            resident: speed(resident.statistics.wall_time),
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
        let mut copies = repeat(jobs, min_bytes)?;
        let mut memory =
            self.allocate(copies.iter().map(|copy| size_of_val(&copy.words[..])).sum())?;
        copies
            .iter()
            .try_for_each(|copy| memory.write(copy.offset, bytemuck::cast_slice(&copy.words)))?;

        let mut encode = |jobs: Vec<EncodeJob<'_>>| {
            self.fastest(runs, &mut |cuda| {
                agree(cuda.encode(&jobs)?.iter().zip(chunks()).all(|(got, want)| got.bytes == want))
            })
        };
        let resident = encode(copies.iter().map(|copy| copy.on_device(&memory)).collect())?;
        let host = encode(copies.iter().map(Dense::on_host).collect())?;
        let Statistics { raw_bytes, cpu_chunks, .. } = host.statistics;
        let [up, down] = self.pipeline.link_speeds(memory.len(), runs)?;
        let encode = Speeds::new(resident, host, up);

        let mut decode = |targets: Vec<Target<'_>>| {
            let jobs = chunks().zip(targets).map(|(chunk, target)| DecodeJob { chunk, target });
            let mut jobs: Vec<_> = jobs.collect();
            self.fastest(runs, &mut |cuda| agree(cuda.decode(&mut jobs)?.iter().all(Result::is_ok)))
        };
        let resident = decode(copies.iter().map(|copy| copy.device_target(&memory)).collect())?;
        let host = decode(copies.iter_mut().map(Dense::host_target).collect())?;
        self.check_values_of(&mut copies, &memory, &expected)?;
        let coded: usize = chunks().take(copies.len()).map(<[u8]>::len).sum();
        let (ratio, decode) = (raw_bytes as f64 / coded as f64, Speeds::new(resident, host, down));
        Ok(Benchmark { raw_bytes, ratio, cpu_chunks, encode, decode })
    }

    /// Checks that both copies hold what the CPU decodes.
    fn check_values_of(
        &self,
        copies: &mut [Dense<'_>],
        memory: &DeviceMemory,
        chunks: &[Chunk],
    ) -> Result<(), Error> {
        let (cpu, resident) = (self.pipeline.cpu(), memory.read()?);
        let checks = cpu.map(copies.iter_mut().zip(chunks.iter().cycle()), |(copy, chunk)| {
            let resident = &resident[copy.offset..][..copy.bytes];
            let holds = |words: &[u64]| bytemuck::cast_slice::<_, u8>(words).starts_with(resident);
            agree(holds(&copy.words))?;
            cpu.decode_one(&mut DecodeJob { chunk: &chunk.bytes, target: copy.host_target() })??;
            agree(holds(&copy.words))
        });
        checks.into_iter().collect()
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

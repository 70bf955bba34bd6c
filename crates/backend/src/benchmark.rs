//! What to measure on a device, and the figures that come back.

use std::fmt;

/// How long a benchmark runs.
#[derive(Clone, Copy, Debug)]
pub struct BenchPlan {
    /// The jobs are repeated up to this size, so that a small input does not measure a cache.
    pub min_bytes: usize,
    /// The timed calls for each figure, after one that fills the caches.
    pub runs: usize,
}

/// One kernel's part in the time of all kernels.
#[derive(Clone, Debug)]
pub struct KernelShare {
    /// The kernel's name.
    pub kernel: String,
    /// From 0 to 1.
    pub share: f64,
}

/// The speeds of one direction, in raw bytes per second. Each is that of the fastest run.
#[derive(Clone, Debug)]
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
    /// The [overlap ratio](crate::Statistics::overlap_ratio) of the run that gave `host`.
    pub overlap_ratio: f64,
    /// Each kernel's share of the kernels' summed time, the largest first.
    pub profile: Vec<KernelShare>,
}

/// What a benchmark measured.
#[derive(Clone, Debug)]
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

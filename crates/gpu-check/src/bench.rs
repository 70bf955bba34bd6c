//! The benchmark of every codec.

use crate::case::Case;
use crate::outcome::Result;
use crate::sample;
use amric_backend::{Backend, BenchPlan, Benchmark, KernelShare};
use amric_gpu::Cuda;
use amric_kernels::rms::Limit;
use amric_kernels::{Bound, Preset};
use std::path::Path;

/// Sized to take under a minute for all modes, so that a short time on a GPU gives figures.
pub const QUICK: BenchPlan = BenchPlan { min_bytes: 512 << 20, runs: 2 };
/// Many times any cache, and enough to fill the pipeline.
pub const THOROUGH: BenchPlan = BenchPlan { min_bytes: 2_000_000_000, runs: 5 };

/// A codec at one setting.
pub struct Mode {
    pub name: &'static str,
    pub preset: Preset,
    /// The bound for a field whose range has this span.
    pub bound: fn(f64) -> Bound,
}

pub const MODES: &[Mode] = &[
    Mode { name: "fast at 1e-3", preset: Preset::Fast, bound: |span| Bound::Abs(1e-3 * span) },
    Mode { name: "fast at 1e-4", preset: Preset::Fast, bound: |span| Bound::Abs(1e-4 * span) },
    Mode { name: "mgard at 1e-3", preset: Preset::Mgard, bound: |span| Bound::Abs(1e-3 * span) },
    Mode {
        name: "mgard at 60 dB",
        preset: Preset::Mgard,
        bound: |span| Bound::Rms(Limit { rms: 1e-3 * span, steps: None }),
    },
    Mode { name: "zfp at rate 4", preset: Preset::Fast, bound: |_| Bound::Rate(4.0) },
    Mode { name: "zfp at rate 8", preset: Preset::Fast, bound: |_| Bound::Rate(8.0) },
];

pub fn measure(cuda: &mut Cuda, cases: &[Case], plan: BenchPlan) -> Result<Benchmark> {
    let jobs: Vec<_> = cases.iter().map(Case::on_host).collect();
    Ok(cuda.benchmark(&jobs, plan)?.ok_or("the device has measured nothing")?)
}

/// Prints the figures of every mode on a plotfile, each as soon as it is measured.
pub fn report(cuda: &mut Cuda, name: &str, path: &Path, plan: BenchPlan) -> Result {
    for mode in MODES {
        let measured = measure(cuda, &sample::read(path, mode.preset, &mode.bound)?, plan)?;
        println!("\n{name}, {}: {measured}", mode.name);
        for (direction, speeds) in [("encode", measured.encode), ("decode", measured.decode)] {
            let text = |KernelShare { kernel, share }| format!("{kernel} {:.0}%", 100.0 * share);
            let shares: Vec<_> = speeds.profile.into_iter().map(text).collect();
            println!("{direction}: {}", shares.join(", "));
        }
    }
    Ok(())
}

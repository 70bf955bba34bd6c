//! `amric bench`.

use crate::failure::Outcome;
use crate::options::{CodingFlags, EngineFlags};
use crate::report::ReportFlags;
use amric::{CodecBenchmark, DeviceBenchmark, DeviceSpeeds, ParticleBenchmark, Plotfile};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Bench {
    Codec(Box<Codec>),
    Io(super::bench_io::Io),
}

impl Bench {
    pub fn run(self) -> Outcome {
        match self {
            Self::Codec(command) => command.run(),
            Self::Io(command) => command.run(),
        }
    }
}

/// Load a plotfile, and time compressing and restoring it from memory to memory
#[derive(clap::Args)]
pub struct Codec {
    /// A plotfile that fits in memory
    plotfile: PathBuf,
    #[command(flatten)]
    coding: CodingFlags,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Codec {
    fn run(&self) -> Outcome {
        let mut engine = self.engine.engine(0)?;
        let result =
            engine.bench_codec(&Plotfile::open(&self.plotfile)?, &self.coding.options()?)?;
        self.report.print(&result, || {
            let CodecBenchmark { preset, threads, ratio, .. } = &result;
            let (inward, outward) = (result.compress_mb_per_s, result.decompress_mb_per_s);
            let mut lines = vec![
                format!("preset {preset}, {threads} thread(s): ratio {ratio:.2}"),
                format!("compress {inward:.0} MB/s, decompress {outward:.0} MB/s"),
            ];
            lines.extend(result.particles.iter().map(particle_line));
            lines.extend(result.device.iter().flat_map(device_lines));
            lines
        })
    }
}

fn particle_line(particles: &ParticleBenchmark) -> String {
    let each = particles.compressed_bytes as f64 / particles.count as f64;
    let (inward, outward) = (particles.compress_mb_per_s, particles.decompress_mb_per_s);
    format!(
        "particles: {each:.2} bytes each, compress {inward:.0} MB/s, decompress {outward:.0} MB/s"
    )
}

fn device_lines(device: &DeviceBenchmark) -> [String; 4] {
    let row = |direction: &str, speeds: &DeviceSpeeds| {
        let columns = [
            speeds.kernel_mb_per_s,
            speeds.resident_mb_per_s,
            speeds.pinned_mb_per_s,
            speeds.host_mb_per_s,
            speeds.link_mb_per_s,
        ];
        let columns = columns.map(|speed| format!("{speed:10.0}")).concat();
        format!("{direction:10}{columns}{:10.2}", speeds.overlap_ratio)
    };
    let headings = ["kernels", "resident", "pinned", "host", "link", "overlap"];
    [
        format!("{} alone, with {} chunk(s) left to the CPU:", device.name, device.cpu_chunks),
        format!("{:10}{}", "MB/s", headings.map(|heading| format!("{heading:>10}")).concat()),
        row("compress", &device.compress),
        row("decompress", &device.decompress),
    ]
}

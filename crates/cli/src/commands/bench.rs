//! `amric bench`.

use crate::failure::Outcome;
use crate::options::{CodingFlags, EngineFlags};
use crate::report::ReportFlags;
use amric::{CodecBenchmark, Plotfile};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Bench {
    Codec(Codec),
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
    fn run(self) -> Outcome {
        let mut engine = self.engine.engine(0)?;
        let result =
            engine.bench_codec(&Plotfile::open(&self.plotfile)?, &self.coding.options())?;
        self.report.print(&result, || {
            let CodecBenchmark { preset, threads, ratio, .. } = &result;
            let (inward, outward) = (result.compress_mb_per_s, result.decompress_mb_per_s);
            vec![
                format!("preset {preset}, {threads} thread(s): ratio {ratio:.2}"),
                format!("compress {inward:.0} MB/s, decompress {outward:.0} MB/s"),
            ]
        })
    }
}

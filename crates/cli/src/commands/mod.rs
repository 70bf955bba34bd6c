//! The commands. Each file has one's arguments and its report.

mod audit;
mod bench;
mod bench_io;
mod compress;
mod decompress;
mod extract;
mod filter;
mod info;
mod manual;
mod parity;
mod plot;
mod sweep;
mod verify;
mod view;
mod whole_run;

use crate::failure::Outcome;
use clap::CommandFactory;

/// Compress AMR plotfiles within a strict error bound into one HDF5 file, and restore them.
#[derive(clap::Parser)]
#[command(name = "amric", version, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Subcommand)]
pub enum Command {
    Compress(compress::Compress),
    Decompress(decompress::Decompress),
    Verify(verify::Verify),
    Protect(parity::Protect),
    Repair(parity::Repair),
    Info(info::Describe),
    Sweep(sweep::Sweep),
    Plot(plot::Plot),
    Extract(extract::Extract),
    View(view::View),
    Filter(filter::Filter),
    /// Measure speed on this machine
    #[command(subcommand)]
    Bench(bench::Bench),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Compress(command) => command.run(),
            Self::Decompress(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Protect(command) => command.run(),
            Self::Repair(command) => command.run(),
            Self::Info(command) => command.run(),
            Self::Sweep(command) => command.run(),
            Self::Plot(command) => command.run(),
            Self::Extract(command) => command.run(),
            Self::View(command) => command.run(),
            Self::Filter(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Completions(command) => command.run(Arguments::command()),
            Self::Man(command) => command.run(Arguments::command()),
        }
    }
}

//! The `amric` command. It parses arguments and prints reports; the library does the work.

mod commands;
mod failure;
mod mpi;
mod options;
mod picture;
mod report;
mod terminal;

use clap::Parser;
use std::process::ExitCode;

/// Compress AMR plotfiles within a strict error bound into one HDF5 file, and restore them.
#[derive(Parser)]
#[command(name = "amric", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    // A panic becomes a one-line error like any other, unless a developer asks to see it.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| ()));
    }
    let Arguments { command } = Arguments::try_parse().unwrap_or_else(|error| mpi::reject(error));
    match amric::internal::guarded(|| Ok(command.run())).unwrap_or_else(|error| Err(error.into())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

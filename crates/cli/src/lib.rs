//! The `amric` command. It parses arguments and prints reports; the library does the work.

mod commands;
mod failure;
mod mpi;
mod options;
mod picture;
mod report;
mod terminal;

use clap::Parser;
use commands::Arguments;
use std::ffi::OsString;

/// Runs the command as the whole of a process, and returns its exit status. The first of the
/// `arguments` is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    // A panic becomes a one-line error like any other, unless a developer asks to see it.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| ()));
    }
    let Arguments { command } =
        Arguments::try_parse_from(arguments).unwrap_or_else(|error| mpi::reject(error));
    match amric::internal::guarded(|| Ok(command.run())).unwrap_or_else(|error| Err(error.into())) {
        Ok(()) => 0,
        Err(failure) => report::fail(&failure),
    }
}

//! The `amric` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    amric_cli::run(std::env::args_os()).into()
}

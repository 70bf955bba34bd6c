//! `cargo xtask`: the project's chores. Each one first installs what it lacks.

mod compare;
mod demo;
mod dist;
mod gpu;
mod portable;
mod setup;
mod shell;
mod test;

use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo xtask TASK

  demo              compress, verify and restore a small real plotfile
  gpu-check         build the program that tests and measures a real GPU
  test [STAGE...]   run every lint and test, or only some of: lint rust mpi cuda python
  dist [--mpi] [--debug]
                    pack the program, the plugin, the C library and the manual in a tarball,
                    and make the Python wheel
  compare PLOTFILE...
                    measure every preset beside SZ3, ZFP and SPERR; --help gives the method
";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("demo", [])) => demo::run(),
        Some(("gpu-check", [])) => gpu::check(),
        Some(("test", stages)) => test::run(stages),
        Some(("dist", flags)) => dist::run(flags),
        Some(("compare", arguments)) if !arguments.is_empty() => compare::run(arguments),
        _ => {
            eprint!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

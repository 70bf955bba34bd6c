//! Checks the CUDA back end against the CPU on device 0, and measures it. The program holds its own
//! data, so it can be copied alone to a machine with a GPU. The tests run it on a stand-in driver.

mod bench;
mod case;
mod checks;
mod compare;
mod outcome;
mod sample;

use amric_backend::{Backend, BenchPlan};
use amric_gpu::Cuda;
use checks::CHECKS;
use outcome::Result;
use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "\
Usage: gpucheck                      measure every codec briefly, then run every check
       gpucheck test [CHECK]...      run the checks
       gpucheck bench [PLOTFILE]...  measure every codec thoroughly, on these plotfiles

CUDA_VISIBLE_DEVICES chooses the device, and RAYON_NUM_THREADS the number of host threads.";

fn open() -> Result<Cuda> {
    let cuda = Cuda::open(0, 0)?;
    println!("device: {}", cuda.device_name().unwrap_or_default());
    Ok(cuda)
}

fn test(cuda: &mut Cuda, names: &[String]) -> Result {
    let known: Vec<_> = CHECKS.iter().map(|(name, _)| *name).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("there is no check {name}; there are {}", known.join(", ")).into());
    }
    for (name, check) in CHECKS {
        if names.is_empty() || names.iter().any(|chosen| chosen == name) {
            check(cuda).map_err(|error| format!("{name}: {error}"))?;
            println!("ok: {name}");
        }
    }
    Ok(())
}

/// Measures these plotfiles, or else the one that this program holds.
fn measure(cuda: &mut Cuda, plotfiles: &[String], plan: BenchPlan) -> Result {
    if plotfiles.is_empty() {
        return bench::report(cuda, "nyx32", sample::nyx32()?.path(), plan);
    }
    plotfiles.iter().try_for_each(|path| bench::report(cuda, path, Path::new(path), plan))
}

/// The figures come first, in case time on the GPU runs out. The checks run whatever comes of them.
fn measure_and_test(cuda: &mut Cuda) -> Result {
    let measured = measure(cuda, &[], bench::QUICK);
    println!();
    test(cuda, &[]).and(measured)
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.split_first().map(|(command, rest)| (command.as_str(), rest)) {
        None => open().and_then(|mut cuda| measure_and_test(&mut cuda)),
        Some(("test", names)) => open().and_then(|mut cuda| test(&mut cuda, names)),
        Some(("bench", plotfiles)) => {
            open().and_then(|mut cuda| measure(&mut cuda, plotfiles, bench::THOROUGH))
        }
        Some(("-h" | "--help", _)) => {
            println!("{USAGE}");
            Ok(())
        }
        Some(_) => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("gpucheck: {error}");
            ExitCode::FAILURE
        }
    }
}

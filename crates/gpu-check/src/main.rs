//! Checks the CUDA back end against the CPU on device 0, and measures it. The program holds its own
//! data, so it can be copied alone to a machine with a GPU. The tests run it on a stand-in driver.

mod case;
mod checks;
mod compare;
mod sample;

use amric_gpu::Cuda;
use case::Case;
use checks::CHECKS;
use std::path::Path;
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
Usage: gpucheck                      run every check, then measure a small Nyx plotfile
       gpucheck test [CHECK]...      run the checks
       gpucheck bench [PLOTFILE]...  measure these plotfiles

CUDA_VISIBLE_DEVICES chooses the device, and RAYON_NUM_THREADS the number of host threads.";

/// Values in one measured call: many times any cache.
const BENCH_BYTES: usize = 2_000_000_000;
const BENCH_RUNS: usize = 5;
const BENCH_BOUNDS: [f64; 2] = [1e-3, 1e-4];

fn open() -> Result<Cuda> {
    let cuda = Cuda::open(0, 0)?;
    println!("device: {}", cuda.name());
    Ok(cuda)
}

fn test(cuda: &mut Cuda, names: &[String]) -> Result {
    let known = CHECKS.map(|(name, _)| name);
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

fn bench(cuda: &mut Cuda, plotfiles: &[String]) -> Result {
    let built_in = sample::nyx32()?;
    let mut paths: Vec<&Path> = plotfiles.iter().map(Path::new).collect();
    if paths.is_empty() {
        paths.push(built_in.path());
    }
    for (path, relative) in paths.iter().flat_map(|path| BENCH_BOUNDS.map(|bound| (path, bound))) {
        let cases = sample::read(path, relative)?;
        let jobs: Vec<_> = cases.iter().map(Case::on_host).collect();
        let measured = cuda.benchmark(&jobs, BENCH_BYTES, BENCH_RUNS)?;
        let name = if plotfiles.is_empty() { Path::new("nyx32") } else { path };
        println!("\n{} at {relative:e}: {measured}", name.display());
        for (direction, speeds) in [("encode", measured.encode), ("decode", measured.decode)] {
            let share =
                |of: &amric_backend::KernelShare| format!("{} {:.0}%", of.kernel, 100.0 * of.share);
            println!(
                "{direction}: {}",
                speeds.profile.iter().map(share).collect::<Vec<_>>().join(", ")
            );
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.split_first().map(|(command, rest)| (command.as_str(), rest)) {
        None => {
            open().and_then(|mut cuda| test(&mut cuda, &[]).and_then(|()| bench(&mut cuda, &[])))
        }
        Some(("test", names)) => open().and_then(|mut cuda| test(&mut cuda, names)),
        Some(("bench", plotfiles)) => open().and_then(|mut cuda| bench(&mut cuda, plotfiles)),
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

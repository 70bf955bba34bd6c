//! The tests that need NVIDIA's compiler, and the program that checks a real GPU.

use crate::setup::Venv;
use crate::shell::{self, cargo, target};
use anyhow::{Context, Result};
use std::path::PathBuf;

const NVRTC_WHEEL: &str = "nvidia-cuda-nvrtc-cu12==12.9.86";
const FIND_NVRTC: &str = "import nvidia.cuda_nvrtc as wheel; print(wheel.__path__[0] + '/lib')";

/// The stage `cuda` of `cargo xtask test`. It needs no GPU.
pub fn test() -> Result<()> {
    let venv = Venv::new()?;
    shell::run(&mut venv.pip(NVRTC_WHEEL))?;
    let folder =
        shell::read(venv.python("-c").arg(FIND_NVRTC)).context("NVRTC is not installed")?;
    let others = std::env::var_os("LD_LIBRARY_PATH");
    let folders = std::iter::once(PathBuf::from(folder.trim_end()));
    let path = std::env::join_paths(folders.chain(others.iter().flat_map(std::env::split_paths)))?;
    for tests in ["--test cuda", "--test cli cuda::"] {
        // With the whole workspace selected, its libraries are those that are already built.
        let mut test = cargo(&format!("test --locked --workspace --features cuda-tests {tests}"));
        // A compilation that comes from the driver's cache has no report of spills.
        shell::run(test.env("LD_LIBRARY_PATH", &path).env("CUDA_CACHE_DISABLE", "1"))?;
    }
    Ok(())
}

/// `cargo xtask gpu-check`: builds the program, which is then run where there is a GPU.
pub fn check() -> Result<()> {
    shell::run(&mut cargo("build --locked --release --package amric-gpu-check"))?;
    let program = target().join("release/gpucheck");
    eprintln!("\nRun {} on a machine with a GPU; it needs no other file.", program.display());
    Ok(())
}

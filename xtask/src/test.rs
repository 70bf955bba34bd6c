//! `cargo xtask test`: every lint and test.

use crate::setup::{self, Venv};
use crate::shell::{self, cargo, target};
use anyhow::{Result, bail};
use std::time::Instant;

/// The Debian packages whose programs the tests run.
const TOOLS: &[&str] = &["hdf5-tools", "g++", "make", "cmake", "netcdf-bin"];

type Stage = fn() -> Result<()>;
const STAGES: [(&str, Stage); 5] =
    [("lint", lint), ("rust", rust), ("mpi", mpi), ("cuda", crate::gpu::test), ("python", python)];

pub fn run(chosen: &[String]) -> Result<()> {
    if let Some(odd) = chosen.iter().find(|name| !STAGES.iter().any(|stage| stage.0 == *name)) {
        bail!("there is no stage {odd}; the stages are {:?}", STAGES.map(|stage| stage.0));
    }
    setup::packages(&[setup::TO_BUILD, setup::FOR_MPI, TOOLS].concat())?;
    for (name, stage) in STAGES {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            let start = Instant::now();
            stage()?;
            eprintln!("\nThe stage {name} passed in {} s.", start.elapsed().as_secs());
        }
    }
    Ok(())
}

fn lint() -> Result<()> {
    setup::lint_tools()?;
    shell::run(&mut cargo("fmt --all --check"))?;
    for features in ["", "--all-features"] {
        let clippy = format!("clippy --locked --workspace --all-targets {features} -- -D warnings");
        shell::run(&mut cargo(&clippy))?;
    }
    let mut doc = cargo("doc --locked --workspace --no-deps --all-features");
    shell::run(doc.env("RUSTDOCFLAGS", "-D warnings"))
}

fn rust() -> Result<()> {
    shell::run(&mut cargo("test --locked --workspace --no-fail-fast"))
}

fn mpi() -> Result<()> {
    // With the whole workspace selected, its libraries are built once for both.
    let test = |which| cargo(&format!("test --locked --workspace --features mpi {which}"));
    ["--test ranks", "--test cli mpi::"].into_iter().try_for_each(|t| shell::run(&mut test(t)))
}

fn python() -> Result<()> {
    let (venv, built) = (Venv::new()?, target().join("debug"));
    // With a test among the targets, the features are those of the stage `mpi`, which has built most.
    shell::run(&mut cargo("build --locked --workspace --features mpi --lib --bins --test ranks"))?;
    shell::run(&mut venv.pip("--requirement tests/python/requirements.txt"))?;
    // This is the wheel that users build, with its own HDF5, but in the dev profile.
    let mut install = venv.pip("./python");
    // It shares no library with the builds above, and its tests are too small to repay optimizing.
    install
        .env("MATURIN_PEP517_ARGS", "--locked --profile dev")
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
    shell::run(install.env("AMRIC_PLUGIN", built.join("libh5z_amric.so")))?;
    shell::run(
        &mut venv.python("-m mypy --config-file python/pyproject.toml python benches/readers.py"),
    )?;
    shell::run(&mut venv.python("-m mypy --strict --ignore-missing-imports benches/compare"))?;
    shell::run(&mut venv.python("-m ruff check"))?;
    shell::run(&mut venv.python("-m ruff format --check"))?;
    let mut pytest = venv.python("-m pytest tests/python --numprocesses 2 --dist loadfile");
    shell::run(pytest.env("AMRIC_BUILD_DIR", &built))
}

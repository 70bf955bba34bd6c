//! `cargo xtask compare`: every preset beside its rivals. `benches/compare` does the measuring.

use crate::setup::{self, Venv};
use crate::shell::{self, cargo, root, target};
use anyhow::Result;

pub fn run(arguments: &[String]) -> Result<()> {
    setup::packages(setup::TO_BUILD)?;
    let venv = Venv::new()?;
    shell::run(&mut venv.pip("--requirement benches/compare/requirements.txt"))?;
    shell::run(&mut cargo("build --locked --release --package amric-cli"))?;
    let mut compare = venv.python("-m compare");
    compare.env("PYTHONPATH", root().join("benches")).current_dir(std::env::current_dir()?);
    compare.arg("--amric").arg(target().join("release/amric"));
    shell::run(compare.arg("--output").arg(target().join("compare")).args(arguments))
}

//! `cargo xtask demo`: a real plotfile, there and back.

use crate::setup;
use crate::shell::{self, cargo, command, fresh_folder, target};
use anyhow::Result;

const PLOTFILE: &str = "tests/data/nyx32";
/// Bounds for its fields and particles, and what must be kept of its gas.
const SETTINGS: &str = "examples/nyx.toml";

pub fn run() -> Result<()> {
    setup::packages(setup::TO_BUILD)?;
    shell::run(&mut cargo(
        "build --locked --release --package amric-cli --package amric-h5plugin",
    ))?;
    let (amric, folder) = (target().join("release/amric"), fresh_folder("demo")?);
    let folder = folder.strip_prefix(shell::root()).unwrap_or(&folder);
    let (archive, restored) = (folder.join("nyx32.h5"), folder.join("nyx32"));
    shell::run(
        command(&amric, "compress --config").args([SETTINGS, PLOTFILE, "-o"]).arg(&archive),
    )?;
    shell::run(command(&amric, "verify").arg(PLOTFILE).arg(&archive))?;
    shell::run(command(&amric, "decompress").arg(&archive).arg("-o").arg(&restored))?;
    eprintln!("\nThe program is {}", amric.display());
    Ok(())
}

//! The project's folders, and running programs in them.

use anyhow::{Context, Result, ensure};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the checkout")
}

/// Cargo's build folder.
pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// What Cargo calls the folder that a profile builds into.
pub fn profile_folder(profile: &str) -> &str {
    if profile == "dev" { "debug" } else { profile }
}

/// A program to run at the top of the checkout, with arguments that are separated by spaces.
pub fn command(program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace()).current_dir(root());
    // What Cargo tells xtask about itself would make nested builds look out of date.
    for (name, _) in std::env::vars_os() {
        let own = ["CARGO_PKG_", "CARGO_MANIFEST_"].map(|p| name.to_string_lossy().starts_with(p));
        if own.contains(&true) {
            command.env_remove(name);
        }
    }
    command
}

/// Cargo, told to take the serial HDF5 where Debian's MPI build would be found first.
pub fn cargo(arguments: &str) -> Command {
    let mut cargo = command(std::env::var_os("CARGO").unwrap_or("cargo".into()), arguments);
    let builds = PathBuf::from(format!("/usr/lib/{}-linux-gnu/hdf5", std::env::consts::ARCH));
    let parallel = ["openmpi", "mpich"].iter().any(|name| builds.join(name).exists());
    if parallel && std::env::var_os("HDF5_DIR").is_none() {
        cargo.env("HDF5_DIR", builds.join("serial"));
    }
    cargo
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = std::iter::once(program).chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

/// Shows a command and runs it. It must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    let text = describe(command);
    eprintln!("\n$ {text}");
    let status = command.status().with_context(|| format!("`{text}` cannot be started"))?;
    ensure!(status.success(), "`{text}` failed ({status})");
    Ok(())
}

/// What a command prints, if it can be run and succeeds.
pub fn read(command: &mut Command) -> Option<String> {
    let output = command.stderr(Stdio::null()).output().ok().filter(|o| o.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into())
}

/// An empty folder under the build folder.
pub fn fresh_folder(name: &str) -> Result<PathBuf> {
    let folder = target().join(name);
    if folder.exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

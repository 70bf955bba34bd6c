//! Installs system packages, Rust components and Python tools.

use crate::shell::{cargo, command, read, run, target};
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::Command;

/// The Debian packages that any build needs.
pub const TO_BUILD: &[&str] = &["pkg-config", "libhdf5-dev"];
/// Those that the feature `mpi` needs besides.
pub const FOR_MPI: &[&str] = &["libopenmpi-dev", "openmpi-bin", "libclang-dev"];

/// Installs those of some Debian packages that are missing.
pub fn packages(names: &[&str]) -> Result<()> {
    if read(&mut command("dpkg-query", "--version")).is_none() {
        eprintln!("This is not Debian or Ubuntu. It needs the likes of: {}", names.join(" "));
        return Ok(());
    }
    let installed = |name: &&str| {
        let state =
            read(command("dpkg-query", "--show --showformat ${db:Status-Status}").arg(name));
        state.is_some_and(|state| state.starts_with("installed"))
    };
    let missing: Vec<_> = names.iter().copied().filter(|name| !installed(name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let missing = missing.join(" ");
    eprintln!("Installing system packages with apt-get: {missing}");
    let is_root = read(&mut command("id", "-u")).is_some_and(|id| id.trim() == "0");
    let apt = |arguments: &str| {
        let line =
            format!("DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 {arguments}");
        run(&mut if is_root {
            command("env", &line)
        } else {
            command("sudo", &format!("env {line}"))
        })
    };
    // One unreachable source fails the update, although the packages may well be found.
    if let Err(error) = apt("update") {
        eprintln!("{error:#}");
    }
    let advice = || format!("ask an administrator to run `apt-get install {missing}`");
    apt(&format!("install --yes --no-install-recommends {missing}")).with_context(advice)
}

/// Installs rustfmt and clippy if they are missing.
pub fn lint_tools() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if read(cargo(subcommand).arg("--version")).is_none() {
            run(command("rustup", "component add").arg(component))?;
        }
    }
    Ok(())
}

/// The Python environment under the build folder.
pub struct Venv(pub PathBuf);

impl Venv {
    /// Makes the environment, unless it is there and whole.
    pub fn new() -> Result<Self> {
        let venv = Self(target().join("venv"));
        if read(&mut venv.python("-m pip --version")).is_none() {
            packages(&["python3-venv"])?;
            run(command("python3", "-m venv --clear").arg(&venv.0))?;
        }
        Ok(venv)
    }

    /// Its interpreter, with arguments that are separated by spaces.
    pub fn python(&self, arguments: &str) -> Command {
        command(self.0.join("bin/python"), arguments)
    }

    /// `pip install`, with arguments that are separated by spaces.
    pub fn pip(&self, arguments: &str) -> Command {
        self.python(&format!("-m pip install --quiet --disable-pip-version-check {arguments}"))
    }
}

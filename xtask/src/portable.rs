//! Builds that need only the C library of an old cluster system.
//!
//! Zig's compiler carries the headers and symbol versions of every glibc, so it builds for an old one
//! on a new machine. HDF5 is built from its sources and linked statically.

use crate::setup::Venv;
use crate::shell::{self, cargo, target};
use anyhow::Result;
use std::env::consts::ARCH;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// That of Red Hat 8 and its kin.
const GLIBC: &str = "2.28";
const TOOLS: &str = "cargo-zigbuild>=0.20,<1 cmake>=3.26 maturin>=1.9.4,<2 ziglang>=0.14,<0.16";

/// The wheel's crate is among them so that all are built with the features that the wheel has, and
/// HDF5 only once.
pub const PACKAGES: &str = "--package amric-cli --package amric-h5plugin --package amric-python \
                            --features hdf5-sys/static,hdf5-sys/zlib";

pub struct Portable {
    venv: Venv,
    /// Cargo's name for it.
    profile: &'static str,
    triple: String,
    compiler: PathBuf,
}

impl Portable {
    pub fn new(profile: &'static str) -> Result<Self> {
        let venv = Venv::new()?;
        shell::run(&mut venv.pip(TOOLS))?;
        // cargo-zigbuild turns the flags that rustc and CMake pass into those that Zig knows.
        let compiler = venv.0.join(format!("bin/cc-glibc-{GLIBC}"));
        let call = format!("cargo-zigbuild zig cc -- -target {ARCH}-linux-gnu.{GLIBC}");
        fs::write(&compiler, format!("#!/bin/sh\nexec {call} \"$@\"\n"))?;
        fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755))?;
        Ok(Self { venv, profile, triple: format!("{ARCH}-unknown-linux-gnu"), compiler })
    }

    /// Builds the command and the plugin, and returns the folder that they are in.
    pub fn programs(&self) -> Result<PathBuf> {
        self.run(&mut cargo(&format!("build {PACKAGES} {}", self.flags())))?;
        Ok(target().join(&self.triple).join(shell::profile_folder(self.profile)))
    }

    /// Builds the wheel `into` a folder. maturin checks that it needs no more than its tag says.
    pub fn wheel(&self, plugin: &Path, into: &Path) -> Result<()> {
        let tag = format!("manylinux_{}", GLIBC.replace('.', "_"));
        let flags = format!("{} --compatibility {tag} --auditwheel check --strip", self.flags());
        let mut pip = self.venv.python("-m pip wheel ./python --no-deps --no-build-isolation");
        pip.arg("--wheel-dir").arg(into);
        self.run(pip.env("MATURIN_PEP517_ARGS", flags).env("AMRIC_PLUGIN", plugin))
    }

    fn flags(&self) -> String {
        format!("--locked --profile {} --target {}", self.profile, self.triple)
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        let others = std::env::var_os("PATH").unwrap_or_default();
        let folders =
            std::iter::once(self.venv.0.join("bin")).chain(std::env::split_paths(&others));
        let name = self.triple.replace('-', "_");
        command.env("PATH", std::env::join_paths(folders)?).env_remove("HDF5_DIR");
        command.env(format!("CC_{name}"), &self.compiler);
        command.env(format!("CARGO_TARGET_{}_LINKER", name.to_uppercase()), &self.compiler);
        shell::run(command)
    }
}

//! `cargo xtask dist`: a tarball that unpacks into a prefix such as `/usr/local`, and a wheel.

use crate::portable::{self, Portable};
use crate::setup;
use crate::shell::{self, cargo, command, fresh_folder, read, root, target};
use anyhow::{Context, Result, ensure};
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;

const PLUGIN: &str = "libh5z_amric.so";
const WITH_MPI: &str =
    "--package amric-cli --package amric-h5plugin --package amric-capi --features mpi";
/// The C library shares the HDF5 of the program that links it, so it is built for this machine.
const C_LIBRARY: &str = "--package amric-capi";
/// Where the wheel takes the licences of the crates and libraries within it from.
const WHEEL_NOTICES: &str = "python/src/amric/third-party";

/// Each shell, and where it looks for a command's completions.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/amric"),
    ("fish", "share/fish/vendor_completions.d/amric.fish"),
    ("zsh", "share/zsh/site-functions/_amric"),
];

/// How the names of the files start that a licence asks to be passed on.
const NOTICES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"];
/// Crates keep the licences of the fonts and C libraries within them this far down.
const NOTICE_DEPTH: usize = 2;

pub fn run(flags: &[String]) -> Result<()> {
    let odd = flags.iter().find(|flag| !["--debug", "--mpi"].contains(&flag.as_str()));
    ensure!(odd.is_none(), "dist takes only --debug and --mpi");
    let [debug, mpi] = ["--debug", "--mpi"].map(|name| flags.iter().any(|flag| flag == name));
    setup::packages(&[setup::TO_BUILD, if mpi { setup::FOR_MPI } else { &[] }].concat())?;
    let profile = if debug { "dev" } else { "release" };
    let (version, kind) = (env!("CARGO_PKG_VERSION"), if mpi { "-mpi" } else { "" });
    let (name, folder) = (format!("amric-{version}-{ARCH}-{OS}{kind}"), fresh_folder("dist")?);
    let prefix = folder.join(&name);
    let notices = prefix.join("share/doc/amric/third-party");

    if !mpi {
        let portable = Portable::new(profile)?;
        let programs = portable.programs()?;
        lay_out(&programs, &prefix)?;
        copy_notices(portable::PACKAGES, &root().join(WHEEL_NOTICES))?;
        portable.wheel(&programs.join(PLUGIN), &folder)?;
    }
    let native = if mpi { WITH_MPI } else { C_LIBRARY };
    shell::run(&mut cargo(&format!("build --locked {native} --profile {profile}")))?;
    let built = target().join(shell::profile_folder(profile));
    shell::run(command("sh", "crates/capi/install.sh").args([&built, &prefix]))?;
    if mpi {
        lay_out(&built, &prefix)?;
        copy_notices(WITH_MPI, &notices)?;
    } else {
        copy_notices(&format!("{} {C_LIBRARY}", portable::PACKAGES), &notices)?;
    }

    let tarball = format!("{name}.tar.gz");
    let mut tar = command("tar", "--create --gzip --sort=name --owner=0 --group=0 --file");
    shell::run(tar.args([&tarball, &name]).current_dir(&folder))?;
    eprintln!("\nThe results are in {}", folder.display());
    Ok(())
}

/// Puts the command, the plugin and the manual under `prefix`.
fn lay_out(built: &Path, prefix: &Path) -> Result<()> {
    let (amric, manual) = (built.join("amric"), prefix.join("share/doc/amric"));
    copy(&amric, &prefix.join("bin/amric"))?;
    copy(&built.join(PLUGIN), &prefix.join("lib/hdf5/plugin").join(PLUGIN))?;
    shell::run(command(&amric, "man").arg(prefix.join("share/man/man1")))?;
    for (shell, place) in COMPLETIONS {
        let script = read(command(&amric, "completions").arg(shell)).context("no completions")?;
        fs::write(with_folder(&prefix.join(place))?, script)?;
    }
    fs::create_dir_all(&manual)?;
    shell::run(command("cp", "-R LICENSE-APACHE LICENSE-MIT README.md docs").arg(manual))
}

/// Copies the licences of the crates that are linked into the `chosen` packages, and lists them.
fn copy_notices(chosen: &str, into: &Path) -> Result<()> {
    let tree = format!("tree --locked {chosen} --edges normal,no-proc-macro --prefix none");
    let linked = read(&mut cargo(&tree)).context("`cargo tree` failed")?;
    let metadata = read(&mut cargo("metadata --locked --all-features --format-version 1"));
    let metadata: serde_json::Value =
        serde_json::from_str(&metadata.context("`cargo metadata` failed")?)?;
    let mut list = String::new();
    for package in metadata["packages"].as_array().context("no packages")? {
        let [name, version, licence, manifest] = ["name", "version", "license", "manifest_path"]
            .map(|key| package[key].as_str().unwrap_or_default());
        let named = |line: &str| line.split(' ').take(2).eq([name, &format!("v{version}")]);
        if !package["source"].is_null() && linked.lines().any(named) {
            list += &format!("{name} {version}: {licence}\n");
            let source = Path::new(manifest).parent().unwrap_or(root());
            copy_notices_in(source, &into.join(format!("{name}-{version}")), NOTICE_DEPTH)?;
        }
    }
    Ok(fs::write(with_folder(&into.join("crates.txt"))?, list)?)
}

fn copy_notices_in(folder: &Path, into: &Path, depth: usize) -> Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name());
        let capitals = name.to_string_lossy().to_uppercase();
        if path.is_file() && NOTICES.iter().any(|start| capitals.starts_with(start)) {
            copy(&path, &into.join(name))?;
        } else if path.is_dir() && depth > 0 {
            copy_notices_in(&path, &into.join(name), depth - 1)?;
        }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let copied = fs::copy(from, with_folder(to)?);
    copied.map(drop).with_context(|| format!("{} cannot be copied", from.display()))
}

/// Makes the folder that `file` is to be in.
fn with_folder(file: &Path) -> Result<&Path> {
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    Ok(file)
}

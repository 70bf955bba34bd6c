//! The operations on whole files.

use crate::error::UsageError;
use crate::options::{Resources, Words, compress_options};
use amric::{Archive, Format, Plotfile, RestoreOptions};
use pyo3::prelude::*;
use std::path::PathBuf;

type Report<'py> = PyResult<Bound<'py, PyAny>>;

#[pyfunction]
pub fn compress<'py>(
    py: Python<'py>,
    input: PathBuf,
    output: PathBuf,
    options: Words,
    resources: Resources<'py>,
) -> Report<'py> {
    let options = compress_options(&options)?;
    resources.run(py, |engine| engine.compress(input, output, &options))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Restore {
    to: Option<String>,
    fields: Option<Vec<String>>,
    max_level: Option<usize>,
    species: Option<Vec<String>>,
    force: bool,
}

fn format_named(name: &str) -> PyResult<Format> {
    let names: Vec<_> = Format::ALL.iter().map(|format| format.name()).collect();
    let unknown = || UsageError::new_err(format!("{name:?} is not one of {}", names.join(", ")));
    Format::ALL.iter().copied().find(|format| format.name() == name).ok_or_else(unknown)
}

#[pyfunction]
pub fn decompress<'py>(
    py: Python<'py>,
    archive: PathBuf,
    output: PathBuf,
    restore: Restore,
    resources: Resources<'py>,
) -> Report<'py> {
    let mut options = RestoreOptions::default();
    options.format = restore.to.as_deref().map(format_named).transpose()?;
    options.selection.fields = restore.fields;
    options.selection.max_level = restore.max_level;
    options.selection.species = restore.species;
    options.force = restore.force;
    resources.run(py, |engine| engine.decompress(&Archive::open(archive)?, output, &options))
}

/// The report, and its first fault if it has one.
#[pyfunction]
pub fn verify<'py>(
    py: Python<'py>,
    original: Option<PathBuf>,
    archive: PathBuf,
    resources: Resources<'py>,
) -> Report<'py> {
    resources.run(py, |engine| {
        let archive = Archive::open(archive)?;
        let original = original.map(Plotfile::open).transpose()?;
        let report = engine.verify(original.as_ref(), &archive)?;
        let fault = report.first_fault();
        Ok((report, fault))
    })
}

#[pyfunction]
pub fn sweep<'py>(
    py: Python<'py>,
    plotfile: PathBuf,
    trials: Vec<Words>,
    fields: Vec<String>,
    resources: Resources<'py>,
) -> Report<'py> {
    let trials = trials.iter().map(compress_options).collect::<PyResult<Vec<_>>>()?;
    resources.run(py, |engine| engine.sweep(&Plotfile::open(plotfile)?, &trials, &fields))
}

//! The operations on whole files.

use crate::error::{UsageError, exception};
use crate::options::{Resources, Words, compress_options};
use amric::{Archive, Batch, CompressOptions, Format, Plotfile, Ranks, RestoreOptions};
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

#[pyfunction]
pub fn compress_run<'py>(
    py: Python<'py>,
    inputs: Vec<PathBuf>,
    folder: PathBuf,
    options: Words,
    resources: Resources<'py>,
) -> Report<'py> {
    let options = compress_options(&options)?;
    resources.run(py, |engine| {
        let ranks = Ranks::alone();
        let mut batch = Batch::new(&ranks, &inputs, folder, &options)?;
        while engine.compress_next(&ranks, &mut batch)?.is_some() {}
        Ok(batch.report().clone())
    })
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

impl Restore {
    fn into_options(self) -> PyResult<RestoreOptions> {
        let mut options = RestoreOptions::default();
        options.format = self.to.as_deref().map(format_named).transpose()?;
        options.selection.fields = self.fields;
        options.selection.max_level = self.max_level;
        options.selection.species = self.species;
        options.force = self.force;
        Ok(options)
    }
}

#[pyfunction]
pub fn decompress<'py>(
    py: Python<'py>,
    archive: PathBuf,
    output: PathBuf,
    restore: Restore,
    resources: Resources<'py>,
) -> Report<'py> {
    let options = restore.into_options()?;
    resources.run(py, |engine| engine.decompress(&Archive::open(archive)?, output, &options))
}

#[pyfunction]
pub fn salvage<'py>(
    py: Python<'py>,
    archive: PathBuf,
    output: PathBuf,
    restore: Restore,
    resources: Resources<'py>,
) -> Report<'py> {
    let options = restore.into_options()?;
    resources.run(py, |engine| engine.salvage(archive, output, &options))
}

#[pyfunction]
pub fn decompress_run<'py>(
    py: Python<'py>,
    folder: PathBuf,
    output: PathBuf,
    force: bool,
    resources: Resources<'py>,
) -> Report<'py> {
    let mut options = RestoreOptions::default();
    options.force = force;
    resources.run(py, |engine| engine.decompress_run(&Ranks::alone(), folder, output, &options))
}

#[pyfunction]
pub fn protect<'py>(
    py: Python<'py>,
    archive: PathBuf,
    parity: &str,
    resources: Resources<'py>,
) -> Report<'py> {
    let mut options = CompressOptions::new(amric::Bound::Lossless);
    options.set("parity", parity).map_err(exception)?;
    resources.run(py, |engine| engine.protect(archive, options.parity))
}

#[pyfunction]
pub fn repair<'py>(
    py: Python<'py>,
    archive: PathBuf,
    output: PathBuf,
    force: bool,
    resources: Resources<'py>,
) -> Report<'py> {
    resources.run(py, |engine| engine.repair(archive, output, force))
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
        let report = match original {
            Some(path) => engine.verify(Some(&Plotfile::open(path)?), &Archive::open(archive)?)?,
            None => engine.audit(archive)?,
        };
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

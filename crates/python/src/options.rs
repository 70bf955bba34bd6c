//! Keywords as the library's options, and the engine of one call.

use crate::error::{UsageError, exception};
use crate::watch::watched;
use amric::{Bound, CompressOptions, Engine, Preset};
use pyo3::prelude::*;
use serde::Serialize;

/// Keys and values for [`CompressOptions::set`].
pub type Words = Vec<(String, String)>;

pub fn compress_options(words: &Words) -> PyResult<CompressOptions> {
    let mut options = CompressOptions::new(Bound::Omit);
    words.iter().try_for_each(|(key, value)| options.set(key, value)).map_err(exception)?;
    if options.bound == Bound::Omit {
        let advice = "give a bound, such as rel=1e-3, abs=0.5, pwrel=1e-2 or lossless=True";
        return Err(UsageError::new_err(advice));
    }
    Ok(options)
}

/// The `cd_values` that give the HDF5 filter the bound and the preset among `words`.
#[pyfunction]
pub fn filter_values(words: Words) -> PyResult<Vec<u32>> {
    let options = compress_options(&words)?;
    options.bound.filter_values(options.preset.unwrap_or(Preset::Fast)).map_err(exception)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Resources<'py> {
    /// 0 is one for each core.
    threads: usize,
    cuda: bool,
    watcher: Option<pyo3::Bound<'py, PyAny>>,
}

impl<'py> Resources<'py> {
    /// Does `work`, and returns its report as dictionaries and lists. Each call has an engine of
    /// its own, so that calls run side by side, cancelling one leaves the others alone, and no
    /// threads are left for `fork` to lose.
    pub fn run<Report: Serialize + Send>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&mut Engine) -> amric::Result<Report> + Send,
    ) -> PyResult<pyo3::Bound<'py, PyAny>> {
        let Self { threads, cuda, .. } = *self;
        let start = || if cuda { Engine::cuda(0, threads) } else { Engine::cpu(threads) };
        let mut engine = py.detach(start).map_err(exception)?;
        let progress = engine.progress();
        let report = watched(py, &progress, self.watcher.as_ref(), move || work(&mut engine))?;
        Ok(pythonize::pythonize(py, &report)?)
    }
}

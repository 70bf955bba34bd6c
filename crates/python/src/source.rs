//! An open archive or plotfile.

use crate::error::exception;
use crate::mesh::Mesh;
use crate::species::Species;
use amric::{Archive, Dataset, ErrorKind};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const HEADER: &str = "Header";
/// Headers have a few lines for each box.
const HEADER_BYTES: usize = 1 << 30;
/// More than this is data, and no description of the run.
const NOTE_BYTES: usize = 1 << 25;

/// Unlike opening a [`Source`], it never parses a plotfile.
#[pyfunction]
pub fn is_archive(py: Python<'_>, path: PathBuf) -> PyResult<bool> {
    match py.detach(|| Archive::open(path).map(drop)) {
        Err(error) if error.kind() == ErrorKind::Input => Ok(false),
        opened => opened.map(|()| true).map_err(exception),
    }
}

#[pyclass(frozen, module = "amric._native")]
pub struct Source(Arc<Dataset>);

/// The contents of files, by their paths.
type Files = BTreeMap<OsString, Vec<u8>>;

impl Source {
    fn text_files(
        &self,
        py: Python<'_>,
        wanted: fn(&Path) -> bool,
        room: usize,
    ) -> PyResult<Files> {
        let Dataset::Archive(archive) = &*self.0 else { return Ok(Files::new()) };
        let files = py.detach(|| archive.text_files(wanted, room)).map_err(exception)?;
        Ok(files.into_iter().map(|(path, bytes)| (path.into(), bytes)).collect())
    }
}

#[pymethods]
impl Source {
    #[new]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self(py.detach(|| Dataset::open(path)).map_err(exception)?.into()))
    }

    #[getter]
    fn is_archive(&self) -> bool {
        matches!(*self.0, Dataset::Archive(_))
    }

    fn mesh(&self, threads: usize) -> Mesh {
        Mesh { dataset: self.0.clone(), extra: None, threads }
    }

    fn extras(&self, threads: usize) -> Vec<Mesh> {
        let mesh = |number| Mesh { dataset: self.0.clone(), extra: Some(number), threads };
        (0..self.0.extra_meshes().len()).map(mesh).collect()
    }

    fn species(&self, threads: usize) -> Vec<Species> {
        let species = |number| Species { dataset: self.0.clone(), number, threads };
        (0..self.0.particles().len()).map(species).collect()
    }

    /// The `Header` of an archive's original, and those of the folders in it.
    fn headers(&self, py: Python<'_>) -> PyResult<Files> {
        let wanted = |path: &Path| path.ends_with(HEADER) && path.iter().count() <= 2;
        self.text_files(py, wanted, HEADER_BYTES)
    }

    /// The other files beside that `Header`, such as `job_info`.
    fn notes(&self, py: Python<'_>) -> PyResult<Files> {
        let wanted = |path: &Path| !path.ends_with(HEADER) && path.iter().count() == 1;
        self.text_files(py, wanted, NOTE_BYTES)
    }

    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let info = py.detach(|| match &*self.0 {
            Dataset::Archive(archive) => archive.info(),
            Dataset::Plotfile(plotfile) => plotfile.info(),
        });
        Ok(pythonize::pythonize(py, &info.map_err(exception)?)?)
    }
}

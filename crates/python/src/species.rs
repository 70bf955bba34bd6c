//! The columns of a species of particles.

use crate::geometry::{box_array, box_numbers};
use crate::watch::watched;
use amric::{Dataset, Particles, Progress};
use numpy::{IntoPyArray, PyArray1, PyArray3};
use pyo3::prelude::*;
use std::sync::Arc;

#[pyclass(frozen, module = "amric._native")]
pub struct Species {
    pub dataset: Arc<Dataset>,
    pub number: usize,
    pub threads: usize,
}

#[derive(IntoPyObject)]
struct Description<'py> {
    name: String,
    components: Vec<String>,
    /// The components before the position.
    integers: usize,
    dims: usize,
    real_bytes: usize,
    counts: Vec<Bound<'py, PyArray1<u64>>>,
    boxes: Vec<Bound<'py, PyArray3<i64>>>,
}

type Columns<'py> = PyResult<Vec<Bound<'py, PyArray1<f64>>>>;

impl Species {
    fn particles(&self) -> Particles<'_> {
        self.dataset.particles()[self.number].with_threads(self.threads)
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        read: impl FnOnce(Particles<'_>) -> amric::Result<Vec<Vec<f64>>> + Send,
    ) -> Columns<'py> {
        let progress = Progress::default();
        let work = || read(self.particles().with_progress(&progress));
        let columns = watched(py, &progress, None, work)?;
        Ok(columns.into_iter().map(|column| column.into_pyarray(py)).collect())
    }
}

#[pymethods]
impl Species {
    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Description<'py>> {
        let particles = self.particles();
        let boxes = particles.boxes().into_iter().map(|boxes| box_array(py, boxes.iter().copied()));
        let counts = particles.counts().into_iter().map(|counts| PyArray1::from_slice(py, counts));
        Ok(Description {
            name: particles.name().into(),
            components: particles.components(),
            integers: particles.position().start,
            dims: particles.position().len(),
            real_bytes: particles.precision().bytes(),
            counts: counts.collect(),
            boxes: boxes.collect::<PyResult<_>>()?,
        })
    }

    fn all<'py>(&self, py: Python<'py>, components: Vec<usize>) -> Columns<'py> {
        self.read(py, |particles| particles.read_all(&components))
    }

    fn grids<'py>(
        &self,
        py: Python<'py>,
        components: Vec<usize>,
        grids: Vec<(usize, usize)>,
    ) -> Columns<'py> {
        self.read(py, |particles| particles.read_grids(&components, &box_numbers(&grids)))
    }

    fn region<'py>(
        &self,
        py: Python<'py>,
        components: Vec<usize>,
        lo: [f64; 3],
        hi: [f64; 3],
    ) -> Columns<'py> {
        self.read(py, |particles| particles.read_region(&components, lo, hi))
    }
}

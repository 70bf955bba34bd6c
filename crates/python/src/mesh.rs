//! The values of a mesh.

use crate::error::exception;
use crate::geometry::{Corners, HierarchyItems, box_array, box_numbers, index_box};
use crate::watch::watched;
use amric::{BoxNumber, Dataset, Level, Precision, Progress};
use numpy::{IntoPyArray, PyArray1, PyArray3};
use pyo3::prelude::*;
use std::sync::Arc;

/// A box of up to this many values is read too soon to be worth a thread that watches for Ctrl-C.
const BRIEF_VALUES: usize = 1 << 20;

#[pyclass(frozen, module = "amric._native")]
pub struct Mesh {
    pub dataset: Arc<Dataset>,
    /// The number of an extra MultiFab.
    pub extra: Option<usize>,
    pub threads: usize,
}

/// The pieces of a level, chunk after chunk: the chunk and the box of each, and its cells.
#[derive(IntoPyObject)]
struct Pieces<'py> {
    chunks: Bound<'py, PyArray1<usize>>,
    boxes: Bound<'py, PyArray1<usize>>,
    cells: Bound<'py, PyArray3<i64>>,
}

/// Evaluates `$body` with `$T` naming the narrowest type that holds the values of all `$levels`,
/// and makes an array of its result.
macro_rules! array_of {
    ($py:expr, $levels:expr, $T:ident => $body:expr) => {
        if $levels.all(|level: &Level| level.precision == Precision::F32) {
            type $T = f32;
            Ok($body?.into_pyarray($py).into_any())
        } else {
            type $T = f64;
            Ok($body?.into_pyarray($py).into_any())
        }
    };
}

type Array<'py> = PyResult<Bound<'py, PyAny>>;

impl Mesh {
    fn mesh(&self) -> amric::Mesh<'_> {
        let extra = |number| self.dataset.extra_meshes().swap_remove(number);
        self.extra.map_or_else(|| self.dataset.mesh(), extra).with_threads(self.threads)
    }

    fn levels(&self) -> &[Level] {
        &self.mesh().hierarchy().levels
    }

    fn read<T: Send>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(amric::Mesh<'_>) -> amric::Result<T> + Send,
    ) -> PyResult<T> {
        let progress = Progress::default();
        let mesh = self.mesh().with_progress(&progress);
        watched(py, &progress, None, || read(mesh))
    }
}

#[pymethods]
impl Mesh {
    #[getter]
    fn name(&self) -> &str {
        self.mesh().name()
    }

    fn hierarchy<'py>(&self, py: Python<'py>) -> PyResult<HierarchyItems<'py>> {
        HierarchyItems::new(py, self.mesh().hierarchy())
    }

    fn pieces<'py>(&self, py: Python<'py>, level: usize) -> PyResult<Pieces<'py>> {
        let pieces = py.detach(|| self.mesh().pieces(level)).map_err(exception)?;
        Ok(Pieces {
            chunks: PyArray1::from_iter(py, pieces.iter().map(|piece| piece.chunk)),
            boxes: PyArray1::from_iter(py, pieces.iter().map(|piece| piece.box_index)),
            cells: box_array(py, pieces.iter().map(|piece| piece.cells))?,
        })
    }

    fn boxes<'py>(
        &self,
        py: Python<'py>,
        field: usize,
        boxes: Vec<(usize, usize)>,
        refill: bool,
    ) -> Array<'py> {
        let boxes = box_numbers(&boxes);
        let all = self.levels();
        let is_small = |one: &BoxNumber| {
            let cells = all.get(one.level).and_then(|level| level.boxes.get(one.index));
            cells.is_none_or(|cells| cells.cells() <= BRIEF_VALUES)
        };
        let is_brief = matches!(&boxes[..], [one] if is_small(one));
        array_of!(py, boxes.iter().filter_map(|one| all.get(one.level)), T => {
            let read = |mesh: amric::Mesh<'_>| mesh.with_refill(refill).read_boxes::<T>(field, &boxes);
            if is_brief {
                py.detach(|| read(self.mesh())).map_err(exception)
            } else {
                self.read(py, read)
            }
        })
    }

    fn region<'py>(&self, py: Python<'py>, field: usize, level: usize, of: Corners) -> Array<'py> {
        array_of!(py, self.levels().get(level).into_iter(), T => {
            self.read(py, |mesh| mesh.read_region::<T>(field, level, index_box(of)))
        })
    }

    fn covering_grid<'py>(
        &self,
        py: Python<'py>,
        field: usize,
        level: usize,
        of: Corners,
    ) -> Array<'py> {
        array_of!(py, self.levels().iter().take(level.saturating_add(1)), T => {
            self.read(py, |mesh| mesh.read_covering_grid::<T>(field, level, index_box(of)))
        })
    }
}

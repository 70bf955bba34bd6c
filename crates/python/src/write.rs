//! An archive from NumPy's arrays, which are read where they lie.

use crate::geometry::{Corners, HierarchyItems, index_box};
use crate::options::{Resources, Words, compress_options};
use amric::{BoxValues, Ranks, Snapshot};
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use std::path::PathBuf;

#[derive(FromPyObject)]
enum Values<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

/// One field of one box.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Block<'py> {
    level: usize,
    index: usize,
    field: usize,
    /// The cells that `values` holds, which may reach beyond the box.
    cells: Corners,
    /// In C's order, with the axes z, y, x.
    values: Values<'py>,
}

#[pyfunction]
pub fn write<'py>(
    output: PathBuf,
    hierarchy: HierarchyItems<'py>,
    blocks: Vec<Block<'py>>,
    options: Words,
    resources: Resources<'py>,
    py: Python<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = compress_options(&options)?;
    let mut snapshot = Snapshot::new(hierarchy.into_hierarchy()?);
    for block in &blocks {
        let cells = index_box(block.cells);
        let values = match &block.values {
            Values::Single(array) => BoxValues::host(cells, array.as_slice()?),
            Values::Double(array) => BoxValues::host(cells, array.as_slice()?),
        };
        snapshot.add(block.level, block.index, block.field..block.field + 1, values);
    }
    resources.run(py, |engine| engine.write(&Ranks::alone(), &snapshot, output, &options))
}

//! A hierarchy as dictionaries and arrays, in both directions. Everything has three axes, x first.

use amric::{BoxNumber, Hierarchy, IndexBox, Level, Point, Precision};
use numpy::{PyArray1, PyArray3, PyArrayMethods};
use pyo3::prelude::*;

/// The first and the last cell of a box.
pub type Corners = [Point; 2];

pub fn index_box([lo, hi]: Corners) -> IndexBox {
    IndexBox::new(lo, hi)
}

/// From pairs of a level and a place in it.
pub fn box_numbers(pairs: &[(usize, usize)]) -> Vec<BoxNumber> {
    pairs.iter().map(|&(level, index)| BoxNumber { level, index }).collect()
}

/// An array with the axes box, corner, axis.
pub fn box_array<'py>(
    py: Python<'py>,
    boxes: impl ExactSizeIterator<Item = IndexBox>,
) -> PyResult<Bound<'py, PyArray3<i64>>> {
    let count = boxes.len();
    let indices = boxes.flat_map(|cells| cells.lo.into_iter().chain(cells.hi));
    PyArray1::from_iter(py, indices).reshape([count, 2, 3])
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct LevelItems<'py> {
    domain: Corners,
    boxes: Bound<'py, PyArray3<i64>>,
    ghost: Point,
    nodal: [bool; 3],
    value_bytes: usize,
    cell_size: [f64; 3],
    step: i64,
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct HierarchyItems<'py> {
    dims: usize,
    fields: Vec<String>,
    time: f64,
    prob_lo: [f64; 3],
    prob_hi: [f64; 3],
    coordinate_system: i32,
    levels: Vec<LevelItems<'py>>,
}

impl<'py> LevelItems<'py> {
    fn new(py: Python<'py>, level: &Level) -> PyResult<Self> {
        Ok(Self {
            domain: [level.domain.lo, level.domain.hi],
            boxes: box_array(py, level.boxes.iter().copied())?,
            ghost: level.ghost,
            nodal: level.nodal,
            value_bytes: level.precision.bytes(),
            cell_size: level.cell_size,
            step: level.step,
        })
    }

    fn into_level(self) -> PyResult<Level> {
        let indices = self.boxes.to_vec()?;
        let (corners, _) = indices.as_chunks::<3>();
        let (boxes, _) = corners.as_chunks::<2>();
        let single = self.value_bytes == Precision::F32.bytes();
        Ok(Level {
            domain: index_box(self.domain),
            boxes: boxes.iter().copied().map(index_box).collect(),
            ghost: self.ghost,
            nodal: self.nodal,
            precision: if single { Precision::F32 } else { Precision::F64 },
            cell_size: self.cell_size,
            step: self.step,
        })
    }
}

impl<'py> HierarchyItems<'py> {
    pub fn new(py: Python<'py>, hierarchy: &Hierarchy) -> PyResult<Self> {
        let levels = hierarchy.levels.iter().map(|level| LevelItems::new(py, level));
        Ok(Self {
            dims: hierarchy.dims,
            fields: hierarchy.fields.clone(),
            time: hierarchy.time,
            prob_lo: hierarchy.prob_lo,
            prob_hi: hierarchy.prob_hi,
            coordinate_system: hierarchy.coordinate_system,
            levels: levels.collect::<PyResult<_>>()?,
        })
    }

    pub fn into_hierarchy(self) -> PyResult<Hierarchy> {
        Ok(Hierarchy {
            dims: self.dims,
            fields: self.fields,
            time: self.time,
            prob_lo: self.prob_lo,
            prob_hi: self.prob_hi,
            coordinate_system: self.coordinate_system,
            levels: self.levels.into_iter().map(LevelItems::into_level).collect::<PyResult<_>>()?,
        })
    }
}

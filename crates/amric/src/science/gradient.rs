//! The L2 norm of the error in the gradient, over that of the gradient.
//!
//! A gradient is the difference of two neighbouring cells of one box over their distance, and
//! counts with the volume of the first. Neither cell is under a finer level.

use super::boxes::BoxPair;
use super::meter::{Meter, Reading};
use amric_core::{Hierarchy, Range};

/// Its table is the two integrals of squares: of the error's gradient, and of the original's.
pub struct Gradient {
    /// For each level and axis, what turns a difference into a gradient. Its units are the field's
    /// range and the coarsest cell, so that squares stay finite.
    scales: Vec<[f64; 3]>,
}

impl Gradient {
    pub fn new(hierarchy: &Hierarchy, range: Range) -> Result<Self, &'static str> {
        if hierarchy.levels.iter().flat_map(|level| &level.boxes).all(|b| b.cells() == 1) {
            return Err("no box has two neighbouring cells");
        }
        let unit = hierarchy.levels[0].cell_size[0];
        let scale = |side: f64| unit / side / range.span().max(f64::MIN_POSITIVE.sqrt());
        Ok(Self {
            scales: hierarchy.levels.iter().map(|level| level.cell_size.map(scale)).collect(),
        })
    }
}

impl Meter for Gradient {
    fn table_length(&self) -> usize {
        2
    }

    fn read(&self, boxes: &[BoxPair]) -> Reading {
        let (mut errors, mut gradients) = (0.0, 0.0);
        for BoxPair { level, cells, original, restored, volumes } in boxes {
            let shape = cells.shape();
            for (axis, stride) in [1, shape[0], shape[0] * shape[1]].into_iter().enumerate() {
                let has_next = |&n: &usize| n / stride % shape[axis] + 1 < shape[axis];
                let are_leaves = |&n: &usize| volumes[n] > 0.0 && volumes[n + stride] > 0.0;
                for n in (0..volumes.len()).filter(has_next).filter(are_leaves) {
                    let [before, after] = [original, restored]
                        .map(|values| (values[n + stride] - values[n]) * self.scales[*level][axis]);
                    errors += (after - before) * (after - before) * volumes[n];
                    gradients += before * before * volumes[n];
                }
            }
        }
        vec![(0, vec![errors, gradients])]
    }

    fn change(&self, table: &[f64]) -> f64 {
        if table[0] == 0.0 { 0.0 } else { (table[0] / table[1]).sqrt() }
    }
}

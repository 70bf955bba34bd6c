//! The cells of one box, as they were and as they are.

use super::volume::volume_factor;
use amric_core::{Hierarchy, IndexBox, Real, View};

/// A box, or a part of one, without its ghost cells. Lists run over its cells, x fastest.
pub struct BoxPair {
    pub level: usize,
    pub cells: IndexBox,
    pub original: Vec<f64>,
    pub restored: Vec<f64>,
    /// The volume of each cell that has a finite value and that no finer level covers; else 0.
    pub volumes: Vec<f64>,
}

impl BoxPair {
    /// The two views have the same cells, of which some are `covered`.
    pub fn new<T: Real>(
        hierarchy: &Hierarchy,
        level: usize,
        [original, restored]: [View<'_, T>; 2],
        covered: &[IndexBox],
    ) -> Self {
        let cells = original.region;
        let widen = |view: View<'_, T>| {
            let mut values = Vec::with_capacity(cells.cells());
            view.rows().for_each(|row| values.extend(row.iter().map(|value| value.to_f64())));
            values
        };
        let original = widen(original);
        let factor = |axis: usize, index| volume_factor(hierarchy, level, axis, index);
        let along_x: Vec<_> = (cells.lo[0]..=cells.hi[0]).map(|x| factor(0, x)).collect();
        let mut volumes = Vec::with_capacity(original.len());
        for [_, y, z] in cells.rows() {
            let across = factor(1, y) * factor(2, z);
            volumes.extend(along_x.iter().map(|along| along * across));
        }
        for part in covered {
            for first in part.rows() {
                volumes[cells.offset(first)..][..part.shape()[0]].fill(0.0);
            }
        }
        for (volume, _) in volumes.iter_mut().zip(&original).filter(|(_, was)| !was.is_finite()) {
            *volume = 0.0;
        }
        Self { level, cells, original, restored: widen(restored), volumes }
    }

    /// The cells that have a volume.
    pub fn leaves(&self) -> impl Iterator<Item = Leaf> {
        let cell = |n: usize| Leaf {
            original: self.original[n],
            restored: self.restored[n],
            volume: self.volumes[n],
        };
        (0..self.volumes.len()).map(cell).filter(|leaf| leaf.volume > 0.0)
    }
}

/// A finite cell that no finer level covers.
pub struct Leaf {
    pub original: f64,
    pub restored: f64,
    pub volume: f64,
}

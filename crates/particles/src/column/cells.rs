//! Keeps a coordinate in its cell, on every level and for every reader.
//!
//! Readers find a cell as floor((x - lo) / dx), as floor((x - lo) * (1 / dx)), or by comparing x
//! with lo + k dx, in the particles' precision or a higher one. All of them agree unless x is within
//! rounding of a face, and the faces of a coarse level are faces of the finest. So a coordinate may
//! change only if it is clear of the finest faces before and after.

use crate::layout::Kind;
use crate::log::round;
use crate::settings::Geometry;

/// The cells of the finest level along one axis.
#[derive(Clone, Copy)]
pub struct Cells {
    pub lo: f64,
    pub size: f64,
    inverse: f64,
    /// Readers may differ by `margin` + `margin_per_cell` * |t| cells, at t cells from `lo`.
    margin: f64,
    margin_per_cell: f64,
}

impl Cells {
    /// None if there are no levels. If the geometry makes no sense, no coordinate may change.
    pub fn new(geometry: &Geometry, axis: usize, kind: Kind) -> Option<Self> {
        let size = geometry.cell_sizes.last()?[axis];
        let (lo, hi, epsilon) = (geometry.lo[axis], geometry.hi[axis], kind.epsilon());
        // Sizes that were printed with few digits do not quite nest, and their faces drift apart.
        let drift = |length: f64| (length / (round(length / size) * size) - 1.0).abs();
        let lengths = geometry.cell_sizes.iter().map(|sizes| sizes[axis]).chain([hi - lo]);
        let drifts: f64 = lengths.map(drift).sum();
        // Five roundings of half an epsilon lie between x and its cell, and a reader that finds dx
        // from the corners inherits theirs.
        let roundings = 2.5 + 0.5 * (lo.abs() + hi.abs()) / (hi - lo).abs();
        Some(Self {
            lo,
            size,
            inverse: 1.0 / size,
            margin: epsilon * (1.0 + (lo / size).abs()),
            margin_per_cell: (epsilon + 2.0 * f64::EPSILON) * roundings + drifts,
        })
    }

    /// Whether every reader finds both coordinates in the same cell.
    #[inline(always)]
    pub fn allows(&self, value: f64, restored: f64) -> bool {
        let (before, after) =
            ((value - self.lo) * self.inverse, (restored - self.lo) * self.inverse);
        let centre = round(before - 0.5) + 0.5;
        let reach = 0.5 - (self.margin + self.margin_per_cell * (before.abs() + 1.0));
        (((before - centre).abs() < reach) & ((after - centre).abs() < reach)) | (value == restored)
    }
}

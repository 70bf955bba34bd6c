//! Chooses a chunk's lattice, and stages its points.
//!
//! Reading the values costs a tenth of an encoder's time. So they are staged on the fixed lattice,
//! which needs no range, and their range is found meanwhile. Only if that turns out too wide are they
//! read again, for the lattice that is fitted to it.

use super::grid::BlockGrid;
use super::tiles::Tiles;
use crate::contract::Tolerance;
use crate::points::Lattice;
use crate::scan;
use crate::simd::Isa;
use amric_core::{Range, Real, View};

/// What staging has found out.
pub struct Intake {
    pub tolerance: Tolerance,
    pub lattice: Lattice,
    /// Whether that is [`Lattice::fixed`].
    pub fixed: bool,
    /// Whether all values are finite.
    pub finite: bool,
}

impl Intake {
    /// Stages `boxes` in `tiles`. Gives nothing unless two finite values differ and a lattice serves.
    pub fn stage<T: Real>(
        isa: Isa,
        grid: &BlockGrid,
        boxes: &[View<'_, T>],
        bound: f64,
        tiles: &mut Tiles,
    ) -> Option<Self> {
        tiles.prepare(grid);
        let fixed = |range| Lattice::fixed(Tolerance { bound, range }, T::PRECISION);
        // One value rules it out for most fields that lie far from zero.
        let early = fixed(Range::at(boxes[0].values[0].to_f64()));
        let found = early.and_then(|lattice| tiles.stage(isa, grid, lattice, boxes));
        let tolerance = Tolerance::varied(bound, found.unwrap_or_else(|| scan::range(isa, boxes)))?;
        if let Some(lattice) = early.and(fixed(tolerance.range)) {
            return Some(Self { tolerance, lattice, fixed: true, finite: found.is_some() });
        }
        let lattice = Lattice::new(tolerance, T::PRECISION)?;
        let finite = tiles.stage(isa, grid, lattice, boxes).is_some();
        Some(Self { tolerance, lattice, fixed: false, finite })
    }
}

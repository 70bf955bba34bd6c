//! Interpolates the targets of a line from the known cells on it, of which any may be missing.

use super::grid::Grid;
use super::passes::{HALO_ROWS, Pass};
use super::simd::{Floats, Row, fetch, or_else};
use super::tiles::Tiles;
use fearless_simd::prelude::*;

/// The known cells of a group in one pass.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub pass: &'a Pass,
    pub rows: &'a [Row],
    pub halos: &'a [Row],
    pub anchors: &'a Row,
}

/// Fills `halos` with the known cells that continue each line of a group into other blocks.
#[inline(always)]
pub fn fetch_halos<S: Simd>(
    simd: S,
    grid: &Grid,
    tiles: &Tiles,
    (pass, group): (&Pass, usize),
    halos: &mut Vec<Row>,
) {
    halos.clear();
    halos.resize(pass.shape[1] * pass.shape[2] * HALO_ROWS, Row::MISSING);
    for (links, moves) in [&grid.below, &grid.above].into_iter().zip(&pass.halo_moves) {
        fetch(simd, &links[pass.axes[0]][group], tiles.all(), moves, halos);
    }
}

impl<'a> Known<'a> {
    /// Splits a tile into its known cells and its targets.
    #[inline(always)]
    pub fn split(pass: &'a Pass, tile: &'a mut [Row], halos: &'a [Row]) -> (Self, &'a mut [Row]) {
        let (anchors, tile) = tile.split_last_mut().expect("a tile ends with its anchors");
        let (rows, targets) = tile.split_at_mut(pass.targets());
        (Self { pass, rows, halos, anchors }, &mut targets[..pass.targets()])
    }

    #[inline(always)]
    pub fn line<S: Simd>(&self, simd: S, number: usize) -> Line<'a, S> {
        let length = self.pass.shape[0];
        let rows = &self.pass.before[number * length..][..length];
        let halo = &self.halos[number * HALO_ROWS..][..HALO_ROWS];
        let near = self.rows[usize::from(rows[0])].get(simd);
        let far = rows.get(1).map_or(&halo[1], |&row| &self.rows[usize::from(row)]).get(simd);
        let last_rise = near - halo[0].get(simd);
        let bend = or_else(last_rise - (far - near), 0.0);
        Line { known: *self, rows, halo, ahead: 2, near, far, last_rise, bend }
    }
}

/// What the known cells say about a target.
#[derive(Clone, Copy)]
pub struct Terms<S: Simd> {
    /// The mean of the cells on both sides, or the one that exists, or else the anchor.
    pub middle: Floats<S>,
    /// The second differences at those cells, added and negated.
    pub bend: Floats<S>,
    /// The difference between those cells.
    pub rise: Floats<S>,
    /// The rise into the cell before, where there is no cell after.
    pub slope: Floats<S>,
}

/// A walk along one line.
pub struct Line<'a, S: Simd> {
    known: Known<'a>,
    rows: &'a [u16],
    halo: &'a [Row],
    /// The known cell that the next target will need and no earlier one has.
    ahead: usize,
    /// The cells before and after the next target.
    near: Floats<S>,
    far: Floats<S>,
    /// The rise into `near`, and the negated second difference there.
    last_rise: Floats<S>,
    bend: Floats<S>,
}

impl<S: Simd> Line<'_, S> {
    /// The terms of the next target.
    #[inline(always)]
    pub fn advance(&mut self) -> Terms<S> {
        let Self { near, far, .. } = *self;
        let simd = near.simd;
        let beyond = match self.rows.get(self.ahead) {
            Some(&row) => self.known.rows[usize::from(row)].get(simd),
            None => self.halo[1 + self.ahead - self.rows.len()].get(simd),
        };
        let rise = far - near;
        let bend = or_else(rise - (beyond - far), 0.0);
        let has_far = far.simd_eq(far);
        let before = or_else(near, has_far.select(far, self.known.anchors.get(simd)));
        let after = has_far.select(far, before);
        let terms = Terms {
            middle: (before + after) * 0.5,
            bend: self.bend + bend,
            rise: after - before,
            slope: has_far.select(Floats::splat(simd, 0.0), or_else(self.last_rise, 0.0)),
        };
        (self.near, self.far, self.last_rise, self.bend) = (far, beyond, rise, bend);
        self.ahead += 1;
        terms
    }
}

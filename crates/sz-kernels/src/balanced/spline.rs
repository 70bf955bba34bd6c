//! Interpolates the targets of a pass from the known cells on their lines, any of which may be
//! missing.

use super::passes::{HALO_ROWS, Pass};
use super::simd::{Floats, LaneSet, Mask, Row, fetch, mask, or_else};
use super::sweep::Field;
use crate::vector::room;
use fearless_simd::prelude::*;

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
    /// The lanes that have a value to code at the target.
    pub present: Mask<S>,
}

/// The known cells of one group in one pass: line after line, each with its halo.
#[derive(Clone, Copy)]
pub struct Lines<'a> {
    pub pass: &'a Pass,
    rows: &'a [Row],
    anchors: Row,
    present: &'a [LaneSet],
}

impl<'a> Lines<'a> {
    /// Collects the lines of a group in `buffer`.
    #[inline(always)]
    pub fn collect<S: Simd>(
        simd: S,
        field: &Field<'a>,
        (pass, group): (&'a Pass, usize),
        buffer: &'a mut Vec<Row>,
    ) -> Self {
        let (grid, tiles, [length, lines, planes]) = (field.grid, &*field.tiles, pass.shape);
        let rows = room(buffer, (length + HALO_ROWS) * lines * planes);
        let tile = tiles.tile(group);
        for (row, &place) in tile.iter().zip(&pass.line_places) {
            rows[usize::from(place)].set(row.get(simd));
        }
        for line in 0..lines * planes {
            let line = &mut rows[line * (length + HALO_ROWS)..][..length + HALO_ROWS];
            for place in [0, length + 1, length + 2] {
                line[place].set(Row::MISSING.get(simd));
            }
        }
        for (links, moves) in [&grid.below, &grid.above].into_iter().zip(&pass.halo_moves) {
            fetch(simd, &links[pass.axes[0]][group], tiles.all(), moves, rows);
        }

        Self { pass, rows, anchors: tile[grid.cells()], present: grid.present_in(group) }
    }

    /// The terms of a target.
    #[inline(always)]
    pub fn terms<S: Simd>(&self, simd: S, target: usize) -> Terms<S> {
        let line = target >> self.pass.shape[0].trailing_zeros();
        let rows = &self.rows[target + line * HALO_ROWS..][..=HALO_ROWS];
        let (near, far) = (rows[1].get(simd), rows[2].get(simd));
        let rises = [near - rows[0].get(simd), far - near, rows[3].get(simd) - far];
        let has_far = far.simd_eq(far);
        let before = or_else(near, has_far.select(far, self.anchors.get(simd)));
        let after = has_far.select(far, before);
        Terms {
            middle: (before + after) * 0.5,
            bend: or_else(rises[0] - rises[1], 0.0) + or_else(rises[1] - rises[2], 0.0),
            rise: after - before,
            slope: has_far.select(Floats::splat(simd, 0.0), or_else(rises[0], 0.0)),
            present: mask(simd, self.present[usize::from(self.pass.cells[target])]),
        }
    }
}

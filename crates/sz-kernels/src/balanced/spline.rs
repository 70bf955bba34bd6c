//! Interpolates the targets of a pass from the known cells on their lines, any of which may be
//! missing.
//!
//! A target lies between `b` and `c`, with `a` and `d` beyond them. A missing cell is NaN, which
//! spreads to every term that needs it, and such a term then counts as 0. So the faces of boxes and
//! the holes in them need no branches.

use super::passes::{HALO_ROWS, Pass};
use super::tiles::TiledChunk;
use crate::buffer::room;
use crate::simd::{Floats, InstructionSet, LaneSet, Mask, Row, fetch};

/// What the known cells say about a target.
#[derive(Clone, Copy)]
pub struct Terms<S: InstructionSet> {
    /// The mean of the cells on both sides, or the one that exists, or else the anchor.
    pub middle: Floats<S>,
    /// The second differences at those cells, added and negated.
    pub curvature: Floats<S>,
    /// The difference between those cells.
    pub rise: Floats<S>,
    /// The rise into the cell before, where there is no cell after. `None` is 0 in all lanes.
    pub slope: Option<Floats<S>>,
    /// The lanes that have a value to code at the target. `None` is all.
    pub present: Option<Mask<S>>,
}

impl<S: InstructionSet> Terms<S> {
    /// `values` where the target is present, and elsewhere `fallback`.
    #[inline(always)]
    pub fn where_present(&self, values: Floats<S>, fallback: f32) -> Floats<S> {
        if let Some(present) = self.present { present.select(values, fallback) } else { values }
    }

    /// Those of `lanes` in which the target is present.
    #[inline(always)]
    pub fn present_among(&self, lanes: Mask<S>) -> Mask<S> {
        if let Some(present) = self.present { present & lanes } else { lanes }
    }

    /// The slope, where its cost does not matter.
    #[inline(always)]
    pub fn slopes(&self) -> Floats<S> {
        self.slope.unwrap_or(Floats::splat(self.rise.simd, 0.0))
    }
}

/// What is known of a target before its pass's codes are.
#[derive(Clone, Copy, Default)]
pub struct Interpolant {
    /// The interpolated value, not yet rounded; missing where the target is.
    pub spline: Row,
    /// The known cells' part of the estimate of its code's size. Coding replaces it with that size.
    pub prior: Row,
}

/// The known cells of one group in one pass: line after line, each with its halo.
#[derive(Clone, Copy)]
pub struct Lines<'a> {
    pub pass: &'a Pass,
    rows: &'a [Row],
    anchors: Row,
    present: &'a [LaneSet],
    whole: bool,
    /// From a target's row to the same row of a later group, which the kernels ask for early.
    pub lead: usize,
}

impl<'a> Lines<'a> {
    /// Collects the lines of a group in `buffer`.
    #[inline(always)]
    pub fn collect<S: InstructionSet>(
        simd: S,
        chunk: &TiledChunk<'a>,
        pass: &'a Pass,
        group: usize,
        buffer: &'a mut Vec<Row>,
    ) -> Self {
        let (grid, tiles) = (chunk.grid, &*chunk.tiles);
        let [length, lines, planes] = pass.shape;
        let rows = room(buffer, (length + HALO_ROWS) * lines * planes);
        let tile = tiles.tile(group);
        for (row, &place) in tile.iter().zip(&pass.line_places) {
            rows[usize::from(place)].set(row.get(simd));
        }
        if length == 1 {
            // The second cell after the line lies two blocks on, and counts as missing.
            for line in rows.as_chunks_mut::<{ 1 + HALO_ROWS }>().0 {
                line[HALO_ROWS].set(Row::MISSING.get(simd));
            }
        }
        for (links, moves) in [&grid.below, &grid.above].into_iter().zip(&pass.halo_moves) {
            fetch(simd, &links[pass.axes[0]][group], tiles.all(), moves, rows, Some(f32::NAN));
        }

        let (present, whole) = (grid.present_in(group), grid.whole[group]);
        Self { pass, rows, anchors: tile[grid.cells()], present, whole, lead: tiles.lead(grid) }
    }

    /// Visits the targets in order, each with its terms and its item of `items`.
    ///
    /// In a whole group only halos can be missing, so most targets need a fraction of the work of
    /// [`Self::terms`], and each shares a second difference with the next.
    #[inline(always)]
    pub fn each<S: InstructionSet, T>(
        &self,
        simd: S,
        items: &mut [T],
        mut visit: impl FnMut(usize, &Terms<S>, &mut T),
    ) {
        if !self.whole {
            for (target, item) in items.iter_mut().enumerate() {
                visit(target, &self.terms(simd, target), item);
            }
            return;
        }
        let (length, mut target) = (self.pass.shape[0], 0);
        let (mut rows, mut items) = (self.rows, items);
        while let Some(items) = items.split_off_mut(..length)
            && let Some([first, near, far, rest @ ..]) = rows.split_off(..length + HALO_ROWS)
        {
            let end = self.rows[self.rows.len() - rows.len() - 2].get(simd);
            let inner = length - usize::from(end.is_number().lanes() != LaneSet::MAX);
            let (mut near, mut far) = (near.get(simd), far.get(simd));
            let mut rise = far - near;
            let mut curve = ((near - first.get(simd)) - rise).or(0.0);
            for (i, (item, next)) in items.iter_mut().zip(&rest[..inner]).enumerate() {
                let next = next.get(simd);
                let next_curve = (rise - (next - far)).or(0.0);
                let (middle, curvature) = ((near + far) * 0.5, curve + next_curve);
                visit(
                    target + i,
                    &Terms { middle, curvature, rise, slope: None, present: None },
                    item,
                );
                (near, far) = (far, next);
                rise = far - near;
                curve = next_curve;
            }
            if let Some(item) = items.get_mut(inner) {
                let terms = Terms { present: None, ..self.terms(simd, target + inner) };
                visit(target + inner, &terms, item);
            }
            target += length;
        }
    }

    /// The terms of a target.
    #[inline(always)]
    pub fn terms<S: InstructionSet>(&self, simd: S, target: usize) -> Terms<S> {
        let line = target >> self.pass.shape[0].trailing_zeros();
        let rows = &self.rows[target + line * HALO_ROWS..][..=HALO_ROWS];
        let (near, far) = (rows[1].get(simd), rows[2].get(simd));
        let rises = [near - rows[0].get(simd), far - near, rows[3].get(simd) - far];
        let has_far = far.is_number();
        let before = near.or(has_far.select(far, self.anchors.get(simd)));
        let after = has_far.select(far, before);
        let present = if self.whole {
            LaneSet::MAX
        } else {
            self.present[usize::from(self.pass.cells[target])]
        };
        Terms {
            middle: (before + after) * 0.5,
            curvature: (rises[0] - rises[1]).or(0.0) + (rises[1] - rises[2]).or(0.0),
            rise: after - before,
            slope: Some(has_far.select(Floats::splat(simd, 0.0), rises[0].or(0.0))),
            present: Some(Mask::of(simd, present)),
        }
    }
}

//! What fine values add to the means of the coarse cells under them.

use amric_core::{IndexBox, Point, Real, View};
use std::array::from_fn;

/// A sum for each of some cells, x fastest.
pub struct Shares {
    pub cells: IndexBox,
    pub sums: Vec<f64>,
}

impl Shares {
    pub fn zero(cells: IndexBox) -> Self {
        Self { cells, sums: vec![0.0; cells.cells()] }
    }

    /// The shares of `fine`, which is `scale` times finer. A sum depends only on the values over
    /// its cell, so it has the same bits however much of a piece is given.
    pub fn of<T: Real>(fine: &View<'_, T>, scale: Point) -> Self {
        let mut shares = Self::zero(fine.region.coarsen(scale));
        shares.take(fine, scale);
        shares
    }

    /// Adds each value's share to the sum of the cell that lies under it.
    pub fn take<T: Real>(&mut self, fine: &View<'_, T>, scale: Point) {
        let weight = 1.0 / scale.iter().map(|&side| side as f64).product::<f64>();
        let share = |value: &T| value.to_f64() * weight;
        let lead = (scale[0] - fine.region.lo[0].rem_euclid(scale[0])) as usize;
        for (first, row) in fine.region.rows().zip(fine.rows()) {
            let under = self.cells.offset(from_fn(|a| first[a].div_euclid(scale[a])));
            let sums = self.sums[under..].iter_mut();
            if let (2, 2, (pairs, [])) = (scale[0], lead, row.as_chunks::<2>()) {
                sums.zip(pairs).for_each(|(sum, [a, b])| *sum += share(a) + share(b));
                continue;
            }
            let (head, rest) = row.split_at(lead.min(row.len()));
            let groups = std::iter::once(head).chain(rest.chunks(scale[0] as usize));
            sums.zip(groups).for_each(|(sum, group)| *sum += group.iter().map(share).sum::<f64>());
        }
    }

    /// Adds the sums of `other` in `cells`, which both have.
    pub fn add(&mut self, other: &Self, cells: IndexBox) {
        for first in cells.rows() {
            let more = &other.sums[other.cells.offset(first)..][..cells.shape()[0]];
            let sums = self.sums[self.cells.offset(first)..].iter_mut();
            sums.zip(more).for_each(|(sum, more)| *sum += more);
        }
    }
}

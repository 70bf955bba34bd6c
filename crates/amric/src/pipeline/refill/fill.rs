//! Fills dropped cells with the average of the finer levels.
//!
//! A finer level may have dropped cells of its own. An average is linear, so those are passed on
//! to the next level with a smaller weight, and no level but the first is ever filled in. Each
//! finer chunk is decoded at most once, and only if it is touched.

use super::cache::ChunkCache;
use super::contents::{Contents, Found};
use crate::error::{Error, Result};
use amric_archive::format::Job;
use amric_core::{IndexBox, Point, Real, View, with_real};
use std::array::from_fn;

/// Dropped cells, and their place among some values.
pub struct Hole {
    pub cells: IndexBox,
    /// A box around them, whose values have no gaps.
    pub within: IndexBox,
    /// Where that box's values start.
    pub start: usize,
}

/// Fills the `holes` in `values`, which belong to one field of one level.
pub fn refill<T: Real>(
    contents: &Contents,
    cache: &ChunkCache,
    (first_level, field): (usize, usize),
    holes: &[Hole],
    values: &mut [T],
) -> Result<()> {
    let hierarchy = &contents.index.hierarchy;
    let mut sums: Vec<_> = holes.iter().map(|hole| vec![0.0; hole.cells.cells()]).collect();
    let mut wanted: Vec<_> = holes.iter().map(|hole| hole.cells).enumerate().collect();
    let (mut level, mut scale) = (first_level, [1; 3]);
    while !wanted.is_empty() {
        let nothing_above = || Error::damaged(&contents.path, "dropped cells have no finer level");
        let ratio = hierarchy.averaging_ratio(level).ok_or_else(nothing_above)?;
        (level, scale) = (level + 1, from_fn(|a| scale[a] * ratio[a]));
        let mut sources: Vec<(Found, usize)> = Vec::new();
        for (hole, cells) in wanted.drain(..) {
            let found = contents.find(level, &cells.refine(ratio));
            sources.extend(found.into_iter().map(|found| (found, hole)));
        }
        sources.sort_unstable();
        for (Found { chunk, piece, cells }, hole) in sources {
            let loaded = cache.get(contents, Job { level, chunk, field })?;
            with_real!(hierarchy.levels[level].precision, Fine => {
                let fine = loaded.view::<Fine>(piece).part(cells);
                accumulate(&fine, scale, &holes[hole].cells, &mut sums[hole]);
            });
            wanted.extend(loaded.dropped_in(piece, cells).map(|cells| (hole, cells)));
        }
    }
    let range = contents.index.fields[field].range;
    // Rounding may carry an average just outside the range of its terms.
    let inside = |sum: f64| if sum.is_finite() { sum.max(range.min).min(range.max) } else { sum };
    for (hole, sums) in holes.iter().zip(sums) {
        for (first, sums) in hole.cells.rows().zip(sums.chunks(hole.cells.shape()[0])) {
            let row = &mut values[hole.start + hole.within.offset(first)..];
            row.iter_mut().zip(sums).for_each(|(value, &sum)| *value = T::from_f64(inside(sum)));
        }
    }
    Ok(())
}

/// Adds each value's share to the sum of the cell of `coarse` that lies under it.
fn accumulate<T: Real>(fine: &View<'_, T>, scale: Point, coarse: &IndexBox, sums: &mut [f64]) {
    let weight = 1.0 / scale.iter().map(|&side| side as f64).product::<f64>();
    let lead = (scale[0] - fine.region.lo[0].rem_euclid(scale[0])) as usize;
    for (first, row) in fine.region.rows().zip(fine.rows()) {
        let (head, rest) = row.split_at(lead.min(row.len()));
        let groups = std::iter::once(head).chain(rest.chunks(scale[0] as usize));
        let under = coarse.offset(from_fn(|a| first[a].div_euclid(scale[a])));
        for (sum, group) in sums[under..].iter_mut().zip(groups) {
            *sum += group.iter().map(|value| value.to_f64() * weight).sum::<f64>();
        }
    }
}

//! Finds the finer cells over some dropped ones, and takes their means.

use super::relay::Relay;
use super::shares::Shares;
use crate::error::{Error, Result};
use crate::pipeline::{ChunkCache, Contents, Found, Job};
use amric_core::{IndexBox, Point, Real, View, copy_region, with_real};

/// Dropped cells, and their place among some values.
pub struct Hole {
    pub cells: IndexBox,
    /// A box around them, whose values have no gaps.
    pub within: IndexBox,
    /// Where that box's values start.
    pub start: usize,
}

/// Finer cells, and the number of the hole that they lie over.
type Over = (Found, usize);

/// Fills the dropped cells of one field. Only the finer chunks that lie over them are decoded.
#[derive(Clone, Copy)]
pub struct Refill<'a> {
    pub contents: &'a Contents,
    pub cache: &'a ChunkCache,
    /// What it holds of a finer chunk spares decoding that.
    pub relay: Option<&'a Relay>,
    pub field: usize,
}

impl Refill<'_> {
    /// Fills the `holes` in `values`, which belong to `level`.
    pub fn fill<T: Real>(&self, level: usize, holes: &[Hole], values: &mut [T]) -> Result<()> {
        let mut means: Vec<_> = holes.iter().map(|hole| Shares::zero(hole.cells)).collect();
        if self.contents.version == 1 {
            self.sum_all_levels(level, &mut means)?;
        } else if !holes.is_empty() {
            self.sum_next_level(level, &mut means)?;
        }
        let range = self.contents.index.fields[self.field].range;
        // Rounding may carry a mean just outside the range of its terms.
        let inside =
            |sum: f64| if sum.is_finite() { sum.max(range.min).min(range.max) } else { sum };
        for (hole, mean) in holes.iter().zip(means) {
            for (first, sums) in hole.cells.rows().zip(mean.sums.chunks(hole.cells.shape()[0])) {
                let row = values[hole.start + hole.within.offset(first)..].iter_mut();
                row.zip(sums).for_each(|(value, &sum)| *value = T::from_f64(inside(sum)));
            }
        }
        Ok(())
    }

    /// The ratio to the next level, and its cells over the `holes` of `level`, chunk by chunk.
    pub(super) fn sources(
        &self,
        level: usize,
        holes: impl Iterator<Item = (usize, IndexBox)>,
    ) -> Result<(Point, Vec<Over>)> {
        let contents = self.contents;
        let nothing_above = || Error::damaged(&contents.path, "dropped cells have no finer level");
        let ratio = contents.index.hierarchy.averaging_ratio(level).ok_or_else(nothing_above)?;
        let over = |(hole, cells): (usize, IndexBox)| {
            contents.find(level + 1, &cells.refine(ratio)).into_iter().map(move |at| (at, hole))
        };
        let mut sources: Vec<_> = holes.flat_map(over).collect();
        sources.sort_unstable();
        Ok((ratio, sources))
    }

    fn sum_next_level(&self, level: usize, means: &mut [Shares]) -> Result<()> {
        let (ratio, all) = self.sources(level, means.iter().map(|mean| mean.cells).enumerate())?;
        for sources in all.chunk_by(|a, b| a.0.chunk == b.0.chunk) {
            let job = Job { level: level + 1, chunk: sources[0].0.chunk, field: self.field };
            if let Some(pieces) = self.relay.and_then(|relay| relay.shares(job)) {
                for (found, hole) in sources {
                    means[*hole].add(&pieces[found.piece], found.cells.coarsen(ratio));
                }
                continue;
            }
            with_real!(self.contents.index.hierarchy.levels[job.level].precision, Fine => {
                let (values, mut start) = (self.filled::<Fine>(job, sources)?, 0);
                for (found, hole) in sources {
                    let shares = Shares::of(&View::dense(found.cells, &values[start..]), ratio);
                    means[*hole].add(&shares, shares.cells);
                    start += found.cells.cells();
                }
            });
        }
        Ok(())
    }

    /// The values of `sources`, which lie in one chunk, one after another and with none dropped.
    fn filled<T: Real>(&self, job: Job, sources: &[Over]) -> Result<Vec<T>> {
        let loaded = self.cache.get(self.contents, job)?;
        let (mut values, mut holes) = (Vec::new(), Vec::new());
        for &(Found { piece, cells: within, .. }, _) in sources {
            let start = values.len();
            values.resize(start + within.cells(), T::default());
            copy_region(&loaded.view::<T>(piece).part(within), &within, &mut values[start..]);
            holes.extend(loaded.dropped_in(piece, within).map(|cells| Hole {
                cells,
                within,
                start,
            }));
        }
        drop(loaded);
        self.fill(job.level, &holes, &mut values).map(|()| values)
    }
}

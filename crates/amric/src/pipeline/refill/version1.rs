//! The means as version 1 of the format has them, so that its archives restore to the same bits.
//!
//! No level but the first is filled in. A mean is linear, so the dropped cells of a finer level are
//! passed on to the next with a smaller weight.

use super::fill::Refill;
use super::shares::Shares;
use crate::error::Result;
use crate::pipeline::{Found, Job};
use amric_core::with_real;
use std::array::from_fn;

impl Refill<'_> {
    /// Adds all finer levels to the `means` of some cells of `level`.
    pub(super) fn sum_all_levels(&self, mut level: usize, means: &mut [Shares]) -> Result<()> {
        let Self { contents, cache, field, .. } = *self;
        let mut wanted: Vec<_> = means.iter().map(|mean| mean.cells).enumerate().collect();
        let mut scale = [1; 3];
        while !wanted.is_empty() {
            let (ratio, sources) = self.sources(level, wanted.drain(..))?;
            (level, scale) = (level + 1, from_fn(|a| scale[a] * ratio[a]));
            for (Found { chunk, piece, cells }, hole) in sources {
                let loaded = cache.get(contents, Job { level, chunk, field })?;
                with_real!(contents.index.hierarchy.levels[level].precision, Fine => {
                    means[hole].take(&loaded.view::<Fine>(piece).part(cells), scale);
                });
                wanted.extend(loaded.dropped_in(piece, cells).map(|cells| (hole, cells)));
            }
        }
        Ok(())
    }
}

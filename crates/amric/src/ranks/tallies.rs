//! Puts together what the ranks have learnt about their chunks.

use super::team::Ranks;
use crate::pipeline::{Bulk, Tally};
use amric_core::Range;

impl Ranks {
    /// Collective: turns each tally into that of all ranks' chunks.
    pub(crate) fn add_up(&self, tallies: &mut [Tally]) {
        let count = |&Tally { stored_bytes, exact, bulk, .. }: &Tally| {
            [stored_bytes, u64::from(!exact), bulk.values, bulk.below_bound, bulk.below_tenfold]
        };
        let mut counts: Vec<_> = tallies.iter().map(count).collect();
        let mut ranges: Vec<_> =
            tallies.iter().map(|t| [t.range, Range::at(t.largest_error)]).collect();
        let mut sums: Vec<_> =
            tallies.iter().map(|t| [t.error_integral, t.magnitude_integral]).collect();
        self.sum(counts.as_flattened_mut());
        self.unite(ranges.as_flattened_mut());
        self.sum_reals(sums.as_flattened_mut());
        for (n, tally) in tallies.iter_mut().enumerate() {
            let [stored_bytes, inexact, values, below_bound, below_tenfold] = counts[n];
            let ([range, errors], [error_integral, magnitude_integral]) = (ranges[n], sums[n]);
            *tally = Tally {
                range,
                stored_bytes,
                exact: inexact == 0,
                bulk: Bulk { values, below_bound, below_tenfold },
                largest_error: errors.max,
                error_integral,
                magnitude_integral,
            };
        }
    }
}

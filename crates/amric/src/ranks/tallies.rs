//! Puts together what the ranks have learnt about their chunks.

use super::team::Ranks;
use crate::pipeline::{Bulk, Tally};
use amric_core::Range;
use amric_kernels::rms::{SquareSum, SquaredErrors};

/// A sum of squares travels as two words. The low one has this many bits, so that it can be added up.
const LOW_BITS: u32 = 32;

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
        let classes = |t: &Tally| [t.squared_errors.uncovered, t.squared_errors.covered].map(words);
        let mut squares: Vec<_> = tallies.iter().map(classes).collect();
        self.sum(squares.as_flattened_mut().as_flattened_mut());
        self.sum(counts.as_flattened_mut());
        self.unite(ranges.as_flattened_mut());
        self.sum_reals(sums.as_flattened_mut());
        for (n, tally) in tallies.iter_mut().enumerate() {
            let [stored_bytes, inexact, values, below_bound, below_tenfold] = counts[n];
            let ([range, errors], [error_integral, magnitude_integral]) = (ranges[n], sums[n]);
            let [uncovered, covered] = squares[n].map(square_sum);
            *tally = Tally {
                range,
                stored_bytes,
                exact: inexact == 0,
                bulk: Bulk { values, below_bound, below_tenfold },
                largest_error: errors.max,
                squared_errors: SquaredErrors { uncovered, covered },
                error_integral,
                magnitude_integral,
            };
        }
    }
}

fn words(SquareSum { sum, cells }: SquareSum) -> [u64; 3] {
    [(sum >> LOW_BITS) as u64, (sum % (1 << LOW_BITS)) as u64, cells]
}

fn square_sum([high, low, cells]: [u64; 3]) -> SquareSum {
    SquareSum { sum: (u128::from(high) << LOW_BITS) + u128::from(low), cells }
}

//! What the studies write: which rank holds which bytes of the file. A seed decides everything.

use crate::plan::Piece;
use fastrand::Rng;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The boxes on each level of the grid that is replicated.
const UNIT_BOXES: [usize; 3] = [8, 16, 40];
/// Boxes take turns through these relative sizes: most are full, and some are cut by an edge.
const BOX_WEIGHTS: [u64; 8] = [4, 4, 4, 2, 4, 4, 1, 4];

const WEIBULL_SHAPE: f64 = 0.3;
/// As a fraction of the uncompressed size. Wang et al. have a scale of 5 for ranks of 8 GB.
const WEIBULL_SCALE: f64 = 5.0 / 8.0;

/// The boxes on each level of a three-level grid, replicated once per rank, with about
/// `bytes_per_rank` in each copy. As in Chombo, the file holds them in order while a load balancer
/// deals them out, so a rank's boxes are scattered and ranks have different numbers of them.
pub fn replicated_grid(ranks: usize, bytes_per_rank: u64, seed: u64) -> Vec<Vec<Piece>> {
    let turns = (UNIT_BOXES.iter().sum::<usize>() / BOX_WEIGHTS.len()) as u64;
    let unit = bytes_per_rank / (turns * BOX_WEIGHTS.iter().sum::<u64>());
    let (mut rng, mut end) = (Rng::with_seed(seed), 0);
    let level = |boxes: usize| {
        let lengths = BOX_WEIGHTS.iter().cycle().take(boxes * ranks).map(|weight| weight * unit);
        let mut pieces = end_to_end(lengths, &mut end);
        rng.shuffle(&mut pieces);
        let mut loads: BinaryHeap<_> = (0..ranks).map(|rank| Reverse((0, rank))).collect();
        for piece in &mut pieces {
            if let Some(mut lightest) = loads.peek_mut() {
                let Reverse((load, rank)) = &mut *lightest;
                *load += piece.length;
                piece.rank = *rank;
            }
        }
        pieces.sort_unstable();
        pieces
    };
    UNIT_BOXES.into_iter().map(level).collect()
}

/// How many bytes each rank holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sizes {
    /// The uncompressed size.
    Uncompressed,
    /// The mean of the random sizes: compression as one would wish it.
    Equal,
    /// Drawn from a Weibull distribution of shape 0.3, cut off at the uncompressed size.
    Random,
    /// The random sizes in rising order, so that the largest share a node.
    Clustered,
}

impl Sizes {
    /// Each of them.
    pub const ALL: [Self; 4] = [Self::Uncompressed, Self::Equal, Self::Random, Self::Clustered];

    /// The name in a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uncompressed => "uncompressed",
            Self::Equal => "equal",
            Self::Random => "random",
            Self::Clustered => "clustered",
        }
    }

    /// One piece per rank, end to end in the order of the ranks.
    pub fn pieces(self, ranks: usize, uncompressed: u64, seed: u64) -> Vec<Piece> {
        // The inverse of F(x) = 1 - exp(-(x / scale)^shape), on the probabilities below F(1).
        let below_one = 1.0 - (-WEIBULL_SCALE.powf(-WEIBULL_SHAPE)).exp();
        let fraction = |p: f64| WEIBULL_SCALE * (-(-p).ln_1p()).powf(1.0 / WEIBULL_SHAPE);
        let mut rng = Rng::with_seed(seed);
        let mut draw = || (fraction(rng.f64() * below_one) * uncompressed as f64) as u64;
        let mut lengths: Vec<_> = (0..ranks).map(|_| draw().max(1)).collect();
        match self {
            Self::Uncompressed => lengths.fill(uncompressed),
            Self::Equal => {
                let total: u64 = lengths.iter().sum();
                lengths.fill(total / ranks.max(1) as u64);
            }
            Self::Random => {}
            Self::Clustered => lengths.sort_unstable(),
        }
        end_to_end(lengths.into_iter(), &mut 0)
    }
}

/// Pieces from `end` on, which moves past them. Piece `i` belongs to rank `i`.
fn end_to_end(lengths: impl Iterator<Item = u64>, end: &mut u64) -> Vec<Piece> {
    let next =
        |(rank, length)| Piece { offset: std::mem::replace(end, *end + length), length, rank };
    lengths.enumerate().map(next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weibull_sizes_are_seeded_and_compress_as_in_the_paper() {
        let pieces = Sizes::Random.pieces(20_000, 1 << 30, 7);
        assert_eq!(pieces, Sizes::Random.pieces(20_000, 1 << 30, 7));
        assert_ne!(pieces, Sizes::Random.pieces(20_000, 1 << 30, 8));
        assert!(pieces.iter().all(|piece| (1..=1 << 30).contains(&piece.length)));
        // Their 2,560 GB became 441 GB.
        let ratio = (20_000_u64 << 30) as f64 / pieces[19_999].end() as f64;
        assert!((5.0..7.0).contains(&ratio), "{ratio}");
    }

    #[test]
    fn the_grid_is_dense_balanced_and_scattered() {
        let boxes = replicated_grid(5, 216_000, 1).concat();
        assert!(boxes.is_sorted_by(|a, b| a.end() == b.offset));
        assert_eq!(boxes[boxes.len() - 1].end(), 5 * 216_000);
        for rank in 0..5 {
            let load: u64 = boxes.iter().filter(|b| b.rank == rank).map(|b| b.length).sum();
            assert!(load.abs_diff(216_000) <= 3 * 4000, "{load}");
        }
        assert!(boxes.chunk_by(|a, b| a.rank == b.rank).count() > boxes.len() / 2);
    }
}

//! What each cell counts for in a conserved sum.

use amric_core::{IndexBox, Point};
use std::array::from_fn;

/// The weights of one box's cells. Each is the product of a factor for each of its indices.
#[derive(Clone, Debug, PartialEq)]
pub struct BoxWeights {
    region: IndexBox,
    factors: [Vec<f64>; 3],
}

impl BoxWeights {
    /// `factor` takes an axis and an index along it.
    pub fn new(region: IndexBox, factor: impl Fn(usize, i64) -> f64) -> Self {
        let along =
            |axis: usize| (region.lo[axis]..=region.hi[axis]).map(|i| factor(axis, i)).collect();
        Self { region, factors: from_fn(along) }
    }

    /// Whether every factor is finite and not negative.
    pub fn is_valid(&self) -> bool {
        self.factors.iter().flatten().all(|factor| (0.0..=f64::MAX).contains(factor))
    }

    /// Writes the weights of the cells along x from `first` on to `out`.
    #[inline]
    pub fn fill_row(&self, first: Point, out: &mut [f64]) {
        let [x, y, z] = from_fn(|axis| (first[axis] - self.region.lo[axis]) as usize);
        let across = self.factors[1][y] * self.factors[2][z];
        for (weight, along) in out.iter_mut().zip(&self.factors[0][x..]) {
            *weight = along * across;
        }
    }
}

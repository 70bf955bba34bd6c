//! Restores small blocks from their planes and codes.

use super::batch::Batch;
use super::grid::SmallBlock;
use super::plane::Plane;
use crate::paper::quantizer::{LANES, PREDICTED, Quantizer};
use crate::paper::residuals::{Supply, exact_cells};
use amric_core::wire::Malformed;
use fearless_simd::{mask64x4, prelude::*};

impl Batch {
    /// Restores the unit blocks in the grid's first `lanes` lanes.
    #[inline(always)]
    pub(super) fn decode<S: Simd>(
        &mut self,
        simd: S,
        quantizer: &Quantizer,
        smalls: &[SmallBlock],
        lanes: usize,
        from: &mut Supply<'_>,
    ) -> Result<(), Malformed> {
        for small in smalls {
            let planar = mask64x4::from_bitmask(simd, self.take_small(small, lanes, from)?);
            let plane = Plane::new(simd, quantizer, small.shape, &self.choices.latest);
            let (values, codes) = (&self.values[..], &self.codes[..]);
            self.grid.sweep(
                simd,
                small,
                #[inline(always)]
                |number, position, lorenzo| {
                    let prediction = planar.select(plane.at(position), lorenzo);
                    quantizer.restore(codes[number], prediction, || values[number])
                },
            );
        }
        Ok(())
    }

    /// Sets out one small block's codes and exact values, and gives a bit for each lane with a plane.
    fn take_small(
        &mut self,
        small: &SmallBlock,
        lanes: usize,
        from: &mut Supply<'_>,
    ) -> Result<u64, Malformed> {
        let [nx, ny, _] = small.shape;
        self.codes.resize(small.cells(), [PREDICTED; LANES]);
        self.values.resize(small.cells(), [0.0; LANES]);
        let mut planar = 0;
        for lane in 0..lanes {
            planar |= u64::from(self.choices.pull(lane)?) << lane;
            let stored = from.codes(small.cells())?;
            self.codes.iter_mut().zip(stored).for_each(|(codes, &code)| codes[lane] = code);
            for n in exact_cells(stored) {
                let place = small.place([n % nx, n / nx % ny, n / (nx * ny)]);
                self.values[n][lane] = from.exact(place * LANES + lane)?;
            }
        }
        Ok(planar)
    }
}

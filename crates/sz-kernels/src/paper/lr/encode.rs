//! Chooses each small block's predictor by trying both, and quantizes its cells.

use super::batch::Batch;
use super::grid::SmallBlock;
use super::plane::{Coefficients, Plane, fit};
use crate::paper::quantizer::{EXACT, LANES, PREDICTED, Quantizer, Tally};
use crate::paper::residuals::Residuals;
use fearless_simd::{f64x4, mask64x4, prelude::*};

// A rough model of what a choice costs, in bits. It affects the size, never the bound.
/// For each doubling of a code or of a coefficient's change.
const BITS_PER_LOG: f64 = 2.0;
/// For each cell of a small block that is not quiet.
const BITS_PER_CELL: f64 = 0.5;
/// For a plane that repeats the one before.
const BITS_PER_PLANE: f64 = 4.0;
/// For a squared error of one step. Errors fill a step evenly, so their mean square is 1/12, and one
/// more bit per cell quarters it: the slope there is 12 / ln 4.
const BITS_PER_SQUARE: f64 = 8.7;

/// Coefficients stay below this, where they and their changes are exact in an `f64`.
const MAX_COEFFICIENT: f64 = (1u64 << 48) as f64;

/// The cost of a small block's cells.
#[inline(always)]
fn cost<S: Simd>(tally: &Tally<S>, cells: usize) -> f64x4<S> {
    let logs = tally.logs();
    let coded = logs * BITS_PER_LOG + BITS_PER_CELL * cells as f64;
    logs.simd_gt(0.0).select(coded, logs) + tally.squares() * BITS_PER_SQUARE
}

impl Batch {
    /// Codes the unit blocks in the grid's first `lanes` lanes.
    #[inline(always)]
    pub(super) fn encode<S: Simd>(
        &mut self,
        simd: S,
        quantizer: &Quantizer,
        smalls: &[SmallBlock],
        lanes: usize,
        to: &mut Residuals,
    ) {
        // A local copy cannot alias the buffers, so it stays in registers.
        let quantizer = &{ *quantizer };
        // Whether Lorenzo has needed no codes in the last small block, and so may not in the next.
        let mut expect_quiet = false;
        for small in smalls {
            self.keep_values(small);
            let mut quiet = None;
            if expect_quiet {
                quiet = self.try_quiet(
                    simd,
                    quantizer,
                    small,
                    #[inline(always)]
                    |_, lorenzo| lorenzo,
                );
            }
            let lorenzo = match quiet {
                Some(cost) => cost,
                None => {
                    let tally = self.quantize_by_lorenzo(simd, quantizer, small);
                    expect_quiet = tally.logs().simd_eq(0.0).all_true();
                    cost(&tally, small.cells())
                }
            };
            let mut planar = mask64x4::splat(simd, false);
            let mut fitted = self.choices.latest;
            if lorenzo.simd_gt(BITS_PER_PLANE).any_true() {
                fitted = fit(simd, quantizer, small.shape, &self.values);
                let plane = Plane::new(simd, quantizer, small.shape, &fitted);
                let tally = self.tally_of_plane(simd, quantizer, small, &plane);
                let regression =
                    self.cost_of_coefficients(simd, &fitted) + cost(&tally, small.cells());
                planar = regression.simd_lt(lorenzo);
                if planar.any_true() {
                    quiet = None;
                    if expect_quiet && (planar & tally.logs().simd_gt(0.0)).all_false() {
                        quiet = self.try_quiet(
                            simd,
                            quantizer,
                            small,
                            #[inline(always)]
                            |position, lorenzo| planar.select(plane.at(position), lorenzo),
                        );
                    }
                    if quiet.is_none() {
                        self.quantize_by_choice(quantizer, small, &plane, planar);
                    }
                }
            }
            let planar = planar.to_bitmask();
            for lane in 0..lanes {
                self.choices.push(lane, (planar >> lane & 1 != 0).then_some(&fitted));
            }
            match quiet {
                Some(_) => to.codes.resize(to.codes.len() + lanes * small.cells(), PREDICTED),
                None => self.emit(lanes, to),
            }
        }
    }

    /// Sets a small block's values aside, since each trial overwrites them in the grid.
    #[inline(always)]
    fn keep_values(&mut self, small: &SmallBlock) {
        let [nx, ny, nz] = small.shape;
        self.values.clear();
        for z in 0..nz {
            for y in 0..ny {
                self.values.extend_from_slice(&self.grid.cells[small.place([0, y, z])..][..nx]);
            }
        }
        self.codes.resize(small.cells(), [PREDICTED; LANES]);
    }

    /// Restores the cells as `predict` has them, in a fraction of the time that quantizing takes.
    /// If none needs a code, that stands and this gives the cost.
    #[inline(always)]
    fn try_quiet<S: Simd>(
        &mut self,
        simd: S,
        quantizer: &Quantizer,
        small: &SmallBlock,
        predict: impl Fn([usize; 3], f64x4<S>) -> f64x4<S>,
    ) -> Option<f64x4<S>> {
        let values = &self.values[..];
        let (mut quiet, mut squares) = (mask64x4::splat(simd, true), f64x4::splat(simd, 0.0));
        self.grid.sweep(
            simd,
            small,
            #[inline(always)]
            |number, position, lorenzo| {
                let value = f64x4::load_array(simd, values[number]);
                let (restored, error, fits) = quantizer.accept(value, predict(position, lorenzo));
                quiet &= fits;
                squares += error * error;
                restored
            },
        );
        quiet.all_true().then_some(squares * BITS_PER_SQUARE)
    }

    /// Quantizes every lane by Lorenzo.
    #[inline(always)]
    fn quantize_by_lorenzo<S: Simd>(
        &mut self,
        simd: S,
        quantizer: &Quantizer,
        small: &SmallBlock,
    ) -> Tally<S> {
        let (values, codes) = (&self.values[..], &mut self.codes[..]);
        let mut tally = Tally::new(simd);
        self.grid.sweep(
            simd,
            small,
            #[inline(always)]
            |number, _, lorenzo| {
                let cells = quantizer.quantize(f64x4::load_array(simd, values[number]), lorenzo);
                codes[number] = cells.codes;
                tally.add(&cells);
                cells.restored
            },
        );
        tally
    }

    /// Quantizes the `planar` lanes by their planes, and the others by Lorenzo.
    #[inline(always)]
    fn quantize_by_choice<S: Simd>(
        &mut self,
        quantizer: &Quantizer,
        small: &SmallBlock,
        plane: &Plane<S>,
        planar: mask64x4<S>,
    ) {
        let (values, codes) = (&self.values[..], &mut self.codes[..]);
        self.grid.sweep(
            planar.token(),
            small,
            #[inline(always)]
            |number, position, lorenzo| {
                let value = f64x4::load_array(planar.token(), values[number]);
                let cells = quantizer.quantize(value, planar.select(plane.at(position), lorenzo));
                codes[number] = cells.codes;
                cells.restored
            },
        );
    }

    /// What the planes' coefficients would cost; infinity for those that cannot be stored.
    #[inline(always)]
    fn cost_of_coefficients<S: Simd>(&self, simd: S, fitted: &Coefficients) -> f64x4<S> {
        let mut tally = Tally::new(simd);
        let mut storable = mask64x4::splat(simd, true);
        for (&new, &old) in fitted.iter().zip(&self.choices.latest) {
            let new = f64x4::load_array(simd, new);
            storable &= new.abs().simd_lt(MAX_COEFFICIENT);
            tally.add_steps((new - f64x4::load_array(simd, old)).abs());
        }
        let bits = tally.logs() * BITS_PER_LOG + BITS_PER_PLANE;
        storable.select(bits, f64x4::splat(simd, f64::INFINITY))
    }

    /// What the cells would come to if `plane` predicted them.
    #[inline(always)]
    fn tally_of_plane<S: Simd>(
        &self,
        simd: S,
        quantizer: &Quantizer,
        small: &SmallBlock,
        plane: &Plane<S>,
    ) -> Tally<S> {
        let [nx, ny, _] = small.shape;
        let mut tally = Tally::new(simd);
        for (z, layer) in self.values.chunks_exact(nx * ny).enumerate() {
            for (y, row) in layer.chunks_exact(nx).enumerate() {
                for (x, &value) in row.iter().enumerate() {
                    let value = f64x4::load_array(simd, value);
                    tally.add_differences((value - plane.at([x, y, z])) * quantizer.per_step);
                }
            }
        }
        tally
    }

    /// Hands over the small block's codes lane by lane.
    #[inline(always)]
    fn emit(&self, lanes: usize, to: &mut Residuals) {
        let (mut lowest, mut highest) = ([PREDICTED; LANES], [PREDICTED; LANES]);
        for codes in &self.codes {
            for lane in 0..LANES {
                lowest[lane] = lowest[lane].min(codes[lane]);
                highest[lane] = highest[lane].max(codes[lane]);
            }
        }
        for lane in 0..lanes.min(LANES) {
            if lowest[lane] == highest[lane] {
                to.codes.resize(to.codes.len() + self.codes.len(), PREDICTED);
                continue;
            }
            to.codes.extend(self.codes.iter().map(|codes| codes[lane]));
            if lowest[lane] == EXACT {
                let cells = self.codes.iter().zip(&self.values);
                to.exact
                    .extend(cells.filter(|cell| cell.0[lane] == EXACT).map(|cell| cell.1[lane]));
            }
        }
    }
}

//! Interpolates strips of a cluster's cells, four at a time, in both directions.

use super::passes::{MAX_STRIP, Spline, Strip};
use crate::paper::quantizer::{Codes, EXACT, LANES, PREDICTED, Quantizer, Tally};
use crate::paper::residuals::{Residuals, Supply, exact_cells};
use amric_core::wire::Malformed;
use fearless_simd::{f64x4, prelude::*};

/// One strip in this many is tried with both splines. A prime falls in step with no cluster's side.
const SAMPLE_EVERY: usize = 23;

/// Up to four consecutive cells of a strip.
#[derive(Clone, Copy)]
struct Quad {
    /// Cells of the strip before it.
    number: usize,
    stride: usize,
    count: usize,
}

impl Quad {
    /// Its cells in the strip that starts at `first`. Spare lanes repeat the last.
    #[inline(always)]
    fn load<S: Simd>(self, simd: S, cells: &[f64], first: usize) -> f64x4<S> {
        let cells = &cells[first + self.number * self.stride..];
        match (self.count, self.stride) {
            (LANES, 1) => f64x4::from_slice(simd, &cells[..LANES]),
            (LANES, 2) => {
                let cells = &cells[..2 * LANES - 1];
                f64x4::load_array(simd, [cells[0], cells[2], cells[4], cells[6]])
            }
            (count, stride) => {
                let at = |lane: usize| cells[lane.min(count - 1) * stride];
                f64x4::load_array(simd, [at(0), at(1), at(2), at(3)])
            }
        }
    }

    #[inline(always)]
    fn store<S: Simd>(self, values: f64x4<S>, cells: &mut [f64], first: usize) {
        let cells = &mut cells[first + self.number * self.stride..];
        if (self.count, self.stride) == (LANES, 1) {
            return values.store_slice(&mut cells[..LANES]);
        }
        // Spare lanes go first, to the last cell, which its own lane then overwrites.
        for (lane, value) in values.to_array().into_iter().enumerate().rev() {
            cells[lane.min(self.count - 1) * self.stride] = value;
        }
    }

    #[inline(always)]
    fn predict<S: Simd>(self, simd: S, cells: &[f64], at: [usize; 4], by: [f64; 4]) -> f64x4<S> {
        let near = self.load(simd, cells, at[1]) * by[1] + self.load(simd, cells, at[2]) * by[2];
        let far = self.load(simd, cells, at[0]) * by[0] + self.load(simd, cells, at[3]) * by[3];
        near + far
    }
}

/// Calls `visit` on each quad of a strip. Its copies for the whole quads of the last passes, which
/// hold most cells, are compiled with their stride known.
#[inline(always)]
fn each_quad(strip: &Strip, mut visit: impl FnMut(Quad)) {
    let Strip { stride, count, .. } = *strip;
    let whole = count / LANES;
    let quad = |n: usize, stride: usize| Quad { number: n * LANES, stride, count: LANES };
    match stride {
        1 => {
            for n in 0..whole {
                visit(quad(n, 1))
            }
        }
        2 => {
            for n in 0..whole {
                visit(quad(n, 2))
            }
        }
        _ => {
            for n in 0..whole {
                visit(quad(n, stride))
            }
        }
    }
    if count > whole * LANES {
        visit(Quad { count: count - whole * LANES, ..quad(whole, stride) });
    }
}

/// The spline that leaves the smaller codes on a sample of the strips.
#[inline(always)]
pub fn choose<S: Simd>(simd: S, quantizer: &Quantizer, cells: &[f64], strips: &[Strip]) -> Spline {
    let mut costs = [0.0; 2];
    for spline in [Spline::Linear, Spline::Cubic] {
        let mut tally = Tally::new(simd);
        for strip in strips.iter().skip(strips.len() / 2 % SAMPLE_EVERY).step_by(SAMPLE_EVERY) {
            let (sources, weights) = (strip.sources(), strip.weights(spline));
            each_quad(
                strip,
                #[inline(always)]
                |quad| {
                    let miss = quad.load(simd, cells, strip.first)
                        - quad.predict(simd, cells, sources, weights);
                    tally.add_differences(miss * quantizer.per_step);
                },
            );
        }
        costs[spline as usize] = tally.logs().to_array().iter().sum();
    }
    if costs[1] < costs[0] { Spline::Cubic } else { Spline::Linear }
}

/// Replaces the strips' values by their restored ones, and adds their codes to `to`.
#[inline(always)]
pub fn encode<S: Simd>(
    simd: S,
    quantizer: &Quantizer,
    cells: &mut [f64],
    strips: &[Strip],
    spline: Spline,
    to: &mut Residuals,
) {
    // A local copy cannot alias the buffers, so it stays in registers.
    let quantizer = *quantizer;
    let mut start = to.codes.len();
    // Every quad writes four codes, and the next overwrites those of its spare lanes.
    to.codes
        .resize(start + strips.iter().map(|strip| strip.count).sum::<usize>() + LANES, PREDICTED);
    for strip in strips {
        let (first, sources, weights) = (strip.first, strip.sources(), strip.weights(spline));
        let codes = &mut to.codes[start..];
        each_quad(
            strip,
            #[inline(always)]
            |quad| {
                let values = quad.load(simd, cells, first);
                let done = quantizer.quantize(values, quad.predict(simd, cells, sources, weights));
                quad.store(done.restored, cells, first);
                codes[quad.number..][..LANES].copy_from_slice(&done.codes);
                if done.any_exact {
                    keep_exact(done.codes, &values.to_array()[..quad.count], &mut to.exact);
                }
            },
        );
        start += strip.count;
    }
    to.codes.truncate(start);
}

#[cold]
fn keep_exact(codes: Codes, values: &[f64], exact: &mut Vec<f64>) {
    exact.extend(codes.iter().zip(values).filter(|cell| *cell.0 == EXACT).map(|cell| cell.1));
}

/// Restores the strips' cells from the codes in `from`.
#[inline(always)]
pub fn decode<S: Simd>(
    simd: S,
    quantizer: &Quantizer,
    cells: &mut [f64],
    strips: &[Strip],
    spline: Spline,
    from: &mut Supply<'_>,
) -> Result<(), Malformed> {
    let quantizer = *quantizer;
    let mut exact = [0.0; MAX_STRIP + LANES];
    for strip in strips {
        let (first, sources, weights) = (strip.first, strip.sources(), strip.weights(spline));
        let stored = from.codes(strip.count)?;
        for number in exact_cells(stored) {
            exact[number] = from.exact(first + number * strip.stride)?;
        }
        each_quad(
            strip,
            #[inline(always)]
            |quad| {
                let stored = &stored[quad.number..][..quad.count];
                let codes =
                    std::array::from_fn(|lane| stored.get(lane).copied().unwrap_or(PREDICTED));
                let exact = || std::array::from_fn(|lane| exact[quad.number + lane]);
                let prediction = quad.predict(simd, cells, sources, weights);
                quad.store(quantizer.restore(codes, prediction, exact), cells, first);
            },
        );
    }
    Ok(())
}

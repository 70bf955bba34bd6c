//! The power in each shell of wave numbers, on the coarsest level.
//!
//! Shells are one fundamental mode of the shortest side wide, and reach half the Nyquist frequency
//! of the coarsest axis. A level that is too large for memory is measured on its middle.

use super::boxes::BoxPair;
use super::meter::{Meter, Reading, relative_change};
use amric_core::{Hierarchy, IndexBox, Range};
use rustfft::FftPlannerScalar;
use rustfft::num_complex::Complex64;
use std::array::from_fn;

/// The most cells that are measured: 128³, in 64 MiB with their transform.
const MAX_CELLS: usize = 1 << 21;
/// An axis with fewer cells has no mode below half its Nyquist frequency, and is averaged over.
const SHORTEST_AXIS: usize = 4;
/// A shell with less than this share of all the power holds only the rounding of the transform.
const EMPTY_SHELL: f64 = 1e-24;

/// Its table is the original's values on the measured cells, and then the restored ones. Cells
/// that no box holds, or that are not finite, are 0.
pub struct Spectrum {
    cells: IndexBox,
    /// For each axis, the wave number of its fundamental mode in shells; 0 if it is too short.
    fundamentals: [f64; 3],
    shells: usize,
    /// Values are in units of the largest, so that squares stay finite.
    unit: f64,
}

impl Spectrum {
    pub fn new(hierarchy: &Hierarchy, range: Range) -> Result<Self, &'static str> {
        if hierarchy.coordinate_system != 0 {
            return Err("its coordinates are not Cartesian");
        }
        let level = &hierarchy.levels[0];
        let cells = middle(level.domain);
        let shape = cells.shape();
        let axes = || (0..3).filter(|&a| shape[a] >= SHORTEST_AXIS);
        let length = |a: usize| shape[a] as f64 * level.cell_size[a].abs();
        let shortest = axes().map(length).reduce(f64::min).ok_or("level 0 has too few cells")?;
        let fundamentals =
            from_fn(|a| if shape[a] < SHORTEST_AXIS { 0.0 } else { shortest / length(a) });
        let half_nyquist = |a: usize| (shape[a] as f64 / 4.0 * fundamentals[a]).round() as usize;
        let shells = axes().map(half_nyquist).min().unwrap_or(0).max(1);
        let unit = range.min.abs().max(range.max.abs()).clamp(f64::MIN_POSITIVE, f64::MAX);
        Ok(Self { cells, fundamentals, shells, unit })
    }

    /// The power in each shell. Shell 0 holds the mean.
    fn power(&self, values: &[f64]) -> Vec<f64> {
        let shape = self.cells.shape();
        let mut power = vec![0.0; self.shells + 1];
        for (n, mode) in transform(values, shape).into_iter().enumerate() {
            let place = [n % shape[0], n / shape[0] % shape[1], n / shape[0] / shape[1]];
            // The upper half of an axis holds the negative frequencies.
            let waves: [usize; 3] = from_fn(|a| place[a].min(shape[a] - place[a]));
            if (0..3).any(|a| waves[a] > 0 && self.fundamentals[a] == 0.0) {
                continue;
            }
            let along = |a: usize| waves[a] as f64 * self.fundamentals[a];
            let number = (0..3).map(|a| along(a) * along(a)).sum::<f64>().sqrt();
            if let Some(shell) = power.get_mut(number.round() as usize) {
                *shell += mode.norm_sqr();
            }
        }
        power
    }
}

/// The middle of a domain, whose longest side is halved until it fits.
fn middle(domain: IndexBox) -> IndexBox {
    let (whole, mut shape) = (domain.shape(), domain.shape());
    while shape.iter().fold(1, |cells: usize, &side| cells.saturating_mul(side)) > MAX_CELLS {
        let longest = (0..3).max_by_key(|&a| shape[a]).unwrap_or(0);
        shape[longest] /= 2;
    }
    IndexBox::with_shape(from_fn(|a| domain.lo[a] + ((whole[a] - shape[a]) / 2) as i64), shape)
}

/// The discrete Fourier transform, axis by axis. The planner is the scalar one, since those with
/// vectors round differently on each processor.
fn transform(values: &[f64], shape: [usize; 3]) -> Vec<Complex64> {
    let mut modes: Vec<_> = values.iter().map(|&value| Complex64::new(value, 0.0)).collect();
    let (mut planner, mut stride) = (FftPlannerScalar::new(), 1);
    for length in shape {
        let fft = planner.plan_fft_forward(length);
        let mut line = vec![Complex64::ZERO; length];
        let mut scratch = vec![Complex64::ZERO; fft.get_inplace_scratch_len()];
        for slab in modes.chunks_mut(stride * length).filter(|_| length > 1) {
            for first in 0..stride {
                (0..length).for_each(|n| line[n] = slab[first + n * stride]);
                fft.process_with_scratch(&mut line, &mut scratch);
                (0..length).for_each(|n| slab[first + n * stride] = line[n]);
            }
        }
        stride *= length;
    }
    modes
}

impl Meter for Spectrum {
    fn table_length(&self) -> usize {
        2 * self.cells.cells()
    }

    fn read(&self, boxes: &[BoxPair]) -> Reading {
        let mut reading = Reading::new();
        let scaled = |&value: &f64| if value.is_finite() { value / self.unit } else { 0.0 };
        for pair in boxes.iter().filter(|pair| pair.level == 0) {
            let Some(part) = pair.cells.intersect(&self.cells) else { continue };
            for first in part.rows() {
                for (half, values) in [&pair.original, &pair.restored].into_iter().enumerate() {
                    let row = &values[pair.cells.offset(first)..][..part.shape()[0]];
                    let place = half * self.cells.cells() + self.cells.offset(first);
                    reading.push((place, row.iter().map(scaled).collect()));
                }
            }
        }
        reading
    }

    fn change(&self, table: &[f64]) -> f64 {
        let (original, restored) = table.split_at(self.cells.cells());
        let (before, after) = (self.power(original), self.power(restored));
        let least = EMPTY_SHELL * before.iter().sum::<f64>();
        let shells = before.iter().zip(after).skip(1).filter(|(before, _)| **before > least);
        shells.map(|(&before, after)| relative_change(before, after)).fold(0.0, f64::max)
    }
}

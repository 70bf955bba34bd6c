//! Maps between values and *codes*: whole numbers, one for each bin of values that may stand for
//! one another. A map only has to suit most values, since the encoder checks each.

use crate::column::cells::Cells;
use crate::column::tolerance::Tolerance;
use crate::log::{LEAST_SLOPE, exp2, log2};
use amric_core::wire::{Malformed, Put, Reader};

const LINEAR: u8 = 0;
const LOGARITHMIC: u8 = 1;

#[derive(Clone, Copy)]
pub enum Map {
    Linear(Linear),
    Logarithmic(Logarithmic),
}

impl Map {
    pub fn write(&self, out: &mut Vec<u8>) {
        let (tag, numbers) = match *self {
            Self::Linear(map) => (LINEAR, vec![map.origin, map.step]),
            Self::Logarithmic(map) => {
                (LOGARITHMIC, vec![map.low, map.low_step, map.log_step, map.high, map.high_step])
            }
        };
        out.push(tag);
        numbers.into_iter().for_each(|number| out.put_real(number));
    }

    pub fn read(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        Ok(match input.byte()? {
            LINEAR => Self::Linear(Linear { origin: input.real()?, step: input.real()? }),
            LOGARITHMIC => Self::Logarithmic(Logarithmic {
                low: input.real()?,
                low_step: input.real()?,
                log_step: input.real()?,
                high: input.real()?,
                high_step: input.real()?,
            }),
            _ => return Err(Malformed("a column's map is unknown to this release")),
        })
    }

    /// Turns values into codes that are not yet rounded.
    #[inline(always)]
    pub fn forward(&self, numbers: &mut [f64]) {
        match self {
            Self::Linear(map) => {
                let inverse = 1.0 / map.step;
                numbers.iter_mut().for_each(|x| *x = (*x - map.origin) * inverse);
            }
            Self::Logarithmic(map) => map.forward(numbers),
        }
    }

    /// Turns codes into values.
    #[inline(always)]
    pub fn inverse(&self, numbers: &mut [f64]) {
        match self {
            Self::Linear(map) => numbers.iter_mut().for_each(|x| *x = map.origin + *x * map.step),
            Self::Logarithmic(map) => map.inverse(numbers),
        }
    }
}

/// Bins of one width.
#[derive(Clone, Copy)]
pub struct Linear {
    origin: f64,
    step: f64,
}

impl Linear {
    /// Bins no wider than `step`: a whole number to each cell, or else with one centred on zero.
    pub fn new(step: f64, cells: Option<Cells>) -> Self {
        let Some(cells) = cells else { return Self { origin: 0.0, step } };
        let step = cells.size / (cells.size / step).ceil();
        Self { origin: cells.lo + 0.5 * step, step }
    }
}

/// Bins that are linear up to the magnitude `low`, logarithmic from there to `high`, and linear
/// again beyond, alike on both sides of zero.
#[derive(Clone, Copy)]
pub struct Logarithmic {
    low: f64,
    low_step: f64,
    log_step: f64,
    high: f64,
    high_step: f64,
}

impl Logarithmic {
    /// `least` is the smallest magnitude but zero, and `epsilon` the spacing of the reals at 1.
    pub fn new(tolerance: &Tolerance, least: f64, epsilon: f64) -> Self {
        // Rounding to the stored precision takes some of the bound, and so do the logarithms.
        let spare = (epsilon + 1e-12).min(tolerance.relative / 8.0);
        let relative = tolerance.relative - spare;
        let shrink = relative / tolerance.relative;
        // With no floor nothing lies between zero and `least`, so one step spans that gap.
        let knee = tolerance.floor / tolerance.relative;
        let (low, low_step) =
            if knee > least { (knee, 2.0 * tolerance.floor * shrink) } else { (least, least) };
        Self {
            low,
            low_step,
            // Half a step may be ln(1 + r), which is at least 2r / (2 + r).
            log_step: LEAST_SLOPE * 4.0 * relative / (2.0 + relative),
            high: (tolerance.ceiling / tolerance.relative).min(f64::MAX).max(low),
            high_step: 2.0 * tolerance.ceiling * shrink,
        }
    }

    /// The codes of `low` and of `high`.
    fn knees(&self) -> [f64; 2] {
        let low = self.low / self.low_step;
        [low, low + (log2(self.high) - log2(self.low)) / self.log_step]
    }

    #[inline(always)]
    fn forward(&self, numbers: &mut [f64]) {
        let ([low_code, high_code], low_log) = (self.knees(), log2(self.low));
        let per_log = 1.0 / self.log_step;
        for number in numbers {
            let magnitude = number.abs();
            let code = if magnitude <= self.low {
                magnitude / self.low_step
            } else if magnitude <= self.high {
                low_code + (log2(magnitude) - low_log) * per_log
            } else {
                high_code + (magnitude - self.high) / self.high_step
            };
            *number = code.copysign(*number);
        }
    }

    #[inline(always)]
    fn inverse(&self, numbers: &mut [f64]) {
        let ([low_code, high_code], low_log) = (self.knees(), log2(self.low));
        for number in numbers {
            let code = number.abs();
            let magnitude = if code <= low_code {
                code * self.low_step
            } else if code <= high_code {
                exp2(low_log + (code - low_code) * self.log_step)
            } else {
                self.high + (code - high_code) * self.high_step
            };
            *number = magnitude.copysign(*number);
        }
    }
}

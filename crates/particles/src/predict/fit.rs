//! Chooses a group's model from a sample of its particles.
//!
//! A residual costs about the logarithm of its size, so plain least squares would give the few
//! particles in haloes, or across a seam of the lattice, far too much say. Each fit is therefore
//! repeated with the weights 1 / (residual^2 + typical^2), which minimizes the sum of
//! log(residual^2 + typical^2): iteratively reweighted least squares, with Cauchy's loss.

use crate::predict::links::{Links, PATTERNS, patterns};
use crate::predict::model::{
    FACTOR_BITS, FIRST_CORNER, LANES, Model, Partner, Row, TERMS, UNITS, Weights, terms,
};
use crate::sample::sample;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x8};
use std::array::from_fn;

const ROUNDS: usize = 3;
/// The particles that are sorted into patterns.
const SURVEY: usize = 1 << 14;
/// A pattern with fewer particles would not pay for its weights.
const FEWEST: usize = 24;
/// The prior that weights are near 0, in the units of the normal equations.
const RIDGE: f64 = 2.0;
/// The most units in a weight, which its Golomb code can hold.
const LARGEST: f64 = (1u64 << 36) as f64;

type Lanes = [f64; LANES];

pub fn fit(level: Level, links: &Links, heads: &[Row], lanes: usize) -> Model {
    let particles = heads.len() - 1;
    let coarseness = [20_000, 1_000, 100].iter().filter(|&&few| particles < few).count();
    let mut model = Model::new(lanes, coarseness as u32);
    let mut by_pattern = vec![Vec::new(); PATTERNS];
    for particle in sample(particles, SURVEY) {
        by_pattern[links.neighbours(particle + 1).pattern].push(particle + 1);
    }
    let mut samples = Vec::new();
    for pattern in patterns() {
        let found = &by_pattern[pattern];
        let members = found.len() * particles / SURVEY.min(particles);
        if members < FEWEST {
            continue;
        }
        let terms: Vec<_> = terms(pattern).collect();
        let chosen = sample(found.len(), (members / 8).clamp(192, 2048));
        samples.clear();
        samples.extend(chosen.map(|at| Sample::new(links, heads, found[at], &terms)));
        model.weights[pattern] = fit_pattern(level, &samples, &terms, lanes);
    }
    let sampled = sample(particles, (particles / 16).clamp(256, 2048));
    let mut residuals = Vec::<Row>::new();
    dispatch!(level, simd => for particle in sampled {
        let predicted = model.predict(simd, heads, &links.neighbours(particle + 1));
        residuals.push((i32x8::from_slice(simd, &heads[particle + 1]) - predicted).into());
    });
    if particles >= FEWEST {
        model.partners = partners(&residuals, lanes);
    }
    model
}

/// One particle's terms, and then what they should add up to.
struct Sample([Lanes; TERMS + 1]);

impl Sample {
    fn new(links: &Links, heads: &[Row], particle: usize, terms: &[usize]) -> Self {
        let near = links.neighbours(particle);
        let from_base = |other: usize| -> Lanes {
            let (other, base) = (&heads[other], &heads[near.base]);
            from_fn(|lane| other[lane].wrapping_sub(base[lane]).into())
        };
        let mut values = [[0.0; LANES]; TERMS + 1];
        for (value, &term) in values.iter_mut().zip(terms) {
            *value = match term {
                0 => [1.0; LANES],
                1 => from_base(0),
                _ => from_base(near.corners[term - FIRST_CORNER]),
            };
        }
        values[terms.len()] = from_base(particle);
        Self(values)
    }
}

/// The lower triangle of the weighted products of a sample's values.
type Products = [[Lanes; TERMS + 1]; TERMS + 1];

fn fit_pattern(level: Level, samples: &[Sample], terms: &[usize], lanes: usize) -> Weights {
    let mut solution = [[0.0; LANES]; TERMS];
    for _ in 0..ROUNDS {
        let products = dispatch!(level, _ => products(samples, &solution[..terms.len()]));
        for lane in 0..lanes {
            for (weights, weight) in solution.iter_mut().zip(solve(&products, lane, terms)) {
                weights[lane] = weight;
            }
        }
    }
    let mut weights = [[0.0; LANES]; TERMS];
    for (&term, solved) in terms.iter().zip(solution) {
        weights[term] = solved.map(|weight| weight as f32);
    }
    weights
}

#[inline(always)]
fn products(samples: &[Sample], solution: &[Lanes]) -> Products {
    let count = solution.len();
    let mut squares = Vec::with_capacity(samples.len());
    let mut logs = [0; LANES];
    for Sample(values) in samples {
        let mut residual = values[count];
        for (weights, term) in solution.iter().zip(values) {
            residual = from_fn(|lane| residual[lane] - weights[lane] * term[lane]);
        }
        let square: Lanes = from_fn(|lane| residual[lane] * residual[lane] + 0.25);
        logs = from_fn(|lane| logs[lane] + (square[lane].to_bits() >> u32::BITS));
        squares.push(square);
    }
    // The mean of the bits of floats is about the bits of their geometric mean.
    let typical = logs.map(|sum| f64::from_bits((sum / samples.len() as u64) << u32::BITS));
    let mut products = [[[0.0; LANES]; TERMS + 1]; TERMS + 1];
    for (Sample(values), square) in samples.iter().zip(&squares) {
        let say: Lanes = from_fn(|lane| 1.0 / (square[lane] + 4.0 * typical[lane]));
        for (row, sums) in products[..=count].iter_mut().enumerate() {
            let weighted: Lanes = from_fn(|lane| say[lane] * values[row][lane]);
            for (sum, value) in sums[..=row].iter_mut().zip(values) {
                *sum = from_fn(|lane| sum[lane] + weighted[lane] * value[lane]);
            }
        }
    }
    products
}

/// Solves one lane's normal equations by elimination. Each weight is rounded to its unit as soon
/// as it is found, so that those found later make up for the rounding; the constant is last.
fn solve(products: &Products, lane: usize, terms: &[usize]) -> [f64; TERMS] {
    let count = terms.len();
    let mut matrix = products.each_ref().map(|row| row.each_ref().map(|sums| sums[lane]));
    for k in 1..count {
        matrix[k][k] += RIDGE;
    }
    let mut inverses = [0.0; TERMS];
    for k in 0..count {
        // A term that the earlier ones explain to within rounding is left out.
        if matrix[k][k] > 1e-12 * products[k][k][lane] {
            inverses[k] = 1.0 / matrix[k][k];
        }
        for row in k + 1..=count {
            let factor = matrix[row][k] * inverses[k];
            for column in k + 1..=row {
                matrix[row][column] -= factor * matrix[column][k];
            }
        }
    }
    let mut weights = [0.0; TERMS];
    for k in (0..count).rev() {
        let explained: f64 = (k + 1..count).map(|later| matrix[later][k] * weights[later]).sum();
        let unit = f64::from(UNITS[terms[k]]);
        let units = ((matrix[count][k] - explained) * inverses[k] / unit).round();
        weights[k] = if units.abs() < LARGEST { f64::from(units as f32) * unit } else { 0.0 };
    }
    weights
}

/// For each lane, the earlier one whose residuals are most like its own, if that is worth while.
fn partners(residuals: &[Row], lanes: usize) -> [Partner; LANES] {
    let mut partners = [Partner::default(); LANES];
    for (lane, partner) in partners.iter_mut().enumerate().take(lanes).skip(1) {
        // Agreement in sign is a measure of correlation that no outlier sways.
        let agreement = |other: usize| -> i32 {
            residuals.iter().map(|row| row[lane].signum() * row[other].signum()).sum::<i32>().abs()
        };
        let other = (0..lane).max_by_key(|&other| agreement(other)).unwrap_or(0);
        let pairs = || residuals.iter().map(|row| (f64::from(row[other]), f64::from(row[lane])));
        // The sum of the logarithms of the squared residuals, in units of 2^-20.
        let logs = |factor: f64| -> u64 {
            pairs()
                .map(|(x, y)| ((y - factor * x) * (y - factor * x) + 1.0).to_bits() >> u32::BITS)
                .sum()
        };
        let (mut factor, plain) = (0.0, logs(0.0));
        let typical = f64::from_bits((plain / residuals.len() as u64) << u32::BITS);
        for _ in 0..ROUNDS {
            let (mut along, mut squares) = (0.0, f64::MIN_POSITIVE);
            for (x, y) in pairs() {
                let weighted = x / ((y - factor * x) * (y - factor * x) + 4.0 * typical);
                along += weighted * y;
                squares += weighted * x;
            }
            factor = along / squares;
        }
        let gain_needed = (residuals.len() as u64) << 15;
        if logs(factor) + gain_needed < plain {
            *partner =
                Partner { lane: other, factor: (factor * f64::from(1 << FACTOR_BITS)) as i32 };
        }
    }
    partners
}

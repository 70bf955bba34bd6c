//! Chooses a group's model from a sample of its particles.
//!
//! A residual costs about the logarithm of its size, so plain least squares would give the few
//! particles in haloes, or across a seam of the lattice, far too much say. Each fit is therefore
//! repeated with the weights 1 / (residual^2 + typical^2), which minimizes the sum of
//! log(residual^2 + typical^2): iteratively reweighted least squares, with Cauchy's loss.

use crate::lanes::{Isa, LANES, Row, load};
use crate::predict::links::{Neighbours, PATTERNS, patterns};
use crate::predict::model::{FIRST_CORNER, Model, TERMS, UNITS, Weights, terms};
use crate::predict::partners::partners;
use crate::sample::sample;
use fearless_simd::dispatch;
use std::array::from_fn;

const ROUNDS: usize = 3;
/// The particles that are sorted into patterns.
const SURVEY: usize = 1 << 13;
/// A pattern with fewer particles would not pay for its weights.
const FEWEST: usize = 24;
/// The prior that weights are near 0, in the units of the normal equations.
const RIDGE: f64 = 2.0;
/// The most units in a weight, which its Golomb code can hold.
const LARGEST: f64 = (1u64 << 36) as f64;

type Lanes = [f64; LANES];

pub fn fit(isa: Isa, neighbours: &[Neighbours], heads: &[Row], lanes: usize) -> Model {
    let particles = heads.len() - 1;
    let coarseness = [20_000, 1_000, 100].iter().filter(|&&few| particles < few).count();
    let mut model = Model::new(lanes, coarseness as u32);
    let mut by_pattern = vec![Vec::new(); PATTERNS];
    for particle in sample(particles, SURVEY) {
        by_pattern[neighbours[particle + 1].pattern()].push(particle + 1);
    }
    let mut samples = Vec::new();
    for pattern in patterns() {
        let found = &by_pattern[pattern];
        let members = found.len() * particles / SURVEY.min(particles);
        if members < FEWEST {
            continue;
        }
        let terms: Vec<_> = terms(pattern).collect();
        let chosen = sample(found.len(), (members / 32).clamp(160, 1024));
        samples.clear();
        samples.extend(chosen.map(|at| Sample::new(neighbours, heads, found[at], &terms)));
        model.weights[pattern] = fit_pattern(isa, &samples, &terms, lanes);
    }
    let sampled = sample(particles, (particles / 64).clamp(512, 1024));
    let mut residuals = Vec::<Row>::new();
    dispatch!(isa.0, simd => for particle in sampled {
        let predicted = model.predict(simd, heads, &neighbours[particle + 1]);
        residuals.push((load(simd, &heads[particle + 1]) - predicted).into());
    });
    if particles >= FEWEST {
        model.partners = partners(&residuals, lanes);
    }
    model
}

/// One particle's terms, and then what they should add up to.
struct Sample([Lanes; TERMS + 1]);

impl Sample {
    fn new(neighbours: &[Neighbours], heads: &[Row], particle: usize, terms: &[usize]) -> Self {
        let near = &neighbours[particle];
        let from_base = |other: usize| -> Lanes {
            let (other, base) = (&heads[other], &heads[near.corners[0] as usize]);
            from_fn(|lane| other[lane].wrapping_sub(base[lane]).into())
        };
        let mut values = [[0.0; LANES]; TERMS + 1];
        for (value, &term) in values.iter_mut().zip(terms) {
            *value = match term {
                0 => [1.0; LANES],
                1 => from_base(0),
                _ => from_base(near.corners[term - FIRST_CORNER] as usize),
            };
        }
        values[terms.len()] = from_base(particle);
        Self(values)
    }
}

/// The lower triangle of the weighted products of a sample's values.
type Products = [[Lanes; TERMS + 1]; TERMS + 1];

fn fit_pattern(isa: Isa, samples: &[Sample], terms: &[usize], lanes: usize) -> Weights {
    let mut solution = [[0.0; LANES]; TERMS];
    for _ in 0..ROUNDS {
        let products = dispatch!(isa.0, _ => products(samples, &solution[..terms.len()]));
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
    (1..count).for_each(|k| matrix[k][k] += RIDGE);
    let mut inverses = [0.0; TERMS];
    for k in 0..count {
        // A term that the earlier ones explain to within rounding is left out.
        if matrix[k][k] > 1e-12 * products[k][k][lane] {
            inverses[k] = 1.0 / matrix[k][k];
        }
        // The matrix is symmetric, so this column stands for the pivot's row.
        let pivots = matrix.each_ref().map(|row| row[k]);
        for row in k + 1..=count {
            let factor = pivots[row] * inverses[k];
            for (entry, pivot) in matrix[row][k + 1..=row].iter_mut().zip(&pivots[k + 1..]) {
                *entry -= factor * pivot;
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

//! The `zfp` codec, on the shapes and values of the other checks.

use super::refusals::damage_everywhere;
use super::shapes::{large_cases, random_chunks};
use super::values::awkward_cases;
use crate::case::{Case, Setup, boxes, noise, wave};
use crate::compare::both_ways;
use crate::outcome::{Result, ensure};
use amric_backend::Backend;
use amric_core::{Point, Precision};
use amric_gpu::Cuda;
use amric_kernels::{Bound, Layout, Preset};

/// From less than a block's exponent to more planes than one pass forms, whole and not.
const RATES: [f64; 8] = [0.3, 1.0, 2.0, 3.7, 4.0, 8.0, 15.0, 24.0];

fn at_rate(case: Case, rate: f64) -> Case {
    case.coded(Bound::Rate(rate), Preset::Fast)
}

fn case(precision: Precision, shapes: &[[usize; 3]], field: &dyn Fn(Point) -> f64) -> Result<Case> {
    Ok(Case::rounded(precision, Layout::new(boxes(shapes))?, Setup { ghost: 1, bound: 1.0 }, field))
}

/// Every kernel, with partial blocks along every set of axes.
pub fn one_chunk(cuda: &mut Cuda) -> Result {
    let shapes = [[17, 14, 11], [9, 6, 1], [1, 7, 5], [6, 1, 9], [1, 1, 30], [1, 1, 1]];
    let rough = |cell| wave(cell) * (8.0 * noise(1, cell)).exp();
    let (mut cases, before) = (Vec::new(), cuda.statistics().cpu_chunks);
    for precision in [Precision::F32, Precision::F64] {
        cases.push(at_rate(case(precision, &shapes, &rough)?, 5.3));
    }
    // The last bits of an integer are reached only where a block is nearly flat.
    cases.push(at_rate(case(Precision::F64, &shapes[..1], &|cell| 0.1 * cell[0] as f64)?, 20.0));
    both_ways(cuda, &cases)?;
    ensure(cuda.statistics().cpu_chunks == before, || "the CPU coded some chunks".into())?;
    let holed = |cell| if noise(2, cell) < 0.02 { f64::NAN } else { wave(cell) };
    both_ways(cuda, &[at_rate(case(Precision::F32, &shapes, &holed)?, 4.0)]).map(drop)
}

pub fn shapes_and_values(cuda: &mut Cuda) -> Result {
    random_chunks(cuda, 32, &|case, seed| at_rate(case, RATES[seed as usize % RATES.len()]))?;
    let rates = RATES.into_iter().cycle();
    let mut cases: Vec<_> =
        awkward_cases()?.into_iter().zip(rates).map(|(case, rate)| at_rate(case, rate)).collect();
    // Blocks on both sides of being tiny.
    for (precision, exponent) in [(Precision::F32, -98), (Precision::F64, -962)] {
        for factor in [0.5, 1.0, 2.0] {
            let field = |cell| factor * 2f64.powi(exponent) * (1.0 + 0.9 * noise(3, cell));
            cases.push(at_rate(case(precision, &[[8, 8, 8]], &field)?, 8.0));
        }
    }
    both_ways(cuda, &cases).map(drop)
}

pub fn damage(cuda: &mut Cuda) -> Result {
    let field = |cell| if noise(5, cell) < 0.02 { f64::INFINITY } else { wave(cell) };
    for precision in [Precision::F32, Precision::F64] {
        let case = at_rate(case(precision, &[[7, 5, 4], [6, 5, 1], [9, 1, 1]], &field)?, 3.0);
        damage_everywhere(cuda, &case, 20)?;
    }
    Ok(())
}

pub fn large(cuda: &mut Cuda) -> Result {
    let cases = large_cases().into_iter().zip(RATES.into_iter().cycle());
    both_ways(cuda, &cases.map(|(case, rate)| at_rate(case, rate)).collect::<Vec<_>>()).map(drop)
}

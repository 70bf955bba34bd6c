//! The `mgard` codec, on the shapes and values of the other checks.

use super::refusals::damage_everywhere;
use super::shapes::{large_cases, random_chunks};
use super::values::awkward_cases;
use crate::case::{Case, Setup, boxes, noise, wave};
use crate::compare::both_ways;
use crate::outcome::{Result, ensure};
use amric_backend::Backend;
use amric_core::{IndexBox, Point, Precision};
use amric_gpu::Cuda;
use amric_kernels::rms::{Limit, Steps};
use amric_kernels::{Bound, Layout, Preset};

/// The case's bound as a pointwise one, as a limit that the chunk meets alone, or with given steps.
fn with_goal(case: Case, goal: u64) -> Case {
    let Bound::Abs(rms) = case.settings.bound else { return case };
    let bound = match goal % 3 {
        0 => Bound::Abs(rms),
        1 => Bound::Rms(Limit { rms, steps: None }),
        _ => Bound::Rms(Limit { rms, steps: Some(Steps { uncovered: 7.0, covered: 3.0 }) }),
    };
    case.coded(bound, Preset::Mgard)
}

/// A case whose first box is partly covered.
fn case(precision: Precision, shapes: &[[usize; 3]], field: &dyn Fn(Point) -> f64) -> Result<Case> {
    let boxes = boxes(shapes);
    let mut covered = vec![Vec::new(); boxes.len()];
    covered[0].push(IndexBox::with_shape(boxes[0].lo, shapes[0].map(|side| side.div_ceil(3))));
    let layout = Layout::with_covered(boxes, covered)?;
    Ok(Case::rounded(precision, layout, Setup { ghost: 1, bound: 2e-3 }, field))
}

/// Smooth, but for spikes, which leave tiles of every class and codes that escape.
fn spiky(cell: Point) -> f64 {
    wave(cell) + if noise(1, cell) < 0.002 { noise(2, cell) } else { 0.0 }
}

/// Both goals in one batch, none of it on the CPU; and then exact values.
pub fn one_chunk(cuda: &mut Cuda) -> Result {
    let shapes = [[17, 14, 11], [9, 6, 3]];
    let cases = [
        with_goal(case(Precision::F64, &shapes, &spiky)?, 0),
        with_goal(case(Precision::F32, &shapes, &spiky)?, 1),
    ];
    let before = cuda.statistics().cpu_chunks;
    both_ways(cuda, &cases)?;
    ensure(cuda.statistics().cpu_chunks == before, || "the CPU coded some chunks".into())?;
    let holed = |cell| if noise(3, cell) < 0.02 { f64::NAN } else { wave(cell) };
    both_ways(cuda, &[with_goal(case(Precision::F32, &shapes[..1], &holed)?, 0)]).map(drop)
}

pub fn shapes_and_values(cuda: &mut Cuda) -> Result {
    // Each has more than one pencil along an axis, and the last has more than one piece.
    let long = [[4500, 1, 1], [1, 530, 20], [9, 3, 270], [70_000, 1, 1]];
    let rough = |cell| spiky(cell) + 0.05 * noise(4, cell);
    let long = long
        .into_iter()
        .zip(0..)
        .map(|(shape, goal)| Ok(with_goal(case(Precision::F64, &[shape], &rough)?, goal)));
    let before = cuda.statistics().cpu_chunks;
    both_ways(cuda, &long.collect::<Result<Vec<_>>>()?)?;
    ensure(cuda.statistics().cpu_chunks == before, || "the CPU coded some chunks".into())?;
    random_chunks(cuda, 12, &with_goal)?;
    let cases = awkward_cases()?.into_iter().zip(0..).map(|(case, goal)| with_goal(case, goal));
    both_ways(cuda, &cases.collect::<Vec<_>>()).map(drop)
}

pub fn damage(cuda: &mut Cuda) -> Result {
    let field = |cell| if noise(5, cell) < 0.02 { f64::INFINITY } else { spiky(cell) };
    let case = with_goal(case(Precision::F32, &[[9, 7, 5]], &field)?, 0);
    damage_everywhere(cuda, &case, 10)
}

pub fn large(cuda: &mut Cuda) -> Result {
    let cases = large_cases().into_iter().zip(0..).map(|(case, goal)| with_goal(case, goal));
    both_ways(cuda, &cases.collect::<Vec<_>>()).map(drop)
}

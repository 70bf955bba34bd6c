//! Chunks of every shape.

use crate::case::{Case, Setup, boxes, noise, wave};
use crate::compare::{both_ways, upload};
use crate::outcome::{Result, ensure};
use amric_backend::{Backend, DeviceView, Values};
use amric_core::{IndexBox, Point, Precision, Range};
use amric_gpu::Cuda;
use amric_kernels::Layout;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use std::cell::RefCell;

/// Fields that between them call for every set of axes, wide residuals, exact runs and the bias.
fn field(kind: u64, seed: u64, cell: Point) -> f64 {
    let random = noise(seed, cell);
    match kind {
        0 => wave(cell),
        1 => 1e3 + wave(cell) + 0.01 * random,
        2 => random.powi(60),
        3 => -random.powi(40) * wave(cell).abs(),
        4 if wave(cell) > 0.4 => f64::NAN,
        4 if random > 0.97 => 1e30 * random,
        4 if random > 0.9 => 50.0 * random,
        4 => wave(cell),
        5 if random > 0.999 => random,
        5 => 0.0,
        // The sum of noise that is constant along each chosen axis in turn.
        _ => {
            let along =
                |axis: usize| noise(seed, std::array::from_fn(|a| cell[a] * i64::from(a != axis)));
            0.05 * (0..3).filter(|axis| seed >> axis & 1 == 1).map(along).sum::<f64>()
        }
    }
}

const KINDS: u64 = 8;

/// A layout in which some boxes are covered wholly, and some in part.
fn layout(shapes: &[[usize; 3]], covered: bool) -> Layout {
    let boxes = boxes(shapes);
    let part = |(i, region): (usize, &IndexBox)| match i % 3 {
        0 if covered => {
            vec![IndexBox::with_shape(region.lo, region.shape().map(|n| n.div_ceil(2)))]
        }
        1 if covered => vec![*region],
        _ => Vec::new(),
    };
    let parts = boxes.iter().enumerate().map(part).collect();
    Layout::with_covered(boxes, parts).expect("the parts lie in their boxes")
}

/// A chunk that needs every kernel of `fast`: it has covered cells, a bias, wide residuals, exact
/// values, and a box of more than one band.
pub fn demanding_case() -> Case {
    let layout = layout(&[[33, 40, 15], [7, 5, 3], [16, 16, 16]], true);
    let values = |cell| field(4, 1, cell).abs();
    Case::rounded(Precision::F64, layout, Setup { ghost: 1, bound: 1e-3 }, &values)
}

pub fn one_chunk(cuda: &mut Cuda) -> Result {
    both_ways(cuda, &[demanding_case()])?;
    // Noise far from zero is best left undifferenced, but only around the right origin.
    let (layout, offset) = (layout(&[[20, 10, 5]], false), |cell| 1e3 + 0.02 * noise(1, cell));
    let case = Case::rounded(Precision::F64, layout, Setup { ghost: 0, bound: 1e-3 }, &offset);
    both_ways(cuda, &[case]).map(drop)
}

pub fn random(cuda: &mut Cuda) -> Result {
    random_chunks(cuda, 64, &|case, _| case)
}

/// Compares so many seeded batches of random chunks, each after `change`, which gets a seed too.
pub fn random_chunks(cuda: &mut Cuda, batches: u32, change: &dyn Fn(Case, u64) -> Case) -> Result {
    let side = || prop_oneof![1..=8usize, 1..=40usize];
    let shapes =
        prop_oneof![
            prop::collection::vec([side(), side(), side()], 0..5),
            prop::collection::vec([1..=3usize, 1..=3usize, 1..=3usize], 0..200),
            prop::collection::vec([1..=70usize, 1..=70usize, 1..=1usize], 1..9),
            (0..3usize, 500..5000usize)
                .prop_map(|(axis, n)| vec![[0, 1, 2].map(|a| if a == axis { n } else { 1 })]),
        ];
    let precision = prop_oneof![Just(Precision::F32), Just(Precision::F64)];
    let chunk = (shapes, any::<bool>(), precision, 0..2i64, 1..6i32, 0..KINDS, any::<u64>());
    let config = Config {
        cases: batches,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let cuda = RefCell::new(cuda);
    let result = runner.run(&prop::collection::vec(chunk, 1..5), |chunks| {
        let cases =
            chunks.into_iter().map(|(shapes, covered, precision, ghost, digits, kind, seed)| {
                let values = |cell| field(kind, seed, cell);
                let setup = Setup { ghost, bound: 0.1f64.powi(digits) };
                change(Case::rounded(precision, layout(&shapes, covered), setup, &values), seed)
            });
        let result = both_ways(&mut cuda.borrow_mut(), &cases.collect::<Vec<_>>());
        result.map(drop).map_err(|error| TestCaseError::fail(error.to_string()))
    });
    Ok(result.map_err(|error| error.to_string())?)
}

/// So many small chunks that their tables, not their values, fill the buffers.
pub fn many_chunks(cuda: &mut Cuda) -> Result {
    let case = |seed| {
        let values = |cell| field(4, seed, cell);
        Case::rounded(
            Precision::F32,
            layout(&[[5, 7, 3]], true),
            Setup { ghost: 0, bound: 1e-2 },
            &values,
        )
    };
    both_ways(cuda, &(0..100).map(case).collect::<Vec<_>>()).map(drop)
}

/// The range of a box that is scanned in several portions. Its planes overlap, to save memory.
pub fn huge_box(cuda: &mut Cuda) -> Result {
    let (plane, planes) = (256 * 256, 70);
    let mut words = vec![1f64.to_bits(); plane + planes - 1];
    (words[0], words[plane + planes - 2]) = ((-2f64).to_bits(), 5f64.to_bits());
    let (_memory, addresses) = upload(cuda, [&words].into_iter())?;
    let region = IndexBox::with_shape([-9; 3], [256, 256, planes]);
    // SAFETY: the memory outlives the view, and nothing writes it.
    let view = unsafe { DeviceView::new(region, addresses[0], [256, 1]) };
    let ranges = cuda.ranges(&[&Values::Device(Precision::F64, vec![view])])?;
    ensure(ranges == [Range { min: -2.0, max: 5.0 }], || format!("{ranges:?}"))
}

/// Chunks of full size and beyond, enough to fill a GPU and its buffers several times.
pub fn large_cases() -> Vec<Case> {
    let shapes = [
        vec![[32; 3]; 32],
        vec![[16, 16, 1]; 4096],
        vec![[1 << 20, 1, 1]],
        vec![[1021, 1031, 1]],
        vec![[200, 170, 130]],
    ];
    let mut cases = Vec::new();
    for kind in 0..KINDS {
        for (i, shapes) in shapes.iter().enumerate() {
            let precision = [Precision::F64, Precision::F32][(i + kind as usize) % 2];
            let values = |cell| field(kind, kind + i as u64, cell);
            cases.push(Case::rounded(
                precision,
                layout(shapes, i < 2),
                Setup { ghost: i as i64 / 4, bound: 1e-3 },
                &values,
            ));
        }
    }
    cases
}

pub fn large(cuda: &mut Cuda) -> Result {
    both_ways(cuda, &large_cases()).map(drop)
}

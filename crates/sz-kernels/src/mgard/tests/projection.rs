use crate::dice::Dice;
use crate::mgard::lifting::{Direction, Elimination, Pair, lift};
use crate::simd::{Isa, LANES, dispatch};

const PAIRS: usize = 12;

fn lifted(direction: Direction, mut line: [Pair; PAIRS]) -> [Pair; PAIRS] {
    let mut eliminations = [Elimination::default(); PAIRS];
    dispatch!(Isa::default(), simd => lift(simd, direction, &mut line, &mut eliminations));
    line
}

/// Lines with ever more holes, from lane to lane.
fn random_lines() -> [Pair; PAIRS] {
    let (mut dice, mut lines) = (Dice(6), [Pair::default(); PAIRS]);
    for row in lines.iter_mut().flat_map(|pair| [&mut pair.even, &mut pair.odd]) {
        for (lane, cell) in row.0.iter_mut().enumerate() {
            *cell = if dice.below(40) < lane { f32::NAN } else { dice.below(200) as f32 };
        }
    }
    lines
}

/// That is what makes the coarse cells the nearest in the sum of squares.
#[test]
fn what_the_coarse_cells_miss_is_orthogonal_to_each_ones_interpolant() {
    let lines = random_lines();
    let coarse = lifted(Direction::Decompose, lines);
    for lane in 0..LANES {
        let coarse: Vec<f32> = coarse.iter().map(|pair| pair.even.0[lane]).collect();
        let mut products: Vec<f32> =
            (0..PAIRS).map(|i| lines[i].even.0[lane] - coarse[i]).collect();
        for i in (0..PAIRS).filter(|&i| !lines[i].odd.0[lane].is_nan()) {
            let beside: Vec<usize> =
                (i..PAIRS.min(i + 2)).filter(|&j| !coarse[j].is_nan()).collect();
            let weight = 1.0 / beside.len() as f32;
            let missed =
                lines[i].odd.0[lane] - beside.iter().map(|&j| coarse[j] * weight).sum::<f32>();
            beside.iter().for_each(|&j| products[j] += missed * weight);
        }
        for (product, pair) in products.iter().zip(&lines) {
            assert!(product.abs() < 1e-3 || pair.even.0[lane].is_nan(), "{products:?}");
        }
    }
}

#[test]
fn recomposing_gives_the_lines_back_with_their_holes() {
    let lines = random_lines();
    let again = lifted(Direction::Recompose, lifted(Direction::Decompose, lines));
    let cells = |pair: Pair| pair.even.0.into_iter().chain(pair.odd.0);
    for (a, b) in lines.into_iter().flat_map(cells).zip(again.into_iter().flat_map(cells)) {
        assert!((a - b).abs() < 1e-3 || a.is_nan() && b.is_nan(), "{a} {b}");
    }
}

//! Chooses each lane's partner from a sample of residuals.

use crate::lanes::{LANES, Row};
use crate::log::{exp2, log2};
use crate::predict::model::{FACTOR_UNIT, Partner};

const ROUNDS: usize = 2;
/// The least share by which the signs of two lanes must agree, or disagree, to be tried.
const LEAST_AGREEMENT: f64 = 0.1;
/// The bits that a partner must save.
const LEAST_GAIN: f64 = 0.02;

/// Gives lanes earlier ones whose residuals are like their own, the most alike first. A partner
/// must have none itself.
pub fn partners(residuals: &[Row], lanes: usize) -> [Partner; LANES] {
    // Agreement in sign is a measure of correlation that no outlier sways.
    let agreement = |lane: usize, other: usize| {
        let sum: i32 = residuals.iter().map(|row| row[lane].signum() * row[other].signum()).sum();
        f64::from(sum) / residuals.len() as f64
    };
    let mut couples = Vec::new();
    for lane in 1..lanes {
        couples.extend((0..lane).map(|other| (agreement(lane, other), lane, other)));
    }
    couples.retain(|couple| couple.0.abs() >= LEAST_AGREEMENT);
    couples.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let (mut partners, mut serves) = ([Partner::default(); LANES], [false; LANES]);
    for (agreement, lane, other) in couples {
        if serves[lane] || partners[lane].factor != 0 || partners[other].factor != 0 {
            continue;
        }
        let pairs: Vec<_> =
            residuals.iter().map(|row| [row[other], row[lane]].map(f64::from)).collect();
        if let Some(factor) = slope(&pairs, agreement) {
            partners[lane] =
                Partner { lane: other, factor: (factor / f64::from(FACTOR_UNIT)) as i32 };
            serves[other] = true;
        }
    }
    partners
}

/// The factor by which x best foretells y, under Cauchy's loss. It starts from the share by which
/// their signs agree, since from 0 a few large x with small y would hold it there.
fn slope(pairs: &[[f64; 2]], agreement: f64) -> Option<f64> {
    // About the bits of a mix of x and y.
    let bits = |of_x: f64, of_y: f64| {
        let square = |&[x, y]: &[f64; 2]| (of_x * x + of_y * y) * (of_x * x + of_y * y) + 1.0;
        pairs.iter().map(square).map(log2).sum::<f64>() / (2 * pairs.len()) as f64
    };
    let (x_bits, y_bits) = (bits(1.0, 0.0), bits(0.0, 1.0));
    let (mut factor, typical) = (1.5 * agreement * exp2(y_bits - x_bits), exp2(2.0 * y_bits));
    for _ in 0..ROUNDS {
        let (mut along, mut squares) = (0.0, f64::MIN_POSITIVE);
        for &[x, y] in pairs {
            let weighted = x / ((y - factor * x) * (y - factor * x) + 4.0 * typical);
            along += weighted * y;
            squares += weighted * x;
        }
        factor = along / squares;
    }
    (bits(-factor, 1.0) + LEAST_GAIN < y_bits).then_some(factor)
}

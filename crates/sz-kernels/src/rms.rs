//! A limit on the root of the mean squared error, and the search for the steps that just meet it.
//!
//! The limit holds twice: for the uncovered cells, and for those that a finer level covers. These
//! are where a field is rough, so they get a finer quantization step of their own.
//!
//! A chunk can meet the limit alone. A field is smaller still if all its chunks use the same
//! [`Steps`], since an error then costs as many bits in one chunk as in another. For that the caller
//! encodes them all, adds up their [`SquaredErrors`], and has a [`Search`] judge the sum.

use std::ops::{Add, AddAssign};

/// The square of the limit, in the units that squared errors are counted in.
pub const SQUARE_OF_LIMIT: u64 = 1 << 14;

/// What a chunk's errors must keep to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    /// The largest root of the mean squared error of the finite values.
    pub rms: f64,
    /// The steps to use, whatever error they give. With none, the chunk meets the limit alone.
    pub steps: Option<Steps>,
}

/// Quantization steps, as multiples of the limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Steps {
    /// The step among cells that no finer level covers.
    pub uncovered: f32,
    /// The step among covered cells.
    pub covered: f32,
}

impl Steps {
    const FINEST: f32 = 1.0 / 16.0;
    const COARSEST: f32 = 64.0;

    /// One step for all cells.
    pub const fn uniform(step: f32) -> Self {
        Self { uncovered: step, covered: step }
    }

    /// Whether a chunk can store these steps.
    pub fn are_valid(self) -> bool {
        [self.uncovered, self.covered].iter().all(|s| (Self::FINEST..=Self::COARSEST).contains(s))
    }
}

/// The squared errors of some cells. They are integers, so the order of adding them is free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SquareSum {
    /// The sum of the squares, each rounded up, of which [`SQUARE_OF_LIMIT`] is just allowed.
    pub sum: u128,
    /// The number of finite values.
    pub cells: u64,
}

impl SquareSum {
    /// The most that `cells` errors add up to if none is above the limit.
    pub fn at_limit(cells: u64) -> Self {
        Self { sum: u128::from(cells) * u128::from(SQUARE_OF_LIMIT), cells }
    }

    /// Whether the mean is within the square of the limit.
    pub fn meets_limit(self) -> bool {
        self.sum <= Self::at_limit(self.cells).sum
    }

    /// The mean over the square of the limit; 0 for no cells.
    fn mean(self) -> f64 {
        self.sum as f64 / Self::at_limit(self.cells.max(1)).sum as f64
    }
}

impl Add for SquareSum {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, cells: self.cells + other.cells }
    }
}

/// The squared errors of a chunk, or of several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SquaredErrors {
    /// Those of the cells that no finer level covers.
    pub uncovered: SquareSum,
    /// Those of the others.
    pub covered: SquareSum,
}

impl AddAssign for SquaredErrors {
    fn add_assign(&mut self, other: Self) {
        self.uncovered = self.uncovered + other.uncovered;
        self.covered = self.covered + other.covered;
    }
}

/// What a [`Search`] makes of a round's errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// They meet the limit, with little to spare. The search's steps stay those of this round.
    Met,
    /// Another round is needed, with the search's new steps.
    Again,
    /// No steps were found that meet the limit.
    Failed,
}

/// Finds steps whose errors lie just within the limit, usually in four to eight rounds. All its
/// arithmetic is exactly rounded, so every machine takes the same path.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    steps: Steps,
    round: u32,
}

impl Default for Search {
    /// Starts a little above the step for noise, whose errors are even over it: the root of 12.
    fn default() -> Self {
        Self { steps: Steps::uniform(4.0), round: 0 }
    }
}

impl Search {
    /// The share of the allowed mean square that may go unused. It is worth 0.5% of the bytes or less.
    const SPARE: f64 = 0.01;
    /// After this many rounds the share that may go unused doubles with each, so the search ends.
    const PATIENCE: u32 = 5;
    /// A search ends after this many rounds.
    pub const MAX_ROUNDS: u32 = 16;

    /// The steps for the next round, or those that met the limit.
    pub fn steps(&self) -> Steps {
        self.steps
    }

    /// Takes the errors that [`Self::steps`] gave.
    pub fn judge(&mut self, errors: SquaredErrors) -> Verdict {
        let SquaredErrors { uncovered, covered } = errors;
        self.round += 1;
        let doublings = self.round.saturating_sub(Self::PATIENCE).min(7);
        let spare = Self::SPARE * f64::from(1u32 << doublings);
        let is_settled = |errors: SquareSum, can_grow: bool| {
            errors.meets_limit() && (errors.mean() >= 1.0 - spare || !can_grow || errors.cells == 0)
        };
        let steps = self.steps;
        if is_settled(uncovered, steps.uncovered < Steps::COARSEST)
            && is_settled(covered, steps.covered < steps.uncovered || uncovered.cells == 0)
        {
            return Verdict::Met;
        }
        if self.round >= Self::MAX_ROUNDS {
            return Verdict::Failed;
        }
        let aim = 1.0 - spare / 2.0;
        let wanted = [(steps.uncovered, uncovered), (steps.covered, covered)]
            .map(|(step, errors)| (errors.cells > 0).then(|| step_for(aim, step, errors.mean())));
        let coarse = wanted[0].or(wanted[1]).unwrap_or(steps.uncovered);
        self.steps = Steps { uncovered: coarse, covered: wanted[1].unwrap_or(coarse).min(coarse) };
        Verdict::Again
    }
}

/// The step that should give the mean square `aim`, if `step` gave `mean`.
///
/// Where all coefficients are large, the mean square is `step² / 12`. The further it is below that,
/// the more coefficients are zero whatever the step, and the slower it grows: in the end about like
/// the step itself. So the step moves by between the root of the miss and the whole of it.
fn step_for(aim: f64, step: f32, mean: f64) -> f32 {
    let step = f64::from(step);
    let miss = (aim / mean).clamp(1.0 / 16.0, 16.0);
    let busy = (12.0 * mean / (step * step)).min(1.0);
    let factor = miss.sqrt() + (miss - miss.sqrt()) * 0.65 * (1.0 - busy);
    ((step * factor) as f32).clamp(Steps::FINEST, Steps::COARSEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict and the rounds, where a step gives the mean square `law(step)`.
    fn run(uncovered: impl Fn(f64) -> f64, covered: impl Fn(f64) -> f64) -> (Verdict, Search) {
        let sum = |mean: f64| SquareSum {
            sum: (mean * 1000.0 * SQUARE_OF_LIMIT as f64).ceil() as u128,
            cells: 1000,
        };
        let mut search = Search::default();
        loop {
            let steps = search.steps();
            let uncovered = sum(uncovered(steps.uncovered.into()));
            let covered = sum(covered(steps.covered.into()));
            match search.judge(SquaredErrors { uncovered, covered }) {
                Verdict::Again => assert!(search.steps().are_valid()),
                verdict => return (verdict, search),
            }
        }
    }

    #[test]
    fn each_class_gets_the_step_that_just_meets_the_limit() {
        let (verdict, search) = run(|step| (step / 20.0).powf(1.2), |step| step * step / 12.0);
        assert_eq!(verdict, Verdict::Met);
        assert!((19.8..=20.0).contains(&search.steps().uncovered), "{search:?}");
        assert!((3.44..=3.465).contains(&search.steps().covered), "{search:?}");
        assert!(search.round <= 5, "{search:?}");
    }

    #[test]
    fn errors_that_ignore_the_step_end_the_search() {
        let (verdict, search) = run(|_| 0.0, |_| 0.0);
        assert_eq!((verdict, search.steps()), (Verdict::Met, Steps::uniform(Steps::COARSEST)));
        assert_eq!(run(|_| 0.5, |_| 1.001).0, Verdict::Failed);
    }

    #[test]
    fn errors_that_jump_past_the_limit_end_below_it() {
        let (verdict, search) = run(|step| if step < 5.0 { 0.6 } else { 1.1 }, |_| 0.0);
        assert_eq!(verdict, Verdict::Met);
        assert!(search.steps().uncovered < 5.0);
    }
}

//! The rounds in which a chunk's steps are tried against a limit on the mean squared error.

use super::body::Head;
use super::coverage::{covered_cells, shares};
use super::measure::Measurement;
use super::shape::CellSet;
use crate::contract::Encoded;
use crate::layout::Layout;
use crate::rms::{Limit, Search, Verdict};

/// What a round of quantizing leads to.
#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    /// Its codes are the chunk's.
    Done(Encoded),
    /// Another round is needed, with the steps that the head has now.
    Again,
    /// The codec does not serve the chunk.
    Declined,
}

/// Sets a head's steps for each round, and judges the errors that they give.
pub struct Trial {
    /// The covered cells of each block of level 0.
    pub covered: Vec<CellSet>,
    /// There is none if the caller has given the steps.
    search: Option<Search>,
}

impl Trial {
    /// Sets the first steps, unless the limit's own are not valid.
    pub fn start(head: &mut Head, limit: Limit, coverage: Option<&Layout>) -> Option<Self> {
        let covered = covered_cells(&head.grid, coverage);
        head.shares = shares(&head.grid, &covered);
        let search = Search::default();
        let steps = limit.steps.unwrap_or(search.steps());
        head.set_steps(steps);
        let search = limit.steps.is_none().then_some(search);
        steps.are_valid().then_some(Self { covered, search })
    }

    /// Takes what was `found` of the values as a decoder will restore them.
    pub fn judge(&mut self, head: &mut Head, found: &Measurement) -> Outcome {
        let Some(errors) = found.squared_errors(&head.grid, &self.covered, head.tolerance.bound)
        else {
            return Outcome::Declined;
        };
        let done = Outcome::Done(Encoded::measured(head.tolerance.range, found.largest, errors));
        let Some(search) = &mut self.search else { return done };
        match search.judge(errors) {
            Verdict::Met => done,
            Verdict::Again => {
                head.set_steps(search.steps());
                Outcome::Again
            }
            Verdict::Failed => Outcome::Declined,
        }
    }
}

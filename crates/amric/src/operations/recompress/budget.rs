//! How much of a new bound the error that values have already leaves.

use crate::bound::Bound;
use crate::error::{Error, Result};
use crate::pipeline::{Record, Tally};

/// What is left is taken this much smaller, which covers the rounding of the checks and of this sum.
const MARGIN: f64 = 1.0 - 1.0 / (1 << 20) as f64;

/// What becomes of one field, or one column of particles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// The bound that was asked for.
    asked: Bound,
    /// What the new archive keeps to, against the original.
    total: Bound,
    /// What it keeps to against the old archive; `Lossless` if the values stay as they are.
    pub spent: Bound,
}

impl Budget {
    /// The values stay as they are, with the bound that they have.
    pub fn unchanged(old: &Record) -> Self {
        Self { asked: old.bound, total: old.resolved, spent: Bound::Lossless }
    }

    /// The budget of what is called `name`, when `asked` resolves to `total` for the original.
    pub fn new(name: &str, old: &Record, asked: Bound, total: Bound) -> Result<Self> {
        let same = Self { asked, ..Self::unchanged(old) };
        if old.exact || old.resolved == Bound::Lossless {
            return Ok(Self { asked, total, spent: total });
        } else if asked == old.bound {
            return Ok(same);
        }
        let (used, allowed, left) = match (old.resolved, total) {
            (Bound::Abs(used), Bound::Abs(all)) => (used, all, Bound::Abs((all - used) * MARGIN)),
            // The factors by which the two steps may change a value multiply.
            (Bound::PwRel(used), Bound::PwRel(all)) => {
                (used, all, Bound::PwRel((all - used) / (1.0 + used) * MARGIN))
            }
            (_, Bound::Lossless) => (1.0, 0.0, total),
            _ => {
                return Err(Error::usage(format!(
                    "{name} is stored within {:.3}, from which no bound of the kind {asked} follows; \
                     give one of the same kind",
                    old.resolved
                )));
            }
        };
        if allowed < used {
            return Err(Error::usage(format!(
                "{name} is stored within {}, and {asked} is tighter; only the original can give that",
                old.bound
            )));
        }
        // Steps that are finer than the old ones would only take more room.
        Ok(if allowed <= 2.0 * used { same } else { Self { asked, total, spent: left } })
    }

    pub fn changes(&self) -> bool {
        self.spent != Bound::Lossless
    }

    /// The new record, if the values were coded again and came to `tally`, or else were copied.
    pub fn record(&self, old: &Record, tally: Option<&Tally>) -> Record {
        Record {
            bound: self.asked,
            resolved: self.total,
            range: old.range,
            stored_bytes: tally.map_or(old.stored_bytes, |tally| tally.stored_bytes),
            exact: old.exact && tally.is_none_or(|tally| tally.exact),
            // What was measured of the old values says nothing of new ones.
            largest_error: old.largest_error.filter(|_| !self.changes()),
            needs: if self.changes() { Vec::new() } else { old.needs.clone() },
        }
    }

    /// The record by which a verification against the old archive goes.
    pub fn against_old(&self, new: &Record) -> Record {
        Record { bound: self.spent, resolved: self.spent, ..new.clone() }
    }
}

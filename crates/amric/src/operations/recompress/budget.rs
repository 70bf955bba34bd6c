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
        let refuse = |why: &str| {
            Err(Error::usage(format!("{name} is stored with {}, and {asked} {why}", old.bound)))
        };
        if asked == old.bound {
            return Ok(same);
        } else if !total.is_pointwise() {
            return refuse("takes the original");
        } else if old.exact || old.resolved == Bound::Lossless {
            return Ok(Self { asked, total, spent: total });
        }
        match used_share(old.resolved, total) {
            None => refuse("does not follow from that; give a bound of the same kind"),
            // Steps that are finer than the old ones would only take more room.
            Some(0.5..=1.0) => Ok(same),
            Some(used @ ..0.5) => Ok(Self { asked, total, spent: remainder(total, used) }),
            Some(_) => refuse("is tighter; only the original can give that"),
        }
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

/// The greatest share of what `total` allows a value that an error within `old` takes, if the one
/// kind of bound limits the other.
fn used_share(old: Bound, total: Bound) -> Option<f64> {
    use Bound::{Abs, AbsAndPwRel, Lossless, PwRel, PwRelWithFloor};
    let (distance, fraction) = match old {
        Abs(abs) => (Some(abs), None),
        PwRel(pwrel) => (None, Some(pwrel)),
        AbsAndPwRel { abs, pwrel } => (Some(abs), Some(pwrel)),
        _ => (None, None),
    };
    match (old, total) {
        (_, Lossless) => Some(f64::INFINITY),
        (_, Abs(abs)) => Some(distance? / abs),
        (_, PwRel(pwrel)) => Some(fraction? / pwrel),
        (_, AbsAndPwRel { abs, pwrel }) => Some((distance? / abs).max(fraction? / pwrel)),
        // With a fraction of 1 or more, two steps could change a sign that one may not.
        (_, PwRelWithFloor { pwrel: 1.0.., .. }) => None,
        (PwRelWithFloor { pwrel: was, floor: under }, PwRelWithFloor { pwrel, floor }) => {
            Some((was / pwrel).max(under / floor))
        }
        (_, PwRelWithFloor { pwrel, floor }) => {
            let shares = [distance.map(|abs| abs / floor), fraction.map(|was| was / pwrel)];
            shares.into_iter().flatten().reduce(f64::min)
        }
        _ => None,
    }
}

/// The bound of a second step that keeps to `total`, of which the first has `used` a share. Its
/// fraction is one of a value that the first may have made 1 + used * pwrel times as large.
fn remainder(total: Bound, used: f64) -> Bound {
    let left = (1.0 - used) * MARGIN;
    let fraction = |pwrel: f64| left * pwrel / (1.0 + used * pwrel);
    match total {
        Bound::Abs(abs) => Bound::Abs(left * abs),
        Bound::PwRel(pwrel) => Bound::PwRel(fraction(pwrel)),
        Bound::AbsAndPwRel { abs, pwrel } => {
            Bound::AbsAndPwRel { abs: left * abs, pwrel: fraction(pwrel) }
        }
        Bound::PwRelWithFloor { pwrel, floor } => {
            Bound::PwRelWithFloor { pwrel: fraction(pwrel), floor: left * floor }
        }
        _ => Bound::Lossless,
    }
}

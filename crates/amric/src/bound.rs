//! Error bounds as users state them.

use crate::{Error, Preset, Result};
use amric_core::Range;
use std::fmt;
use std::str::FromStr;

/// A relative bound is resolved this much short of its share of the range, so that a range which
/// is known only from rounded text is still on the safe side.
const MARGIN: f64 = 1.0 - 1.0 / (1 << 20) as f64;

/// How far a restored value may lie from the original. As text: `rel:1e-3`, `abs:0.5`,
/// `pwrel:0.01` or `lossless`. A size of 0 is lossless.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bound {
    /// This fraction of the field's finite range over all levels.
    Rel(f64),
    /// This distance.
    Abs(f64),
    /// This fraction of each value. Zeros and signs are exact.
    PwRel(f64),
    /// Every bit is kept.
    Lossless,
}

impl Bound {
    /// The `cd_values` that give the HDF5 filter this bound, which cannot be [`Rel`](Self::Rel).
    pub fn filter_values(self, preset: Preset) -> Result<Vec<u32>> {
        if let Self::Rel(_) = self {
            return Err(Error::usage("the filter sees one chunk at a time, so it knows no range"));
        }
        let parameters = h5z_amric::Parameters::new(self.checked()?.resolve(Range::EMPTY));
        parameters.with_preset(preset).user_values().map_err(|why| Error::usage(why.to_string()))
    }

    /// The stored number of the bound's kind, and its size.
    pub(crate) fn parts(self) -> (u8, f64) {
        match self {
            Self::Lossless => (0, 0.0),
            Self::Abs(size) => (1, size),
            Self::PwRel(size) => (2, size),
            Self::Rel(size) => (3, size),
        }
    }

    pub(crate) fn from_parts(kind: u8, size: f64) -> Option<Self> {
        let all = [Self::Lossless, Self::Abs(size), Self::PwRel(size), Self::Rel(size)];
        all.get(usize::from(kind))?.checked().ok()
    }

    pub(crate) fn checked(self) -> Result<Self> {
        match self.parts().1 {
            0.0..=f64::MAX => Ok(self),
            size => {
                Err(Error::usage(format!("a bound must be finite and not negative, not {size}")))
            }
        }
    }

    /// What the codec keeps to, for a field with this range.
    pub(crate) fn resolve(self, range: Range) -> amric_kernels::Bound {
        match self {
            Self::Rel(share) => {
                Self::Abs((share * MARGIN * range.span()).min(f64::MAX)).resolve(range)
            }
            Self::Abs(size) if size > 0.0 => amric_kernels::Bound::Abs(size),
            Self::PwRel(share) if share > 0.0 => amric_kernels::Bound::PwRel(share),
            _ => amric_kernels::Bound::Lossless,
        }
    }

    /// The bound that a resolved one amounts to.
    pub(crate) fn from_resolved(bound: amric_kernels::Bound) -> Self {
        match bound {
            amric_kernels::Bound::Abs(size) => Self::Abs(size),
            amric_kernels::Bound::PwRel(share) => Self::PwRel(share),
            amric_kernels::Bound::Lossless => Self::Lossless,
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Rel(_) => "rel",
            Self::Abs(_) => "abs",
            Self::PwRel(_) => "pwrel",
            Self::Lossless => return f.write_str("lossless"),
        };
        match f.precision() {
            Some(decimals) => write!(f, "{kind}:{:.decimals$e}", self.parts().1),
            None => write!(f, "{kind}:{:e}", self.parts().1),
        }
    }
}

impl FromStr for Bound {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let size = |word: &str| {
            word.trim().parse().map_err(|_| Error::usage(format!("{word:?} is not a number")))
        };
        match text.split_once(':') {
            Some(("rel", word)) => Self::Rel(size(word)?).checked(),
            Some(("abs", word)) => Self::Abs(size(word)?).checked(),
            Some(("pwrel", word)) => Self::PwRel(size(word)?).checked(),
            None if text == "lossless" => Ok(Self::Lossless),
            _ => Err(Error::usage(format!("{text:?} is not rel:X, abs:X, pwrel:X or lossless"))),
        }
    }
}

impl serde::Serialize for Bound {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

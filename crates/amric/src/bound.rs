//! Error bounds as users state them.

use crate::error::{Error, Result};
use amric_core::Range;
use amric_kernels::Preset;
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

    /// The number in the bound, which is 0 if it is lossless.
    pub(crate) fn size(self) -> f64 {
        match self {
            Self::Lossless => 0.0,
            Self::Abs(size) | Self::PwRel(size) | Self::Rel(size) => size,
        }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        match self.size() {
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
            Self::Abs(_) | Self::PwRel(_) | Self::Lossless => amric_kernels::Bound::Lossless,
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
            Some(decimals) => write!(f, "{kind}:{:.decimals$e}", self.size()),
            None => write!(f, "{kind}:{:e}", self.size()),
        }
    }
}

/// The terms of a bound, such as `rel:1e-3`, as they come one by one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Terms(Option<Bound>);

impl Terms {
    /// Adds a term, or gives the one of its `kind` another size. Returns the bound so far.
    pub fn add(&mut self, kind: &str, size: &str) -> Result<Bound> {
        let number = size.trim().parse();
        let size = number.map_err(|_| Error::usage(format!("{size:?} is not a number")))?;
        let term = match kind {
            "rel" => Bound::Rel(size),
            "abs" => Bound::Abs(size),
            "pwrel" => Bound::PwRel(size),
            _ => return Err(unknown(&format!("{kind}:{size}"))),
        };
        Ok(*self.0.insert(term.checked()?))
    }
}

fn unknown(text: &str) -> Error {
    Error::usage(format!("{text:?} is not rel:X, abs:X, pwrel:X or lossless"))
}

impl FromStr for Bound {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':') {
            Some((kind, size)) => Terms::default().add(kind, size),
            None if text == "lossless" => Ok(Self::Lossless),
            None => Err(unknown(text)),
        }
    }
}

impl serde::Serialize for Bound {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

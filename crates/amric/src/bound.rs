//! Error bounds as users state them, and what they come to for some values.

use crate::error::{Error, Result};
use amric_core::Range;
use amric_kernels::Preset;
use std::fmt;
use std::str::FromStr;

/// A relative bound is resolved this much short of its share of the range, so that a range which
/// is known only from rounded text is still on the safe side.
const MARGIN: f64 = 1.0 - 1.0 / (1 << 20) as f64;

/// How far a restored value may lie from the original. As text: `rel:1e-3`, `abs:0.5`,
/// `pwrel:0.01`, `cells:0.01` or `lossless`. A size of 0 is lossless.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bound {
    /// This fraction of the field's finite range over all levels, ghost cells apart.
    Rel(f64),
    /// This distance.
    Abs(f64),
    /// This fraction of each value. Zeros and signs are exact.
    PwRel(f64),
    /// Every bit is kept.
    Lossless,
    /// This fraction of a cell of the finest level. It is for the positions of particles.
    Cells(f64),
}

impl Bound {
    /// The `cd_values` that give the HDF5 filter this bound, which cannot be relative to a range.
    pub fn filter_values(self, preset: Preset) -> Result<Vec<u32>> {
        if self.needs_range() {
            return Err(Error::usage("the filter sees one chunk at a time, so it knows no range"));
        }
        let bound = self.checked_for_values()?.resolve(Range::EMPTY).for_chunks();
        let parameters = h5z_amric::Parameters::new(bound).with_preset(preset);
        parameters.user_values().map_err(|why| Error::usage(why.to_string()))
    }

    /// Its terms, as in its text.
    fn terms(self) -> Vec<(&'static str, f64)> {
        match self {
            Self::Rel(share) => vec![("rel", share)],
            Self::Abs(distance) => vec![("abs", distance)],
            Self::PwRel(share) => vec![("pwrel", share)],
            Self::Lossless => Vec::new(),
            Self::Cells(share) => vec![("cells", share)],
        }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        self.terms().into_iter().try_for_each(|(_, size)| checked_size(size).map(drop))?;
        Ok(self)
    }

    /// Checks the bound of anything but a position.
    pub(crate) fn checked_for_values(self) -> Result<Self> {
        match self {
            Self::Cells(_) => Err(Error::usage(format!("{self} is only for particles' positions"))),
            _ => self.checked(),
        }
    }

    /// Whether it asks for every bit, whatever the values are.
    pub(crate) fn is_lossless(self) -> bool {
        self.resolve(Range { min: 0.0, max: f64::MAX }) == Self::Lossless
    }

    /// The share of the values' range that it allows, if it depends on that.
    pub(crate) fn range_share(self) -> Option<f64> {
        match self {
            Self::Rel(share) => Some(share),
            Self::Abs(_) | Self::PwRel(_) | Self::Lossless | Self::Cells(_) => None,
        }
    }

    pub(crate) fn needs_range(self) -> bool {
        self.range_share().is_some()
    }

    /// The bound that stays within `share` of `length`.
    pub(crate) fn share_of(share: f64, length: f64) -> Self {
        Self::Abs((share * MARGIN * length).min(f64::MAX)).resolve(Range::EMPTY)
    }

    /// Whether it holds for values in the `true_range` when it is resolved against the range `used`.
    pub(crate) fn fits(self, used: Range, true_range: Range) -> bool {
        let fits = |share| share * MARGIN * used.span() <= share * true_range.span();
        self.range_share().is_none_or(fits)
    }

    /// What it comes to for values with this range. The result needs no range, and has no size of 0.
    pub(crate) fn resolve(self, range: Range) -> Self {
        match self {
            Self::Rel(share) => Self::share_of(share, range.span()),
            Self::Abs(0.0) | Self::PwRel(0.0) | Self::Cells(0.0) => Self::Lossless,
            Self::Abs(_) | Self::PwRel(_) | Self::Cells(_) | Self::Lossless => self,
        }
    }

    /// A [resolved](Self::resolve) bound, for the codecs of meshes.
    pub(crate) fn for_chunks(self) -> amric_kernels::Bound {
        match self {
            Self::Abs(distance) => amric_kernels::Bound::Abs(distance),
            Self::PwRel(share) => amric_kernels::Bound::PwRel(share),
            Self::Lossless => amric_kernels::Bound::Lossless,
            Self::Rel(_) | Self::Cells(_) => unreachable!("{self} is not resolved"),
        }
    }

    /// A [resolved](Self::resolve) bound, for the codec of particles.
    pub(crate) fn for_particles(self) -> amric_particles::Bound {
        match self {
            Self::Abs(distance) => amric_particles::Bound::Abs(distance),
            Self::PwRel(share) => amric_particles::Bound::PwRel(share),
            Self::Lossless => amric_particles::Bound::Exact,
            Self::Rel(_) | Self::Cells(_) => unreachable!("{self} is not resolved"),
        }
    }

    /// Whether a [resolved](Self::resolve) bound lets `original` come back as `restored`. It shares
    /// no code with the codecs' own checks.
    #[inline]
    pub(crate) fn allows(self, original: f64, restored: f64) -> bool {
        let distance = (restored - original).abs();
        let within = |share: f64| {
            let kept_sign = restored != 0.0 && (original < 0.0) == (restored < 0.0);
            kept_sign && distance <= share * original.abs()
        };
        original.to_bits() == restored.to_bits()
            || original.is_finite()
                && match self {
                    Self::Abs(limit) => distance <= limit,
                    Self::PwRel(share) => within(share),
                    Self::Lossless | Self::Rel(_) | Self::Cells(_) => false,
                }
    }
}

fn checked_size(size: f64) -> Result<f64> {
    match size {
        0.0..=f64::MAX => Ok(size),
        _ => Err(Error::usage(format!("a bound must be finite and not negative, not {size}"))),
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |(kind, size): (&str, f64)| match f.precision() {
            Some(decimals) => format!("{kind}:{size:.decimals$e}"),
            None => format!("{kind}:{size:e}"),
        };
        let terms: Vec<_> = self.terms().into_iter().map(term).collect();
        f.write_str(&if terms.is_empty() { "lossless".into() } else { terms.join(",") })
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
            "cells" => Bound::Cells(size),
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

//! The kinds of bound, and what each may be given to.

use crate::error::{Error, Result};
use std::fmt;

/// How far a restored value may lie from the original. As text: `rel:1e-3`, `abs:0.5`,
/// `pwrel:0.01`, `rel:1e-3,pwrel:0.1`, `pwrel:0.01,floor:1e-9`, `lossless` and so on. A distance or
/// a fraction of 0 is lossless.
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
    /// Both a [`Rel`](Self::Rel) and a [`PwRel`](Self::PwRel).
    RelAndPwRel {
        /// The fraction of the range.
        rel: f64,
        /// The fraction of each value.
        pwrel: f64,
    },
    /// Both an [`Abs`](Self::Abs) and a [`PwRel`](Self::PwRel).
    AbsAndPwRel {
        /// The distance.
        abs: f64,
        /// The fraction of each value.
        pwrel: f64,
    },
    /// A fraction of each value, or a distance if that is more. Zeros and signs below it may change.
    PwRelWithFloor {
        /// The fraction of each value.
        pwrel: f64,
        /// The distance.
        floor: f64,
    },
    /// No bound on any one value, but the field's peak signal-to-noise ratio is at least this many
    /// dB. Its covered cells, on their own, keep to the same [`Rms`](Self::Rms).
    Psnr(f64),
    /// Likewise, with this as the largest root of the mean squared error.
    Rms(f64),
    /// No bound at all: each value takes this many bits.
    Rate(f64),
    /// This fraction of a cell of the finest level. It is for the positions of particles.
    Cells(f64),
    /// The field is left out of the archive. It is for [named fields](crate::CompressOptions::fields).
    Omit,
}

/// What a bound is given to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// All fields of a mesh, or the filter's dataset.
    Mesh,
    /// Fields by their name or a pattern.
    NamedField,
    Position,
    /// Any other real of particles.
    Component,
}

/// The most bits that a value can be given.
const MAX_RATE: f64 = 64.0;

impl Bound {
    /// Its terms, as in its text.
    fn terms(self) -> Vec<(&'static str, f64)> {
        match self {
            Self::Rel(share) => vec![("rel", share)],
            Self::Abs(distance) => vec![("abs", distance)],
            Self::PwRel(share) => vec![("pwrel", share)],
            Self::RelAndPwRel { rel, pwrel } => vec![("rel", rel), ("pwrel", pwrel)],
            Self::AbsAndPwRel { abs, pwrel } => vec![("abs", abs), ("pwrel", pwrel)],
            Self::PwRelWithFloor { pwrel, floor } => vec![("pwrel", pwrel), ("floor", floor)],
            Self::Psnr(decibels) => vec![("psnr", decibels)],
            Self::Rms(limit) => vec![("rms", limit)],
            Self::Rate(bits) => vec![("rate", bits)],
            Self::Cells(share) => vec![("cells", share)],
            Self::Lossless | Self::Omit => Vec::new(),
        }
    }

    /// Checks its sizes.
    pub(super) fn checked(self) -> Result<Self> {
        self.terms().into_iter().try_for_each(|(_, size)| check_size(size))?;
        match self {
            Self::Rate(bits) if bits == 0.0 || bits > MAX_RATE => Err(Error::usage(format!(
                "a rate must be more than 0 and at most {MAX_RATE} bits, not {bits}"
            ))),
            _ => Ok(self),
        }
    }

    /// Checks its sizes, and that it suits its `target`.
    pub(crate) fn checked_for(self, target: Target) -> Result<Self> {
        let of_mesh = matches!(target, Target::Mesh | Target::NamedField);
        let only_for = match self {
            Self::Cells(_) if target != Target::Position => "particles' positions",
            Self::Omit if target != Target::NamedField => "fields that are given by name",
            Self::Psnr(_) | Self::Rms(_) | Self::Rate(_) if !of_mesh => "fields",
            _ => return self.checked(),
        };
        Err(Error::usage(format!("{self} is only for {only_for}")))
    }

    /// Whether it limits the error of each value.
    pub(crate) fn is_pointwise(self) -> bool {
        !matches!(self, Self::Psnr(_) | Self::Rms(_) | Self::Rate(_) | Self::Omit)
    }
}

pub(super) fn check_size(size: f64) -> Result<()> {
    match size {
        0.0..=f64::MAX => Ok(()),
        _ => Err(Error::usage(format!("a bound must be finite and not negative, not {size}"))),
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |(kind, size): (&str, f64)| match f.precision() {
            _ if ["psnr", "rate"].contains(&kind) => format!("{kind}:{size}"),
            Some(decimals) => format!("{kind}:{size:.decimals$e}"),
            None => format!("{kind}:{size:e}"),
        };
        let text = match self {
            Self::Lossless => "lossless".into(),
            Self::Omit => "omit".into(),
            _ => self.terms().into_iter().map(term).collect::<Vec<_>>().join(","),
        };
        f.write_str(&text)
    }
}

impl serde::Serialize for Bound {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

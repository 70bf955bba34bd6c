//! A need, and its text.

use crate::error::{Error, Result};
use std::str::FromStr;

/// A property of a whole field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Integral,
    Spectrum,
    Histogram,
    Gradient,
}

impl Measure {
    const ALL: [Self; 4] = [Self::Integral, Self::Spectrum, Self::Histogram, Self::Gradient];

    pub fn name(self) -> &'static str {
        match self {
            Self::Integral => "integral",
            Self::Spectrum => "spectrum",
            Self::Histogram => "histogram",
            Self::Gradient => "gradient",
        }
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|measure| measure.name() == word.trim()).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::usage(format!("there is no measure {word:?}; the measures are {names}"))
        })
    }
}

/// A measure may change by at most this share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Need {
    pub measure: Measure,
    pub limit: f64,
}

impl FromStr for Need {
    type Err = Error;

    /// From `MEASURE=X`.
    fn from_str(text: &str) -> Result<Self> {
        let advice = || Error::usage(format!("write {text:?} as MEASURE=X, with X more than 0"));
        let (measure, limit) = text.split_once('=').ok_or_else(advice)?;
        let limit = limit.trim().parse().ok().filter(|&x: &f64| x > 0.0 && x.is_finite());
        Ok(Self { measure: measure.parse()?, limit: limit.ok_or_else(advice)? })
    }
}

//! The third part of the `cd_values`: which value marks a dataset's missing cells. Only writing
//! depends on it.

use crate::error::Error;
use crate::words::{DATASET_WORDS, USER_WORDS, join, split};
use amric_core::Real;

const NONE: u32 = 0;
const VALUE: u32 = 1;
const UNTOLD: u32 = 2;

/// What is known of a dataset's fill value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fill {
    /// It needs no care: it is 0, as by default, or NaN or infinite, which every codec keeps.
    None,
    /// It is this number.
    Value(f64),
    /// The writer fills cells by itself and has not told HDF5 with what, as `nccopy` does.
    Untold,
}

impl Fill {
    pub fn of(value: f64) -> Self {
        if value.is_finite() && value != 0.0 { Self::Value(value) } else { Self::None }
    }

    /// Reads `cd_values` of any length.
    pub fn from_values(values: &[u32]) -> Result<Self, Error> {
        match values.get(USER_WORDS + DATASET_WORDS..).unwrap_or_default() {
            [] | [NONE, ..] => Ok(Self::None),
            [VALUE, low, high, ..] => Ok(Self::of(join(*low, *high))),
            [VALUE, ..] => Err(Error::Parameters("the two words of the fill value are missing")),
            [UNTOLD, ..] => Ok(Self::Untold),
            [kind, ..] => Err(Error::Unknown("kind of fill value", *kind)),
        }
    }

    pub fn words(self) -> Vec<u32> {
        match self {
            Self::None => Vec::new(),
            Self::Value(value) => [VALUE].into_iter().chain(split(value)).collect(),
            Self::Untold => vec![UNTOLD],
        }
    }

    /// The numbers that may mark missing cells among `values`. All are finite, and none is 0.
    ///
    /// A fill value is chosen to lie outside the data (-9999, 1e20), so an untold one is the least
    /// or the greatest value of any chunk that has it. Zeros do not count: HDF5 pads with them.
    pub fn candidates<T: Real>(self, values: &[T]) -> Vec<T> {
        let counts = |value: &f64| value.is_finite() && *value != 0.0;
        let mut numbers = match self {
            Self::None => Vec::new(),
            Self::Value(value) => vec![T::from_f64(value).to_f64()],
            Self::Untold => {
                let all = values.iter().map(|value| value.to_f64()).filter(counts);
                all.clone().reduce(f64::min).into_iter().chain(all.reduce(f64::max)).collect()
            }
        };
        numbers.dedup();
        numbers.into_iter().filter(counts).map(T::from_f64).collect()
    }
}

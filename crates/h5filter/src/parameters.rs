//! The first part of the `cd_values`: what the user chooses. Only writing depends on it.

use crate::dataset::Dataset;
use crate::error::Error;
use crate::words::{USER_WORDS, VERSION, check_version, join, split};
use amric_core::Precision;
use amric_kernels::{Bound, Mixed, Preset, Settings};

const LOSSLESS: u32 = 0;
const ABS: u32 = 1;
const PWREL: u32 = 2;
const PWREL_AND_ABS: u32 = 3;
const PWREL_WITH_FLOOR: u32 = 4;
/// A preset's number is its place here.
const PRESETS: [Preset; 5] =
    [Preset::Fast, Preset::Balanced, Preset::SzLr, Preset::SzInterp, Preset::Mgard];

const NO_DISTANCE: Error = Error::Parameters("an absolute bound must be finite and not negative");

/// How the filter writes a dataset.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameters {
    /// The error bound.
    pub bound: Bound,
    /// The codec. Only [`Preset::Fast`] adds no error when a chunk is written again.
    pub preset: Preset,
    /// How many values at the start of each chunk are real, or 0 for all of them. The rest is
    /// padding, which is not stored and reads as 0.
    pub real_values: u32,
}

impl Parameters {
    /// Whole chunks within `bound`, with the `fast` preset.
    pub fn new(bound: Bound) -> Self {
        Self { bound, preset: Preset::Fast, real_values: 0 }
    }

    /// The same parameters with another preset.
    pub fn with_preset(self, preset: Preset) -> Self {
        Self { preset, ..self }
    }

    /// The `cd_values` that a user gives to `H5Pset_filter`, h5py or `h5repack`.
    pub fn user_values(&self) -> Result<Vec<u32>, Error> {
        let (mode, bound, distance) = match checked(self.bound)? {
            Bound::Lossless => (LOSSLESS, 0.0, None),
            Bound::Abs(bound) => (ABS, bound, None),
            Bound::PwRel(bound) => (PWREL, bound, None),
            Bound::Mixed(Mixed { relative, floor: 0.0, ceiling }) if ceiling.is_finite() => {
                (PWREL_AND_ABS, relative, Some(ceiling))
            }
            Bound::Mixed(Mixed { relative, floor, ceiling: f64::INFINITY }) => {
                (PWREL_WITH_FLOOR, relative, Some(floor))
            }
            _ => return Err(Error::Parameters("the filter does not offer this kind of bound")),
        };
        let preset = PRESETS.iter().position(|preset| *preset == self.preset);
        let preset = preset.ok_or(Error::Parameters("the filter does not offer this preset"))?;
        let [low, high] = split(bound);
        let words = [VERSION, mode, low, high, preset as u32, self.real_values];
        Ok(words.into_iter().chain(distance.into_iter().flat_map(split)).collect())
    }

    /// The `cd_values` that the plugin stores with a dataset in this machine's byte order, whose
    /// chunks have this shape, slowest axis first. [`PREPARED_CLASS`](crate::PREPARED_CLASS) needs
    /// them.
    pub fn dataset_values(&self, precision: Precision, chunk: &[u64]) -> Result<Vec<u32>, Error> {
        self.complete(&Dataset::new(precision, cfg!(target_endian = "big"), chunk)?)
    }

    /// Reads either kind of `cd_values`.
    pub fn from_values(values: &[u32]) -> Result<Self, Error> {
        check_version(values)?;
        let words: [u32; USER_WORDS] = std::array::from_fn(|i| values.get(i).map_or(0, |w| *w));
        let [_, mode, low, high, preset, real_values, second @ ..] = words;
        let (size, distance) = (join(low, high), join(second[0], second[1]));
        let (bound, needed_words) = match mode {
            LOSSLESS => (Bound::Lossless, 2),
            ABS => (Bound::Abs(size), 4),
            PWREL => (Bound::PwRel(size), 4),
            PWREL_AND_ABS if distance.is_infinite() => return Err(NO_DISTANCE),
            PWREL_AND_ABS => {
                (Bound::Mixed(Mixed { ceiling: distance, ..Mixed::relative(size) }), 8)
            }
            PWREL_WITH_FLOOR => {
                (Bound::Mixed(Mixed { floor: distance, ..Mixed::relative(size) }), 8)
            }
            _ => return Err(Error::Unknown("mode", mode)),
        };
        if values.len() < needed_words {
            return Err(Error::Parameters("the two words of the bound are missing"));
        }
        if let Some(word) = second.into_iter().find(|word| *word != 0 && needed_words < 8) {
            return Err(Error::Unknown("a reserved word set to", word));
        }
        let preset = *PRESETS.get(preset as usize).ok_or(Error::Unknown("preset", preset))?;
        Ok(Self { bound: checked(bound)?, preset, real_values })
    }

    pub(crate) fn complete(&self, dataset: &Dataset) -> Result<Vec<u32>, Error> {
        if self.real_values as usize > dataset.values() {
            return Err(Error::Parameters("the count of real values exceeds the chunk"));
        }
        let mut values = self.user_values()?;
        values.resize(USER_WORDS, 0);
        values.extend(dataset.words());
        Ok(values)
    }

    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::new(self.bound, self.preset);
        settings.rewritable = self.preset == Preset::Fast;
        settings
    }
}

fn checked(bound: Bound) -> Result<Bound, Error> {
    match bound {
        Bound::Abs(x) if !(0.0..f64::INFINITY).contains(&x) => Err(NO_DISTANCE),
        Bound::PwRel(x) if !(0.0..1.0).contains(&x) => {
            Err(Error::Parameters("a pointwise-relative bound must be at least 0 and below 1"))
        }
        Bound::Mixed(Mixed { relative, floor, ceiling }) => {
            checked(Bound::PwRel(relative))?;
            checked(Bound::Abs(floor))?;
            if ceiling >= 0.0 { Ok(bound) } else { Err(NO_DISTANCE) }
        }
        _ => Ok(bound),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_are_frozen() {
        let mut parameters = Parameters::new(Bound::Abs(1e-3)).with_preset(Preset::Balanced);
        parameters.real_values = 7;
        let values = parameters.dataset_values(Precision::F64, &[2, 3, 1, 4, 5]).unwrap();
        assert_eq!(values, [1, 1, 3539053052, 1062232653, 1, 7, 0, 0, 8, 0, 5, 4, 6]);
    }

    #[test]
    fn every_choice_comes_back_exactly() {
        for bound in [Bound::Lossless, Bound::Abs(5e-324), Bound::Abs(0.1), Bound::PwRel(0.3)] {
            for preset in PRESETS {
                let parameters = Parameters::new(bound).with_preset(preset);
                let values = parameters.user_values().unwrap();
                assert_eq!(Parameters::from_values(&values).unwrap(), parameters);
            }
        }
        assert_eq!(Parameters::from_values(&[1, 0]).unwrap(), Parameters::new(Bound::Lossless));
    }

    #[test]
    fn wrong_words_are_refused() {
        let cases: [(&[u32], &str); 12] = [
            (&[], "at least the version"),
            (&[2, 0], "version 2"),
            (&[1, 99, 0, 0], "mode 99"),
            (&[1, 3, 0, 0], "bound are missing"),
            (&[1, 3, 0, 0, 0, 0, 0, 0x7ff8_0000], "finite"),
            (&[1, 4, 0, 0, 0, 0, 0, 0xbff0_0000], "not negative"),
            (&[1, 1, 0], "bound are missing"),
            (&[1, 1, 0, 0xbff0_0000], "not negative"),
            (&[1, 1, 0, 0x7ff8_0000], "finite"),
            (&[1, 2, 0, 0x3ff0_0000], "below 1"),
            (&[1, 0, 0, 0, 99], "preset 99"),
            (&[1, 0, 0, 0, 0, 0, 0, 9], "reserved"),
        ];
        for (values, message) in cases {
            let error = Parameters::from_values(values).unwrap_err().to_string();
            assert!(error.contains(message), "{values:?}: {error}");
        }
    }
}

//! The first part of the `cd_values`: what the user chooses. Only writing depends on it.

use crate::dataset::Dataset;
use crate::error::Error;
use crate::words::{USER_WORDS, VERSION, check_version, join, split};
use amric_core::Precision;
use amric_kernels::{Bound, Preset, Settings};

const LOSSLESS: u32 = 0;
const ABS: u32 = 1;
const PWREL: u32 = 2;
/// A preset's number is its place here.
const PRESETS: [Preset; 4] = [Preset::Fast, Preset::Balanced, Preset::SzLr, Preset::SzInterp];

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
        let (mode, bound) = match checked(self.bound)? {
            Bound::Lossless => (LOSSLESS, 0.0),
            Bound::Abs(bound) => (ABS, bound),
            Bound::PwRel(bound) => (PWREL, bound),
            Bound::Mixed(_) | Bound::Rms(_) | Bound::Rate(_) => {
                return Err(Error::Parameters("the filter does not offer this kind of bound"));
            }
        };
        let preset = PRESETS.iter().position(|preset| *preset == self.preset);
        let preset = preset.ok_or(Error::Parameters("the filter does not offer this preset"))?;
        let [low, high] = split(bound);
        Ok(vec![VERSION, mode, low, high, preset as u32, self.real_values])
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
        let [_, mode, low, high, preset, real_values, reserved @ ..] = words;
        let bound = join(low, high);
        let bound = match mode {
            LOSSLESS => Bound::Lossless,
            ABS | PWREL if values.len() < 4 => {
                return Err(Error::Parameters("the two words of the bound are missing"));
            }
            ABS => Bound::Abs(bound),
            PWREL => Bound::PwRel(bound),
            _ => return Err(Error::Unknown("mode", mode)),
        };
        if let Some(word) = reserved.into_iter().find(|word| *word != 0) {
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
        Bound::Abs(x) if !(0.0..f64::INFINITY).contains(&x) => {
            Err(Error::Parameters("an absolute bound must be finite and not negative"))
        }
        Bound::PwRel(x) if !(0.0..1.0).contains(&x) => {
            Err(Error::Parameters("a pointwise-relative bound must be at least 0 and below 1"))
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
        let cases: [(&[u32], &str); 9] = [
            (&[], "at least the version"),
            (&[2, 0], "version 2"),
            (&[1, 3, 0, 0], "mode 3"),
            (&[1, 1, 0], "bound are missing"),
            (&[1, 1, 0, 0xbff0_0000], "not negative"),
            (&[1, 1, 0, 0x7ff8_0000], "finite"),
            (&[1, 2, 0, 0x3ff0_0000], "below 1"),
            (&[1, 0, 0, 0, 4], "preset 4"),
            (&[1, 0, 0, 0, 0, 0, 0, 9], "reserved"),
        ];
        for (values, message) in cases {
            let error = Parameters::from_values(values).unwrap_err().to_string();
            assert!(error.contains(message), "{values:?}: {error}");
        }
    }
}

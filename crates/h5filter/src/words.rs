//! What HDF5 stores with a dataset: the filter's id, and the words of its `cd_values`. These have
//! three parts: the user's choices, the dataset's type and shape, and its fill value.

use crate::error::Error;

/// The filter's id, from HDF5's private range.
pub const FILTER_ID: i32 = 45023;

/// The version of the whole `cd_values`, in their first word.
pub(crate) const VERSION: u32 = 1;
/// The words that belong to the user. Those that a mode does not use are 0.
pub(crate) const USER_WORDS: usize = 8;
/// The words after those, which describe the dataset.
pub(crate) const DATASET_WORDS: usize = 5;

pub(crate) fn check_version(values: &[u32]) -> Result<(), Error> {
    match values {
        [] | [_] => Err(Error::Parameters("give at least the version, 1, and the mode")),
        [VERSION, ..] => Ok(()),
        [version, ..] => Err(Error::Unknown("version", *version)),
    }
}

/// The low and the high word of a number.
pub(crate) fn split(number: f64) -> [u32; 2] {
    let bits = number.to_bits();
    [bits as u32, (bits >> 32) as u32]
}

pub(crate) fn join(low: u32, high: u32) -> f64 {
    f64::from_bits(u64::from(high) << 32 | u64::from(low))
}

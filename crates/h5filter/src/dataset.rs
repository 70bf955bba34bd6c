//! The second part of the `cd_values`: what the filter notes about the dataset, since HDF5 hands
//! it nothing but bytes later on.

use crate::error::Error;
use crate::words::{DATASET_WORDS, USER_WORDS, check_version};
use amric_core::{IndexBox, Precision};
use amric_kernels::MAX_CHUNK_VALUES;

/// The type of a dataset's values and the shape of its chunks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dataset {
    pub precision: Precision,
    big_endian: bool,
    /// Along x, which is fastest, y and z.
    shape: [usize; 3],
}

impl Dataset {
    /// `chunk` is slowest axis first, as in HDF5. The codecs know three axes, so axes of length 1
    /// are left out, and all but the two fastest are stacked along z.
    pub fn new(precision: Precision, big_endian: bool, chunk: &[u64]) -> Result<Self, Error> {
        let values = chunk.iter().copied().fold(1, u64::saturating_mul);
        if !(1..=MAX_CHUNK_VALUES as u64).contains(&values) {
            return Err(Error::Dataset("a chunk must hold 1 to 2^28 values"));
        }
        let mut shape = [1; 3];
        for (axis, length) in chunk.iter().rev().filter(|length| **length > 1).enumerate() {
            shape[axis.min(2)] *= *length as usize;
        }
        Ok(Self { precision, big_endian, shape })
    }

    /// Reads complete `cd_values`. Later releases may append words, which are ignored.
    pub fn from_values(values: &[u32]) -> Result<Self, Error> {
        check_version(values)?;
        let words = values.get(USER_WORDS..).and_then(<[u32]>::first_chunk::<DATASET_WORDS>);
        let [bytes, order, x, y, z] =
            *words.ok_or(Error::Parameters("the words that describe the dataset are missing"))?;
        let precision = match bytes {
            4 => Precision::F32,
            8 => Precision::F64,
            _ => return Err(Error::Unknown("value size", bytes)),
        };
        if order > 1 {
            return Err(Error::Unknown("byte order", order));
        }
        Self::new(precision, order == 1, &[z, y, x].map(u64::from))
    }

    pub fn words(&self) -> [u32; DATASET_WORDS] {
        let [x, y, z] = self.shape.map(|length| length as u32);
        [self.precision.bytes() as u32, self.big_endian.into(), x, y, z]
    }

    /// The values in a chunk.
    pub fn values(&self) -> usize {
        self.shape.iter().product()
    }

    /// The bytes in a chunk.
    pub fn bytes(&self) -> usize {
        self.values() * self.precision.bytes()
    }

    /// Turns values from the dataset's byte order to this machine's, or back.
    pub fn reorder(&self, values: &mut [u8]) {
        if self.big_endian != cfg!(target_endian = "big") {
            values.chunks_exact_mut(self.precision.bytes()).for_each(<[u8]>::reverse);
        }
    }

    /// The boxes of a chunk's first `count` values: whole planes, whole rows, and part of a row.
    pub fn leading_boxes(&self, count: usize) -> Vec<IndexBox> {
        let [nx, ny, _] = self.shape;
        let (planes, rows, cells) = (count / (nx * ny), count / nx % ny, count % nx);
        let (z, y) = (planes as i64, rows as i64);
        [([0, 0, 0], [nx, ny, planes]), ([0, 0, z], [nx, rows, 1]), ([0, y, z], [cells, 1, 1])]
            .into_iter()
            .filter(|(_, shape)| !shape.contains(&0))
            .map(|(lo, shape)| IndexBox::with_shape(lo, shape))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leading_boxes_list_the_first_cells_in_order() {
        let dataset = Dataset::new(Precision::F32, false, &[2, 3, 4]).unwrap();
        let whole = IndexBox::with_shape([0; 3], [4, 3, 2]);
        for count in 1..=24 {
            let mut cells = Vec::new();
            for part in dataset.leading_boxes(count) {
                let starts = part.rows().map(|first| whole.offset(first));
                cells.extend(starts.flat_map(|start| start..start + part.shape()[0]));
            }
            assert_eq!(cells, Vec::from_iter(0..count));
        }
    }

    #[test]
    fn empty_and_huge_chunks_are_refused() {
        for chunk in [&[4, 0][..], &[1 << 14, 1 << 15], &[u64::MAX; 3]] {
            assert!(Dataset::new(Precision::F64, false, chunk).is_err(), "{chunk:?}");
        }
    }
}

//! Both directions of the filter, in safe code: between HDF5's buffers and amric's chunks.

use crate::cache::{Cache, Values};
use crate::dataset::Dataset;
use crate::envelope::{self, Opened};
use crate::error::Error;
use crate::fill::Fill;
use crate::parameters::Parameters;
use amric_core::{Real, View, with_real};
use amric_kernels::{Bound, Decoder, Encoder, Header, Layout, Settings};

/// What the filter keeps from call to call.
#[derive(Default)]
pub(crate) struct Filter {
    encoder: Encoder,
    decoder: Decoder,
    cache: Cache,
}

impl Filter {
    /// Encodes the real values of a full buffer.
    pub fn encode(
        &mut self,
        parameters: &Parameters,
        dataset: &Dataset,
        fill: Fill,
        buffer: &[u8],
    ) -> Result<Vec<u8>, Error> {
        if buffer.len() != dataset.bytes() {
            return Err(Error::Parameters("they describe a chunk of another size"));
        }
        let width = dataset.precision.bytes();
        let real = match parameters.real_values as usize {
            0 => buffer,
            count => &buffer[..buffer.len().min(count * width)],
        };
        // Reading pads with zeros, so zeros at the end need not be stored either.
        let count = real.iter().rposition(|byte| *byte != 0).unwrap_or(0) / width + 1;
        let mut values = Values::zeroed(dataset.precision, count)?;
        values.bytes_mut().copy_from_slice(&real[..count * width]);
        dataset.reorder(values.bytes_mut());

        let layout = Layout::new(dataset.leading_boxes(count))?;
        with_real!(dataset.precision, T => {
            let values = bytemuck::cast_slice_mut(values.bytes_mut());
            self.encode_around::<T>(fill, &layout, values, parameters.settings())
        })
    }

    /// Encodes `values` so that cells with the fill value, and only those, come back with it.
    fn encode_around<T: Real>(
        &mut self,
        fill: Fill,
        layout: &Layout,
        values: &mut [T],
        mut settings: Settings,
    ) -> Result<Vec<u8>, Error> {
        let numbers =
            if settings.bound == Bound::Lossless { Vec::new() } else { fill.candidates(values) };
        let reserved = envelope::mark(&numbers, values).unwrap_or_else(|| {
            settings.bound = Bound::Lossless;
            Vec::new()
        });
        let mut chunk = Vec::new();
        let boxes = View::packed(layout.boxes(), values);
        let range = self.encoder.encode(layout, &boxes, &settings, &mut chunk)?.range;
        let mut moves = Vec::new();
        // Restored values stay in the range, so none can come near a number far outside it.
        if reserved.iter().any(|number| number.is_near(range)) {
            let mut decoded = vec![T::default(); values.len()];
            self.decoder.decode(&chunk, &mut decoded)?;
            moves = envelope::moves(&reserved, values, &decoded);
        }
        Ok(envelope::wrap(chunk, &reserved, values, &moves))
    }

    /// Hands the values of `chunk`, in this machine's byte order, to `take`. They fit a buffer of
    /// the dataset, but need not fill it.
    pub fn decode<R>(
        &mut self,
        dataset: &Dataset,
        chunk: &[u8],
        take: impl FnOnce(&[u8]) -> R,
    ) -> Result<R, Error> {
        let fits = |precision, bytes| {
            let fits = precision == dataset.precision && bytes <= dataset.bytes();
            fits.then_some(()).ok_or(Error::Dataset("the chunk belongs to another dataset"))
        };
        if let Some(values) = self.cache.get(chunk) {
            fits(values.precision, values.bytes().len())?;
            return Ok(take(values.bytes()));
        }
        let opened = Opened::new(chunk)?;
        let Header { precision, layout, .. } = Header::read(opened.chunk)?;
        fits(precision, layout.values() * precision.bytes())?;
        let mut values = Values::zeroed(precision, layout.values())?;
        with_real!(precision, T => {
            let values = bytemuck::cast_slice_mut(values.bytes_mut());
            self.decoder.decode::<T>(opened.chunk, values)?;
            opened.unmark(values)?;
        });
        let taken = take(values.bytes());
        self.cache.insert(chunk, values);
        Ok(taken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use amric_core::Precision;

    #[test]
    fn a_chunk_is_decoded_once_and_only_for_datasets_that_it_fits() {
        let dataset = |precision, length| Dataset::new(precision, false, &[length]).unwrap();
        let own = dataset(Precision::F64, 8);
        let mut filter = Filter::default();
        let lossless = Parameters::new(Bound::Lossless);
        let chunk = filter.encode(&lossless, &own, Fill::None, &[1; 64]).unwrap();
        for cached in [false, true] {
            assert_eq!(filter.cache.get(&chunk).is_some(), cached);
            for other in [dataset(Precision::F32, 16), dataset(Precision::F64, 7)] {
                assert!(filter.decode(&other, &chunk, |_| ()).is_err());
            }
            assert_eq!(filter.decode(&own, &chunk, <[u8]>::to_vec).unwrap(), [1; 64]);
        }
        filter.cache.insert(b"no chunk", Values::zeroed(Precision::F64, 2).unwrap());
        assert_eq!(filter.decode(&own, b"no chunk", <[u8]>::len).unwrap(), 16);
    }
}

//! Turns a chunk back into values.

use super::{Error, Header};
use amr_core::Real;

/// Decodes chunks, reusing its buffers. Keep one per thread.
#[derive(Default)]
pub struct Decoder {}

impl Decoder {
    /// Checks `chunk` and decodes it into the start of `out`, box after box, x fastest. It is an
    /// error if `out` is too short or `T` is not the chunk's precision.
    pub fn decode<T: Real>(&mut self, chunk: &[u8], out: &mut [T]) -> Result<Header, Error> {
        let (header, mut input) = Header::open(chunk)?;
        let out =
            out.get_mut(..header.layout.values()).filter(|_| header.precision == T::PRECISION);
        let out = out.ok_or(Error::Usage("the chunk does not fit the buffer given for it"))?;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(out);
        bytes.copy_from_slice(input.take(bytes.len())?);
        input.finish()?;
        Ok(header)
    }
}

//! Turns a chunk back into values.

use super::{Error, Header};
use crate::Codec;
use crate::balanced::Balanced;
use crate::codec::{Lossy, Tolerance};
use crate::paper::{SzInterp, SzLr};
use amr_core::{Range, Real};

/// Decodes chunks, reusing its buffers. Keep one per thread.
#[derive(Default)]
pub struct Decoder {
    balanced: Balanced,
    sz_lr: SzLr,
    sz_interp: SzInterp,
}

impl Decoder {
    /// Checks `chunk` and decodes it into the start of `out`, box after box, x fastest. It is an
    /// error if `out` is too short or `T` is not the chunk's precision.
    pub fn decode<T: Real>(&mut self, chunk: &[u8], out: &mut [T]) -> Result<Header, Error> {
        let (header, mut input) = Header::open(chunk)?;
        let out =
            out.get_mut(..header.layout.values()).filter(|_| header.precision == T::PRECISION);
        let out = out.ok_or(Error::Usage("the chunk does not fit the buffer given for it"))?;
        if header.codec == Codec::Raw {
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(out);
            bytes.copy_from_slice(input.take(bytes.len())?);
        } else {
            let bound = input.real()?;
            let range = Range { min: input.real()?, max: input.real()? };
            let (tolerance, boxes) = (Tolerance { bound, range }, header.layout.boxes());
            match header.codec {
                Codec::SzLr => self.sz_lr.decode(&mut input, boxes, tolerance, out)?,
                Codec::SzInterp => self.sz_interp.decode(&mut input, boxes, tolerance, out)?,
                _ => self.balanced.decode(&mut input, boxes, tolerance, out)?,
            }
        }
        input.finish()?;
        Ok(header)
    }
}

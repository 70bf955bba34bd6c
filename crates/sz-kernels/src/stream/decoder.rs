//! Turns a chunk back into values.

use super::body::Body;
use super::header::Header;
use crate::buffer::Reals;
use crate::error::Error;
use crate::simd::Isa;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Precision, Real, View, copy_region};

/// Decodes chunks, reusing its buffers. Keep one per thread.
#[derive(Default)]
pub struct Decoder {
    body: Body,
    kept: Reals,
}

impl Decoder {
    /// A decoder whose kernels run on this instruction set, for tests and benchmarks.
    #[doc(hidden)]
    pub fn with_isa(isa: Isa) -> Self {
        let mut decoder = Self::default();
        decoder.body.isa = isa;
        decoder
    }

    /// Checks `chunk` and decodes it into the start of `out`, box after box, x fastest. It is an
    /// error if `out` is too short or `T` is not the chunk's precision.
    pub fn decode<T: Real>(&mut self, chunk: &[u8], out: &mut [T]) -> Result<Header, Error> {
        match T::PRECISION {
            Precision::F32 => self.single(chunk, bytemuck::cast_slice_mut(out)),
            Precision::F64 => self.double(chunk, bytemuck::cast_slice_mut(out)),
        }
    }

    // These two are not generic, so that the codecs are compiled once, here, and not by each user.
    #[inline(never)]
    fn single(&mut self, chunk: &[u8], out: &mut [f32]) -> Result<Header, Error> {
        self.chunk(chunk, out)
    }

    #[inline(never)]
    fn double(&mut self, chunk: &[u8], out: &mut [f64]) -> Result<Header, Error> {
        self.chunk(chunk, out)
    }

    fn chunk<T: Real>(&mut self, chunk: &[u8], out: &mut [T]) -> Result<Header, Error> {
        let (header, mut input) = Header::open(chunk)?;
        let out =
            out.get_mut(..header.layout.values()).filter(|_| header.precision == T::PRECISION);
        let out = out.ok_or(Error::Usage("the chunk does not fit the buffer given for it"))?;
        if header.dropped {
            self.around_covered(&header, &mut input, out)?;
        } else {
            self.body.decode(
                header.codec,
                header.wrapping(),
                &mut input,
                header.layout.boxes(),
                out,
            )?;
        }
        input.finish()?;
        Ok(header)
    }

    fn around_covered<T: Real>(
        &mut self,
        header: &Header,
        input: &mut Reader<'_>,
        mut out: &mut [T],
    ) -> Result<(), Malformed> {
        let layout = &header.layout;
        let parts = layout.kept().concat();
        let kept = self.kept.room(parts.iter().map(IndexBox::cells).sum());
        self.body.decode(header.codec, header.wrapping(), input, &parts, kept)?;
        let stand_in = input.real()?;
        let mut views = View::packed(&parts, kept).into_iter();
        for (region, parts) in layout.boxes().iter().zip(layout.kept()) {
            let cells;
            (cells, out) = out.split_at_mut(region.cells());
            if *parts != [*region] {
                cells.fill(stand_in);
            }
            views.by_ref().take(parts.len()).for_each(|part| copy_region(&part, region, cells));
        }
        Ok(())
    }
}

//! The two codecs that store values as they are: every one, or the only one.

use crate::contract::{Coder, Context, Encoded};
use crate::scan;
use crate::simd::Isa;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{IndexBox, Real, View};

/// The bits of every value. It declines nothing, and alone serves a chunk with no boxes.
pub struct Raw;

impl Coder for Raw {
    type Goal = ();

    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        (): (),
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        scan::for_each_slice(boxes, &mut |values| {
            out.extend(bytemuck::cast_slice::<T, u8>(values))
        });
        Some(Encoded::new(scan::range(context.isa, boxes)))
    }

    fn decode<T: Real>(
        &mut self,
        _: Isa,
        input: &mut Reader<'_>,
        _: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(out);
        bytes.copy_from_slice(input.take(bytes.len())?);
        Ok(())
    }
}

/// One value. It declines unless all cells have the same bits.
pub struct Constant;

impl Constant {
    /// Appends the body for cells that all have this value.
    pub fn write<T: Real>(value: T, out: &mut Vec<u8>) -> Encoded {
        out.put_real(value);
        Encoded::new(scan::plain_zeros(scan::plain_range(&[value])))
    }
}

impl Coder for Constant {
    type Goal = ();

    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        (): (),
        _: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        scan::constant(boxes).map(|value| Self::write(value, out))
    }

    fn decode<T: Real>(
        &mut self,
        _: Isa,
        input: &mut Reader<'_>,
        _: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        input.real().map(|value| out.fill(value))
    }
}

//! The codecs that a chunk can name, and the contract of the lossy ones.

use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{IndexBox, Range, Real, View};

/// How a chunk's values are coded. The numbers are stored, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[repr(u8)]
pub enum Codec {
    /// The values as they are.
    Raw = 0,
    /// One value, which every cell has.
    Constant = 1,
    /// Lorenzo on the floats' order-preserving integers.
    Lossless = 2,
    /// Integer Lorenzo on the error lattice, with Huffman coding.
    Fast = 3,
    /// Lorenzo or regression per small block.
    SzLr = 4,
    /// Spline interpolation over clustered unit blocks.
    SzInterp = 5,
    /// Spline interpolation across neighbouring boxes, with context-modelled ANS.
    Balanced = 6,
}

impl Codec {
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        use Codec::*;
        [Raw, Constant, Lossless, Fast, SzLr, SzInterp, Balanced]
            .into_iter()
            .find(|c| *c as u8 == byte)
    }
}

/// What a lossy codec must keep to. The chunk's header stores it, so both directions have it.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The largest error: positive and finite, but of any size.
    pub bound: f64,
    /// The range of the finite values, with `min < max`. Restored values stay inside it.
    pub range: Range,
}

impl Tolerance {
    pub(crate) fn write<T: Real>(&self, out: &mut Vec<u8>) {
        out.put_real(self.bound);
        write_range::<T>(self.range, out);
    }

    pub(crate) fn read<T: Real>(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        let bound: f64 = input.real()?;
        if !(bound > 0.0 && bound.is_finite()) {
            return Err(Malformed("the bound is not a positive number"));
        }
        Ok(Self { bound, range: read_range::<T>(input)? })
    }
}

pub(crate) fn write_range<T: Real>(range: Range, out: &mut Vec<u8>) {
    out.put_real(T::from_f64(range.min));
    out.put_real(T::from_f64(range.max));
}

pub(crate) fn read_range<T: Real>(input: &mut Reader<'_>) -> Result<Range, Malformed> {
    let (min, max) = (input.real::<T>()?.to_f64(), input.real::<T>()?.to_f64());
    let valid = min.is_finite() && max.is_finite() && min <= max;
    valid.then_some(Range { min, max }).ok_or(Malformed("the range of the values is invalid"))
}

/// A codec with an absolute bound. `self` holds buffers, which never affect the bytes.
///
/// Each finite value comes back within the [`Tolerance`], judged in `f64` on the value as restored
/// in `T`; every other value keeps its bits. There is at least one box, and boxes may overlap.
pub trait Lossy {
    /// Appends the coded values to `out`, or returns `false` to leave them to the `fast` codec.
    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        tolerance: Tolerance,
        unit: usize,
        out: &mut Vec<u8>,
    ) -> bool;

    /// Takes what `encode` wrote from `input`, which is untrusted, and fills `out` box after box.
    fn decode<T: Real>(
        &mut self,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        tolerance: Tolerance,
        out: &mut [T],
    ) -> Result<(), Malformed>;
}

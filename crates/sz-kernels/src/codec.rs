//! The codecs that a chunk can name, and the contract of the lossy ones.

use amr_core::wire::{Malformed, Reader};
use amr_core::{IndexBox, Range, Real, View};

/// How a chunk's values are coded. The numbers are stored, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[repr(u8)]
pub enum Codec {
    /// The values as they are.
    Raw = 0,
    /// Lorenzo or regression per small block.
    SzLr = 4,
    /// Spline interpolation over clustered unit blocks.
    SzInterp = 5,
    /// Spline interpolation across neighbouring boxes, with context-modelled ANS.
    Balanced = 6,
}

impl Codec {
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        [Self::Raw, Self::SzLr, Self::SzInterp, Self::Balanced]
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

//! The codecs of the AMRIC paper.

use crate::codec::{Lossy, Tolerance};
use amr_core::wire::{Malformed, Reader};
use amr_core::{IndexBox, Real, View};

/// The `sz-lr` codec and its buffers.
#[derive(Default)]
pub struct SzLr {}

impl Lossy for SzLr {
    fn encode<T: Real>(
        &mut self,
        _: &[View<'_, T>],
        _: Tolerance,
        _: usize,
        _: &mut Vec<u8>,
    ) -> bool {
        false
    }

    fn decode<T: Real>(
        &mut self,
        _: &mut Reader<'_>,
        _: &[IndexBox],
        _: Tolerance,
        _: &mut [T],
    ) -> Result<(), Malformed> {
        Err(Malformed("no encoder writes this codec"))
    }
}

/// The `sz-interp` codec and its buffers.
#[derive(Default)]
pub struct SzInterp {}

impl Lossy for SzInterp {
    fn encode<T: Real>(
        &mut self,
        _: &[View<'_, T>],
        _: Tolerance,
        _: usize,
        _: &mut Vec<u8>,
    ) -> bool {
        false
    }

    fn decode<T: Real>(
        &mut self,
        _: &mut Reader<'_>,
        _: &[IndexBox],
        _: Tolerance,
        _: &mut [T],
    ) -> Result<(), Malformed> {
        Err(Malformed("no encoder writes this codec"))
    }
}

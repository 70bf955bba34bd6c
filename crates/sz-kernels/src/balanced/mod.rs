//! The `balanced` codec.

use crate::codec::{Lossy, Tolerance};
use amr_core::wire::{Malformed, Reader};
use amr_core::{IndexBox, Real, View};

/// The `balanced` codec and its buffers.
#[derive(Default)]
pub struct Balanced {}

impl Lossy for Balanced {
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

//! What was promised of a field beyond its bound, and what was measured.

use super::section::{Parsed, text};
use amric_core::wire::{Put, Reader};

/// One need of a field.
#[derive(Clone, Debug, PartialEq)]
pub struct NeedRecord {
    /// The name of the measure.
    pub measure: String,
    /// The most that it was allowed to change.
    pub limit: f64,
    /// How much it changes.
    pub measured: f64,
}

impl NeedRecord {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put_block(self.measure.as_bytes());
        out.put_real(self.limit);
        out.put_real(self.measured);
    }

    pub(super) fn read(input: &mut Reader<'_>) -> Parsed<Self> {
        Ok(Self { measure: text(input)?, limit: input.real()?, measured: input.real()? })
    }
}

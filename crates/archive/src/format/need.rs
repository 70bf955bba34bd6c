//! What was promised of a field beyond its bound, and what was measured.

use super::section::{Parsed, text};
use amric_core::wire::{Malformed, Put, Reader};

/// One need of one field of the archive's own mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct NeedRecord {
    /// The field's number.
    pub field: usize,
    /// The name of the measure.
    pub measure: String,
    /// The most that it was allowed to change.
    pub limit: f64,
    /// How much it changes.
    pub measured: f64,
}

impl NeedRecord {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(self.field as u64);
        out.put_block(self.measure.as_bytes());
        out.put_real(self.limit);
        out.put_real(self.measured);
    }

    /// Reads a need of a mesh with this many `fields`.
    pub(super) fn read(input: &mut Reader<'_>, fields: usize) -> Parsed<Self> {
        let last = fields.checked_sub(1).ok_or(Malformed("a need belongs to no field"))?;
        Ok(Self {
            field: input.at_most(last)?,
            measure: text(input)?,
            limit: input.real()?,
            measured: input.real()?,
        })
    }
}

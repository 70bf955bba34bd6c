//! What an archive says of one field, or one component of particles.

use super::section::{Parsed, Unreadable, text};
use amric_core::Range;
use amric_core::wire::{Malformed, Put, Reader};
use std::fmt::Display;
use std::str::FromStr;

/// A bound, of which an archive knows only the text.
pub trait StoredBound: Display + FromStr {}
impl<B: Display + FromStr> StoredBound for B {}

/// How some values were coded, and what they came to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record<B> {
    /// The bound that was asked for.
    pub bound: B,
    /// The bound that the chunks keep to. It is not relative to the range.
    pub resolved: B,
    /// The range of the original's finite values, ghost cells apart (in version 1, with them).
    pub range: Range,
    /// What the values take in their chunks.
    pub stored_bytes: u64,
    /// Whether every value comes back bit for bit.
    pub exact: bool,
}

/// What some fields or columns take in their chunks.
pub fn stored_bytes<B>(records: &[Record<B>]) -> u64 {
    records.iter().map(|record| record.stored_bytes).fold(0, u64::saturating_add)
}

impl<B: StoredBound> Record<B> {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put_block(self.bound.to_string().as_bytes());
        out.put_block(self.resolved.to_string().as_bytes());
        out.put_real(self.range.min);
        out.put_real(self.range.max);
        out.put_varint(self.stored_bytes);
        out.push(self.exact.into());
    }

    pub(super) fn read(input: &mut Reader<'_>, version: u64) -> Result<Self, Unreadable> {
        let mut bound = || {
            let text = if version == 1 { numbered_bound(input)? } else { text(input)? };
            text.parse().map_err(|_| Unreadable::Newer(format!("the bound {text:?}")))
        };
        Ok(Self {
            bound: bound()?,
            resolved: bound()?,
            range: Range { min: input.real()?, max: input.real()? },
            stored_bytes: input.varint()?,
            exact: input.at_most(1)? == 1,
        })
    }
}

/// The text of a bound that version 1 stores as a kind and a size.
fn numbered_bound(input: &mut Reader<'_>) -> Parsed<String> {
    match (input.byte()?, input.real::<f64>()?) {
        (0, _) => Ok("lossless".into()),
        (1, size @ 0.0..=f64::MAX) => Ok(format!("abs:{size:e}")),
        (2, size @ 0.0..=f64::MAX) => Ok(format!("pwrel:{size:e}")),
        (3, size @ 0.0..=f64::MAX) => Ok(format!("rel:{size:e}")),
        _ => Err(Malformed("a bound makes no sense")),
    }
}

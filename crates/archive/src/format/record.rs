//! What an archive says of one field, or one component of particles.

use super::need::NeedRecord;
use super::section::{Parsed, Unreadable, text};
use amric_core::Range;
use amric_core::wire::{Malformed, Put, Reader};
use std::fmt::Display;
use std::str::FromStr;

/// The most needs of one field.
const MAX_NEEDS: usize = 16;

/// A bound, of which an archive knows only the text.
pub trait StoredBound: Display + FromStr {}
impl<B: Display + FromStr> StoredBound for B {}

/// How some values were coded, and what they came to.
#[derive(Clone, Debug, PartialEq)]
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
    /// The largest error of a stored value, where no bound says it and the codec has measured it.
    pub largest_error: Option<f64>,
    /// What was promised beyond the bound.
    pub needs: Vec<NeedRecord>,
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
        out.push(self.largest_error.is_some().into());
        self.largest_error.into_iter().for_each(|error| out.put_real(error));
        out.put_varint(self.needs.len() as u64);
        self.needs.iter().for_each(|need| need.write(out));
    }

    pub(super) fn read(input: &mut Reader<'_>, version: u64) -> Result<Self, Unreadable> {
        let mut bound = || {
            let text = if version == 1 { numbered_bound(input)? } else { text(input)? };
            text.parse().map_err(|_| Unreadable::Newer(format!("the bound {text:?}")))
        };
        let mut record = Self {
            bound: bound()?,
            resolved: bound()?,
            range: Range { min: input.real()?, max: input.real()? },
            stored_bytes: input.varint()?,
            exact: input.at_most(1)? == 1,
            largest_error: None,
            needs: Vec::new(),
        };
        if version > 1 {
            record.largest_error = (input.at_most(1)? == 1).then(|| input.real()).transpose()?;
            let needs = (0..input.at_most(MAX_NEEDS)?).map(|_| NeedRecord::read(input));
            record.needs = needs.collect::<Parsed<_>>()?;
        }
        Ok(record)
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

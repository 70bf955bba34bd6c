//! How an archive came to be. It has no date, user or host, so the same input gives the same bytes.

use super::section::{Parsed, text};
use amric_core::wire::{Put, Reader};

/// What wrote an archive, from what and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// The release of amric.
    pub version: String,
    /// The last part of the input's path; empty for an archive that was written in situ.
    pub source: String,
    /// The options that decide what is stored, as flags.
    pub options: String,
}

impl Provenance {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        for text in [&self.version, &self.source, &self.options] {
            out.put_block(text.as_bytes());
        }
    }

    /// A later release may add to the end.
    pub(super) fn read(mut input: Reader<'_>) -> Parsed<Self> {
        Ok(Self {
            version: text(&mut input)?,
            source: text(&mut input)?,
            options: text(&mut input)?,
        })
    }
}

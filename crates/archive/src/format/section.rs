//! Tagged sections, which let a later release add to the index without a new version.

use amric_core::wire::{Malformed, Put, Reader};

pub type Parsed<T> = Result<T, Malformed>;

/// Why an index cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// No release writes these bytes.
    #[error(transparent)]
    Malformed(#[from] Malformed),
    /// It holds something that a later release added, and that no reader may pass over.
    #[error("has {0}, which this release does not know; use a newer amric")]
    Newer(String),
}

/// Whether a reader that does not know a section may go on without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Necessity {
    Ignorable = 0,
    Required = 1,
}

pub struct Section<'a> {
    pub tag: String,
    pub necessity: Necessity,
    pub body: Reader<'a>,
}

impl<'a> Section<'a> {
    /// Appends a section whose body is what `fill` writes.
    pub fn write(
        out: &mut Vec<u8>,
        tag: &str,
        necessity: Necessity,
        fill: impl FnOnce(&mut Vec<u8>),
    ) {
        let mut body = Vec::new();
        fill(&mut body);
        out.put_block(tag.as_bytes());
        out.push(necessity as u8);
        out.put_block(&body);
    }

    pub fn read(input: &mut Reader<'a>) -> Parsed<Self> {
        let tag = text(input)?;
        let necessity = [Necessity::Ignorable, Necessity::Required][input.at_most(1)?];
        Ok(Self { tag, necessity, body: Reader::new(input.block()?) })
    }
}

pub fn text(input: &mut Reader<'_>) -> Parsed<String> {
    Ok(String::from_utf8_lossy(input.block()?).into())
}

/// The items that fill `input`.
pub fn list<T>(
    mut input: Reader<'_>,
    item: impl Fn(&mut Reader<'_>) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    std::iter::from_fn(|| (!input.rest().is_empty()).then(|| item(&mut input))).collect()
}

//! What goes into a back end, and what comes out. A job is the work on one chunk.

use crate::values::{Target, Values};
use amric_kernels::{Header, Layout, Settings, Summary};

/// One chunk to encode.
#[derive(Clone, Debug)]
pub struct EncodeJob<'a> {
    /// The chunk's boxes.
    pub layout: &'a Layout,
    /// How to code them.
    pub settings: Settings,
    /// One view for each of the layout's boxes.
    pub values: Values<'a>,
}

impl EncodeJob<'_> {
    /// The size of the values.
    pub fn raw_bytes(&self) -> usize {
        self.layout.values() * self.values.precision().bytes()
    }
}

/// An encoded chunk.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// The chunk, checksum included.
    pub bytes: Vec<u8>,
    /// What the encoder learnt about it.
    pub summary: Summary,
}

/// One chunk to decode.
#[derive(Debug)]
pub struct DecodeJob<'a> {
    /// The chunk, which is not trusted.
    pub chunk: &'a [u8],
    /// Where its values go: at the start, box after box, x fastest.
    pub target: Target<'a>,
}

/// A decoded chunk's header, or what is wrong with that chunk.
pub type Decoded = Result<Header, amric_kernels::Error>;

//! Turns a chunk back into rows.

use crate::body::decode::BodyDecoder;
use crate::header::{Header, Method};
use amric_core::wire::Malformed;

/// Decodes chunks, and keeps its buffers from one to the next. A chunk is untrusted: whatever it
/// holds, decoding ends without a panic, in the memory of a full chunk.
#[derive(Default)]
pub struct Decoder {
    pub(crate) body: BodyDecoder,
}

impl Decoder {
    /// Replaces `rows` with those of the chunk's runs.
    pub fn decode(&mut self, chunk: &[u8], rows: &mut Vec<u8>) -> Result<Header, Malformed> {
        let (header, mut input) = Header::open(chunk)?;
        let length = header.particles() * header.layout.row_bytes();
        match Method::read(&mut input)? {
            Method::Raw => {
                input.take(length)?.clone_into(rows);
                input.finish()?;
            }
            Method::Zstd => self.body.expander.expand_exactly(input.rest(), length, rows)?,
            method @ (Method::InFileOrder | Method::ById) => {
                rows.resize(length, 0);
                self.body.decode(&header, method, input, rows)?;
            }
        }
        Ok(header)
    }
}

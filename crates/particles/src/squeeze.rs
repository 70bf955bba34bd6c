//! zstd, for bytes that repeat rather than vary smoothly.

use amric_core::wire::Malformed;
use zstd::bulk::{Compressor, Decompressor};

/// A reusable compressor, at zstd's default level.
#[derive(Default)]
pub struct Squeezer(Compressor<'static>);

impl Squeezer {
    /// One frame.
    pub fn squeeze(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.0.compress(bytes).expect("zstd is given room for its worst case")
    }
}

/// A reusable decompressor.
#[derive(Default)]
pub struct Expander(Decompressor<'static>);

impl Expander {
    /// Replaces `out` with the content of a frame, which may have at most `limit` bytes.
    pub fn expand(
        &mut self,
        frame: &[u8],
        limit: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        out.resize(limit, 0);
        let length = self.0.decompress_to_buffer(frame, &mut out[..]);
        out.truncate(length.map_err(|_| Malformed("a zstd frame is damaged"))?);
        Ok(())
    }

    /// As `expand`, for a frame that must have `length` bytes.
    pub fn expand_exactly(
        &mut self,
        frame: &[u8],
        length: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        self.expand(frame, length, out)?;
        (out.len() == length).then_some(()).ok_or(Malformed("a zstd frame is too short"))
    }
}

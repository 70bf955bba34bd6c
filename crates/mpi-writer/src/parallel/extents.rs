//! One rank's own bytes, looked up by file offset.

use crate::error::Error;
use crate::plan::{MAX_CALL_BYTES, Piece, Pieces};
use std::ops::Range;

/// Bytes, and their place in the file.
#[derive(Clone, Copy, Debug)]
pub struct Extent<'a> {
    /// The file offset of the first byte.
    pub offset: u64,
    /// The bytes: any number, also none or more than 2 GiB.
    pub bytes: &'a [u8],
}

impl Extent<'_> {
    pub(super) fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.bytes.len() as u64
    }
}

/// A rank's extents, checked and in file order.
pub(super) struct Own<'a> {
    extents: Vec<Extent<'a>>,
    pieces: Pieces,
}

impl<'a> Own<'a> {
    pub fn new(extents: &[Extent<'a>], rank: usize) -> Result<Self, Error> {
        let mut extents: Vec<_> = extents.iter().filter(|e| !e.bytes.is_empty()).copied().collect();
        extents.sort_unstable_by_key(|extent| extent.offset);
        let piece = |e: &Extent<'_>| Piece { offset: e.offset, length: e.bytes.len() as u64, rank };
        let pieces = Pieces::new(extents.iter().map(piece).collect())?;
        Ok(Self { extents, pieces })
    }

    /// Ranges of file offsets that together hold everything, with at most `limit` bytes in each.
    pub fn windows(&self, limit: u64) -> Vec<Range<u64>> {
        self.pieces.windows(0..self.pieces.bytes(), 1, limit)
    }

    /// The extents in file order, cut where one MPI call cannot take them.
    pub fn calls(&self) -> impl Iterator<Item = Extent<'a>> {
        self.extents.iter().flat_map(|whole| {
            let offsets = (whole.offset..).step_by(MAX_CALL_BYTES as usize);
            let parts = whole.bytes.chunks(MAX_CALL_BYTES as usize).zip(offsets);
            parts.map(|(bytes, offset)| Extent { offset, bytes })
        })
    }

    /// The parts of the extents that lie in `window`, in file order.
    pub fn within(&self, window: Range<u64>) -> impl Iterator<Item = Extent<'a>> {
        self.pieces.within(window).map(|(i, Piece { offset, length, .. })| {
            let whole = self.extents[i];
            let bytes = &whole.bytes[(offset - whole.offset) as usize..][..length as usize];
            Extent { offset, bytes }
        })
    }
}

/// An empty buffer with room for `bytes`. Failing to get it must not end one rank alone.
pub(crate) fn reserve(bytes: u64) -> Result<Vec<u8>, String> {
    let mut buffer = Vec::new();
    let reserved = buffer.try_reserve_exact(bytes as usize);
    reserved.map(|()| buffer).map_err(|_| format!("out of memory for a buffer of {bytes} bytes"))
}

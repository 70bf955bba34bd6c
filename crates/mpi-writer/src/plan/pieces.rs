//! Extents in file order, and the way between file offsets and counts of data bytes.

use crate::error::Error;
use std::ops::Range;

/// `MPI_Offset` is signed.
const MAX_OFFSET: u64 = i64::MAX as u64;

/// Where some bytes go, and who holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Piece {
    /// The file offset of the first byte.
    pub offset: u64,
    /// The number of bytes.
    pub length: u64,
    /// The rank that holds them.
    pub rank: usize,
}

impl Piece {
    pub(crate) fn end(&self) -> u64 {
        self.offset + self.length
    }
}

/// Pieces that are sorted, disjoint and not empty.
#[derive(Clone, Debug)]
pub(crate) struct Pieces {
    pieces: Vec<Piece>,
    /// The data bytes before each piece, and then the total.
    before: Vec<u64>,
}

impl Pieces {
    pub fn new(mut pieces: Vec<Piece>) -> Result<Self, Error> {
        pieces.retain(|piece| piece.length > 0);
        if pieces.iter().any(|piece| piece.offset.saturating_add(piece.length) > MAX_OFFSET) {
            return Err(Error::Usage("an extent ends beyond the largest file offset"));
        }
        pieces.sort_unstable();
        if let Some([a, b]) = pieces.windows(2).find(|pair| pair[0].end() > pair[1].offset) {
            return Err(Error::Overlap { ranks: [a.rank, b.rank], offset: b.offset });
        }
        let mut before = Vec::with_capacity(pieces.len() + 1);
        before.push(0);
        for (i, piece) in pieces.iter().enumerate() {
            before.push(before[i] + piece.length);
        }
        Ok(Self { pieces, before })
    }

    pub fn bytes(&self) -> u64 {
        self.before[self.pieces.len()]
    }

    /// The file offset of data byte number `byte`, which exists.
    pub fn offset_of(&self, byte: u64) -> u64 {
        let i = self.before.partition_point(|before| *before <= byte) - 1;
        self.pieces[i].offset + (byte - self.before[i])
    }

    /// The data bytes below a file offset.
    pub fn bytes_before(&self, offset: u64) -> u64 {
        let i = self.first_ending_after(offset);
        self.before[i] + self.pieces.get(i).map_or(0, |piece| offset.saturating_sub(piece.offset))
    }

    /// Cuts a range of data bytes into ranges of file offsets that hold at most `limit` of them
    /// each. A cut falls on a stripe boundary if there is one within reach.
    pub fn windows(&self, mut data: Range<u64>, stripe: u64, limit: u64) -> Vec<Range<u64>> {
        let mut windows = Vec::new();
        while !data.is_empty() {
            let mut end = data.end.min(data.start + limit);
            if end < data.end {
                let aligned = self.bytes_before(self.offset_of(end) / stripe * stripe);
                if aligned > data.start {
                    end = aligned;
                }
            }
            windows.push(self.offset_of(data.start)..self.offset_of(end - 1) + 1);
            data.start = end;
        }
        windows
    }

    /// The parts of the pieces that lie in `window`, each with the index of its piece.
    pub fn within(&self, window: Range<u64>) -> impl Iterator<Item = (usize, Piece)> {
        let first = self.first_ending_after(window.start);
        (first..).zip(&self.pieces[first..]).map_while(move |(i, piece)| {
            let offset = piece.offset.max(window.start);
            let length = piece.end().min(window.end).saturating_sub(offset);
            (length > 0).then_some((i, Piece { offset, length, ..*piece }))
        })
    }

    fn first_ending_after(&self, offset: u64) -> usize {
        self.pieces.partition_point(|piece| piece.end() <= offset)
    }
}

//! The canonical, length-limited Huffman coder that the codecs share.
//!
//! A stream is one code table, the size of each piece, and the pieces. A piece holds a fixed
//! number of symbols and starts on a byte, so pieces decode side by side on a CPU or a GPU.

mod code;
mod pieces;

pub use code::{Code, Word};

use amric_core::wire::{Malformed, Reader};

/// `u8` or `u16`.
pub trait Symbol: Copy + Into<usize> {
    /// How many different symbols there are.
    const ALPHABET: usize;
    /// The longest code word, in bits.
    const MAX_LENGTH: u32;
    /// Symbols in each piece but the last.
    const PIECE: usize;
    /// The symbol of this number, which is below `ALPHABET`.
    fn from_index(index: u32) -> Self;
    /// How often each symbol occurs, up to the largest that does at least.
    fn histogram(symbols: &[Self]) -> Vec<u32>;
}

impl Symbol for u8 {
    const ALPHABET: usize = 1 << 8;
    const MAX_LENGTH: u32 = 12;
    const PIECE: usize = 1024;

    #[inline(always)]
    fn from_index(index: u32) -> Self {
        index as u8
    }

    fn histogram(symbols: &[Self]) -> Vec<u32> {
        tally::<Self, 8>(symbols, Self::ALPHABET)
    }
}

impl Symbol for u16 {
    const ALPHABET: usize = 1 << 16;
    const MAX_LENGTH: u32 = 16;
    const PIECE: usize = 8192;

    #[inline(always)]
    fn from_index(index: u32) -> Self {
        index as u16
    }

    fn histogram(symbols: &[Self]) -> Vec<u32> {
        tally::<Self, 4>(symbols, symbols.iter().fold(0, |most, &s| s.max(most)) as usize + 1)
    }
}

/// Counts in `WAYS` tables, so that a run of one symbol does not wait on one counter.
fn tally<S: Symbol, const WAYS: usize>(symbols: &[S], alphabet: usize) -> Vec<u32> {
    let mut counts = vec![[0u32; WAYS]; alphabet];
    let (groups, rest) = symbols.as_chunks::<WAYS>();
    for group in groups {
        for (way, &symbol) in group.iter().enumerate() {
            counts[symbol.into()][way] += 1;
        }
    }
    for &symbol in rest {
        counts[symbol.into()][0] += 1;
    }
    counts.iter().map(|ways| ways.iter().sum()).collect()
}

/// Appends the stream of `symbols` to `out`. Their number is not stored; none take no bytes.
pub fn encode<S: Symbol>(symbols: &[S], out: &mut Vec<u8>) {
    if symbols.is_empty() {
        return;
    }
    let code = Code::from_counts(&S::histogram(symbols));
    code.write(out);
    if code.only_symbol().is_none() {
        pieces::encode(&code, symbols, out);
    }
}

/// Takes a stream of `out.len()` symbols from `input`, which is untrusted.
pub fn decode<S: Symbol>(input: &mut Reader<'_>, out: &mut [S]) -> Result<(), Malformed> {
    if out.is_empty() {
        return Ok(());
    }
    Stream::read::<S>(input, out.len())?.decode(out)
}

/// The parts of a stream, found but not decoded.
#[derive(Clone, Debug)]
pub struct Stream<'a> {
    /// The code table.
    pub code: Code,
    /// The bytes of each piece, as a little-endian `u16`. A code of one symbol has no pieces.
    pub sizes: &'a [[u8; 2]],
    /// The pieces, one after another.
    pub pieces: &'a [u8],
}

impl<'a> Stream<'a> {
    /// Takes the stream of `count` symbols, at least one, from `input`.
    pub fn read<S: Symbol>(input: &mut Reader<'a>, count: usize) -> Result<Self, Malformed> {
        let code = Code::read::<S>(input)?;
        let pieces = if code.only_symbol().is_some() { 0 } else { count.div_ceil(S::PIECE) };
        let sizes = input.take(2 * pieces)?.as_chunks().0;
        let pieces = input.take(sizes.iter().map(|&s| usize::from(u16::from_le_bytes(s))).sum())?;
        Ok(Self { code, sizes, pieces })
    }

    /// Appends the stream to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        self.code.write(out);
        out.extend_from_slice(self.sizes.as_flattened());
        out.extend_from_slice(self.pieces);
    }

    /// Fills `out`, which has as many symbols as the stream was read for.
    pub(crate) fn decode<S: Symbol>(&self, out: &mut [S]) -> Result<(), Malformed> {
        match self.code.only_symbol() {
            Some(symbol) => out.fill(S::from_index(symbol.into())),
            None => pieces::decode(self, out)?,
        }
        Ok(())
    }
}

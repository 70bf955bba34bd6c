//! The canonical, length-limited Huffman coder that the codecs share.
//!
//! A stream is one code table, the size of each piece, and the pieces. A piece holds a fixed
//! number of symbols and starts on a byte, so pieces decode side by side on a CPU or a GPU.

mod code;
mod pieces;
mod symbol;

pub use code::{Code, Word};
pub use symbol::Symbol;

use amric_core::wire::{Malformed, Reader};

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
            None => pieces::decode(&self.code, self.sizes, self.pieces, out)?,
        }
        Ok(())
    }
}

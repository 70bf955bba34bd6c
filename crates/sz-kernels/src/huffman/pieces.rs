//! Packs symbols into pieces, and unpacks several pieces at once.

use super::{Code, Stream, Symbol};
use crate::bits::{MAX_BITS, Packer, peek};
use amr_core::wire::Malformed;

/// Pieces that are decoded together, to hide the latency of each one's table lookups.
const ABREAST: usize = 4;
/// A table entry holds a word's length in its low bits, and the word or its symbol above them.
const LENGTH_BITS: u32 = 8;
const LENGTH_MASK: u32 = (1 << LENGTH_BITS) - 1;

/// Words that always fit one load or store.
const fn group<S: Symbol>() -> usize {
    (MAX_BITS / S::MAX_LENGTH) as usize
}

/// Appends the sizes of the pieces, and then the pieces.
pub fn encode<S: Symbol>(code: &Code, symbols: &[S], out: &mut Vec<u8>) {
    let last = code.words().last().map_or(0, |word| usize::from(word.symbol));
    let mut table = vec![(0u32, 0u32); (last + 1).max(u8::ALPHABET)];
    for word in code.words() {
        table[usize::from(word.symbol)] = (word.bits.into(), word.length.into());
    }
    let table = &table[..];
    assert!(table.len() >= u8::ALPHABET, "so that bytes need no bounds check");
    let join = |symbols: &[S]| {
        symbols.iter().fold((0, 0), |(all, count), &symbol| {
            let (bits, length) = table[symbol.into()];
            (all | u64::from(bits) << count, count + length)
        })
    };
    let sizes = out.len();
    out.resize(sizes + 2 * symbols.len().div_ceil(S::PIECE), 0);
    for (index, piece) in symbols.chunks(S::PIECE).enumerate() {
        let start = out.len();
        Packer::append(out, (piece.len() * S::MAX_LENGTH as usize).div_ceil(8), |packer| {
            let groups = piece.chunks_exact(group::<S>());
            let rest = join(groups.remainder());
            groups.map(join).for_each(|(bits, count)| packer.put(bits, count));
            packer.put(rest.0, rest.1);
        });
        let size = (out.len() - start) as u16;
        out[sizes + 2 * index..][..2].copy_from_slice(&size.to_le_bytes());
    }
}

/// Fills `out` from a stream that was read for so many symbols.
pub fn decode<S: Symbol>(stream: &Stream<'_>, out: &mut [S]) -> Result<(), Malformed> {
    let mut table = vec![0u32; 1 << stream.code.longest()];
    for word in stream.code.words() {
        let entry = u32::from(word.symbol) << LENGTH_BITS | u32::from(word.length);
        table[word.bits.into()..].iter_mut().step_by(1 << word.length).for_each(|e| *e = entry);
    }
    let mut start = 0;
    let batches = out.chunks_mut(ABREAST * S::PIECE).zip(stream.sizes.chunks(ABREAST));
    for (batch, sizes) in batches {
        let (mut positions, mut ends) = ([0; ABREAST], [0; ABREAST]);
        for (i, size) in sizes.iter().enumerate() {
            positions[i] = 8 * start;
            start += usize::from(u16::from_le_bytes(*size));
            ends[i] = start;
        }
        if batch.len() == ABREAST * S::PIECE {
            positions = abreast(&table, stream.pieces, positions, S::PIECE, batch);
        } else {
            for (piece, position) in batch.chunks_mut(S::PIECE).zip(&mut positions) {
                [*position] = abreast(&table, stream.pieces, [*position], piece.len(), piece);
            }
        }
        if positions.map(|position| position.div_ceil(8)) != ends {
            return Err(Malformed("a Huffman piece has the wrong size"));
        }
    }
    Ok(())
}

/// Decodes `N` pieces of `length` symbols from these bit positions, and returns where they end.
#[inline(always)]
fn abreast<S: Symbol, const N: usize>(
    table: &[u32],
    bytes: &[u8],
    mut positions: [usize; N],
    length: usize,
    out: &mut [S],
) -> [usize; N] {
    assert!(!table.is_empty() && out.len() == N * length);
    let whole = length / group::<S>();
    for index in 0..whole {
        for (lane, position) in positions.iter_mut().enumerate() {
            let at = lane * length + index * group::<S>();
            *position += unpack(table, peek(bytes, *position), &mut out[at..at + group::<S>()]);
        }
    }
    for (piece, position) in out.chunks_mut(length).zip(&mut positions) {
        *position += unpack(table, peek(bytes, *position), &mut piece[whole * group::<S>()..]);
    }
    positions
}

/// Fills `out`, at most a group, from `bits`, and returns how many it took.
#[inline(always)]
fn unpack<S: Symbol>(table: &[u32], mut bits: u64, out: &mut [S]) -> usize {
    let mut entries = 0u32;
    for symbol in out {
        let entry = table[bits as usize & (table.len() - 1)];
        *symbol = S::from_index(entry >> LENGTH_BITS);
        bits = bits.wrapping_shr(entry);
        entries = entries.wrapping_add(entry);
    }
    (entries & LENGTH_MASK) as usize
}

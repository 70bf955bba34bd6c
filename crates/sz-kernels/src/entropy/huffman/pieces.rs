//! Packs symbols into pieces, and unpacks several pieces at once.
//!
//! Decoding stays on the baseline instruction set on purpose: compiled for AVX-512, it is slower.

use super::code::Code;
use super::symbol::Symbol;
use crate::entropy::bits::{MAX_BITS, Packer, peek};
use crate::simd::{Isa, dispatch};
use amric_core::wire::Malformed;

/// Pieces that are decoded together, to hide the latency of each one's table lookups.
const ABREAST: usize = 4;
/// A decoding entry holds a word's length in its low bits, and its symbol above them.
const LENGTH_BITS: u32 = 8;
const LENGTH_MASK: u32 = (1 << LENGTH_BITS) - 1;

/// A symbol's word, as the packer wants it.
#[derive(Clone, Copy, Default)]
struct Entry {
    bits: u32,
    length: u32,
}

/// Words that always fit one load or store.
const fn group<S: Symbol>() -> usize {
    ((MAX_BITS - 1) / S::MAX_LENGTH) as usize
}

/// Appends the sizes of the pieces, and then the pieces.
pub fn encode<S: Symbol>(code: &Code, symbols: &[S], out: &mut Vec<u8>) {
    let last = code.words().last().map_or(0, |word| usize::from(word.symbol));
    let mut table = vec![Entry::default(); (last + 1).max(u8::ALPHABET)];
    for word in code.words() {
        table[usize::from(word.symbol)] =
            Entry { bits: word.bits.into(), length: word.length.into() };
    }
    let (isa, sizes) = (Isa::default(), out.len());
    out.resize(sizes + 2 * symbols.len().div_ceil(S::PIECE), 0);
    for (index, piece) in symbols.chunks(S::PIECE).enumerate() {
        let start = out.len();
        Packer::append(out, (piece.len() * S::MAX_LENGTH as usize).div_ceil(8), |packer| {
            // The newer instruction sets shift by a variable amount more cheaply.
            dispatch!(isa, _ => pack(&table, piece, packer));
        });
        let size = (out.len() - start) as u16;
        out[sizes + 2 * index..][..2].copy_from_slice(&size.to_le_bytes());
    }
}

#[inline(always)]
fn pack<S: Symbol>(table: &[Entry], piece: &[S], packer: &mut Packer<'_>) {
    assert!(table.len() >= u8::ALPHABET, "so that bytes need no bounds check");
    // A local copy stays in registers.
    let mut bits = std::mem::take(packer);
    let mut groups = piece.chunks_exact(group::<S>());
    for group in &mut groups {
        pack_group(table, group, &mut bits);
    }
    pack_group(table, groups.remainder(), &mut bits);
    *packer = bits;
}

#[inline(always)]
fn pack_group<S: Symbol>(table: &[Entry], group: &[S], bits: &mut Packer<'_>) {
    let (mut words, mut count) = (0, 0);
    for &symbol in group {
        let entry = table[symbol.into()];
        words |= u64::from(entry.bits) << count;
        count += entry.length;
    }
    bits.put(words, count);
}

/// Fills `out` from `pieces` of these `sizes`, which are as many as `out` needs.
pub fn decode<S: Symbol>(
    code: &Code,
    sizes: &[[u8; 2]],
    pieces: &[u8],
    out: &mut [S],
) -> Result<(), Malformed> {
    let mut table = vec![0u32; 1 << code.longest()];
    for word in code.words() {
        let entry = u32::from(word.symbol) << LENGTH_BITS | u32::from(word.length);
        table[word.bits.into()..].iter_mut().step_by(1 << word.length).for_each(|e| *e = entry);
    }
    let mut start = 0;
    for (batch, sizes) in out.chunks_mut(ABREAST * S::PIECE).zip(sizes.chunks(ABREAST)) {
        let (mut positions, mut ends) = ([0; ABREAST], [0; ABREAST]);
        for (i, size) in sizes.iter().enumerate() {
            positions[i] = 8 * start;
            start += usize::from(u16::from_le_bytes(*size));
            ends[i] = start;
        }
        abreast(&table, pieces, &mut positions, batch);
        if positions.map(|position| position.div_ceil(8)) != ends {
            return Err(Malformed("a Huffman piece has the wrong size"));
        }
    }
    Ok(())
}

/// Decodes the pieces that fill `out`, and moves their bit positions to their ends.
#[inline(always)]
fn abreast<S: Symbol>(
    table: &[u32],
    bytes: &[u8],
    positions: &mut [usize; ABREAST],
    out: &mut [S],
) {
    assert!(!table.is_empty());
    let mut done = 0;
    if out.len() == ABREAST * S::PIECE {
        let mut lanes = *positions;
        while done + group::<S>() <= S::PIECE {
            lanes = unpack(table, bytes, lanes, group::<S>(), &mut out[done..]);
            done += group::<S>();
        }
        *positions = lanes;
    }
    for (piece, position) in out.chunks_mut(S::PIECE).zip(positions) {
        let mut groups = piece[done..].chunks_exact_mut(group::<S>());
        for symbols in &mut groups {
            [*position] = unpack(table, bytes, [*position], group::<S>(), symbols);
        }
        let rest = groups.into_remainder();
        [*position] = unpack(table, bytes, [*position], rest.len(), rest);
    }
}

/// Decodes `count` symbols, at most a group, of each of `N` pieces that lie a piece apart in `out`.
#[inline(always)]
fn unpack<S: Symbol, const N: usize>(
    table: &[u32],
    bytes: &[u8],
    mut positions: [usize; N],
    count: usize,
    out: &mut [S],
) -> [usize; N] {
    let out = &mut out[..(N - 1) * S::PIECE + count];
    let mut bits = [0; N];
    for lane in 0..N {
        bits[lane] = peek(bytes, positions[lane]);
    }
    for at in 0..count {
        for lane in 0..N {
            let entry = table[bits[lane] as usize & (table.len() - 1)];
            out[lane * S::PIECE + at] = S::from_index(entry >> LENGTH_BITS);
            bits[lane] = bits[lane].wrapping_shr(entry);
            positions[lane] += (entry & LENGTH_MASK) as usize;
        }
    }
    positions
}

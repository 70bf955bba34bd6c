//! Codes bytes of which most may be zero.
//!
//! Huffman coding spends at least a bit on each symbol. So only the bytes that are not zero are
//! coded, with a layer of bits that says where they lie, and that layer is coded in the same way.

use super::huffman::{self, Stream};
use crate::buffer::room;
use crate::simd::{Isa, dispatch};
use amric_core::wire::{Malformed, Put, Reader};
use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

/// The bytes themselves, and three layers of bits above them.
pub const LAYERS: usize = 4;
const TOP: usize = LAYERS - 1;
/// Bytes that a kernel takes at once. Buffers have this much room beyond their end.
pub const BLOCK: usize = 64;

/// The size of a layer over `length` bytes.
fn layer_size(length: usize, layer: usize) -> usize {
    length.div_ceil(1 << (3 * layer))
}

/// The parts of a sparse stream, by layer.
#[derive(Clone, Debug)]
pub struct SparseParts<'a> {
    /// Symbols per stream: the bytes that are not zero, and all bytes of the top layer.
    pub counts: [usize; LAYERS],
    /// The stream of each layer that has symbols.
    pub streams: [Option<Stream<'a>>; LAYERS],
}

impl<'a> SparseParts<'a> {
    /// Appends the stream to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        write_counts(&self.counts, out);
        self.streams.iter().rev().flatten().for_each(|stream| stream.write(out));
    }

    /// Takes the stream of `length` bytes from `input`.
    pub fn read(input: &mut Reader<'a>, length: usize) -> Result<Self, Malformed> {
        let mut counts: [_; LAYERS] = std::array::from_fn(|layer| layer_size(length, layer));
        for count in counts[..TOP].iter_mut().rev() {
            *count = input.at_most(*count)?;
        }
        let mut streams = [const { None }; LAYERS];
        for layer in (0..LAYERS).rev().filter(|&layer| counts[layer] > 0) {
            streams[layer] = Some(Stream::read::<u8>(input, counts[layer])?);
        }
        Ok(Self { counts, streams })
    }
}

fn write_counts(counts: &[usize; LAYERS], out: &mut Vec<u8>) {
    counts[..TOP].iter().rev().for_each(|&count| out.put_varint(count as u64));
}

/// The coder and its buffers.
#[derive(Default)]
pub struct Sparse {
    layers: [Vec<u8>; LAYERS],
    symbols: Vec<u8>,
}

impl Sparse {
    /// Where to put the `length` bytes to encode. It is a [`BLOCK`] longer, for stores that overrun.
    pub fn bytes_mut(&mut self, length: usize) -> &mut [u8] {
        room(&mut self.layers[0], length + BLOCK)
    }

    /// Appends the stream of the bytes that were put in [`Self::bytes_mut`], and uses them up.
    pub fn encode(&mut self, isa: Isa, length: usize, out: &mut Vec<u8>) {
        let mut counts = [layer_size(length, TOP); LAYERS];
        for (layer, count) in counts[..TOP].iter_mut().enumerate() {
            let size = layer_size(length, layer);
            let padded = size.next_multiple_of(BLOCK);
            let (lower, upper) = self.layers.split_at_mut(layer + 1);
            let (bytes, bits) = (room(&mut lower[layer], padded), room(&mut upper[0], padded / 8));
            bytes[size..].fill(0);
            *count = dispatch!(isa, portable simd => squeeze(simd, bytes, bits));
        }
        write_counts(&counts, out);
        for (layer, count) in self.layers.iter().zip(counts).rev() {
            huffman::encode(&layer[..count], out);
        }
    }

    /// The `length` bytes of a stream, and a [`BLOCK`] more for loads that overrun.
    pub fn decode(
        &mut self,
        isa: Isa,
        parts: &SparseParts<'_>,
        length: usize,
    ) -> Result<&[u8], Malformed> {
        for layer in (0..LAYERS).rev() {
            let (size, count) = (layer_size(length, layer), parts.counts[layer]);
            let (lower, upper) = self.layers.split_at_mut(layer + 1);
            let bytes = room(&mut lower[layer], size + BLOCK);
            let symbols =
                if layer == TOP { &mut *bytes } else { room(&mut self.symbols, count + BLOCK) };
            if let Some(stream) = &parts.streams[layer] {
                stream.decode(&mut symbols[..count])?;
            }
            if let Some(bits) = upper.first() {
                let (symbols, bits) = (&self.symbols[..count + BLOCK], &bits[..]);
                let blocks = &mut bytes[..size.next_multiple_of(BLOCK)];
                let used = dispatch!(isa, portable simd => spread(simd, symbols, bits, blocks));
                if used != Some(count) || blocks[size..].iter().any(|&byte| byte != 0) {
                    return Err(Malformed("a sparse stream's layers disagree"));
                }
            }
            bytes[size..].fill(0);
        }
        Ok(&self.layers[0][..length + BLOCK])
    }
}

/// Moves the bytes that are not zero to the front, marks where they were, and counts them.
#[inline(always)]
fn squeeze<S: Simd>(simd: S, bytes: &mut [u8], bits: &mut [u8]) -> usize {
    let mut count = 0;
    for (index, bits) in bits.as_chunks_mut().0.iter_mut().enumerate() {
        let block = u8x64::from_slice(simd, &bytes[index * BLOCK..][..BLOCK]);
        let mask = !block.simd_eq(0);
        let word = mask.to_bitmask();
        *bits = word.to_le_bytes();
        block.compress(mask).store_slice(&mut bytes[count..][..BLOCK]);
        count += word.count_ones() as usize;
    }
    count
}

/// Undoes [`squeeze`]. Returns how many symbols the bits call for, unless there are too few.
#[inline(always)]
fn spread<S: Simd>(simd: S, symbols: &[u8], bits: &[u8], bytes: &mut [u8]) -> Option<usize> {
    let mut count = 0;
    for (block, bits) in bytes.as_chunks_mut::<BLOCK>().0.iter_mut().zip(bits.as_chunks().0) {
        let word = u64::from_le_bytes(*bits);
        if word == 0 {
            block.fill(0);
            continue;
        }
        let next = u8x64::from_slice(simd, symbols.get(count..count + BLOCK)?);
        next.expand(mask8x64::from_bitmask(simd, word)).store_array(block);
        count += word.count_ones() as usize;
    }
    Some(count)
}

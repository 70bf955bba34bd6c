//! Shared lossless encoding: the codes of all unit blocks under one Huffman table (section 3.2 of
//! the paper), and the values that no code could stand for.

use super::flags::Flags;
use super::quantizer::{EXACT, PREDICTED};
use super::transfer::{narrow, widen};
use crate::entropy::huffman;
use crate::entropy::section::{self, Effort};
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Precision, with_real};

/// Codes that share a flag. A stretch of nothing but `PREDICTED` is quiet and is left out, since a
/// Huffman code would spend a bit on each.
const STRETCH: usize = 32;
/// More than a Huffman stream spends on one symbol.
const MAX_BYTES_PER_CODE: usize = 3;
/// More than the table of a Huffman stream takes.
const MAX_TABLE_BYTES: usize = 1 << 18;

/// What quantization leaves to be stored.
#[derive(Default)]
pub struct Residuals {
    /// The cells' codes, in the order of prediction.
    pub codes: Vec<u16>,
    /// The value of each cell whose code is `EXACT`.
    pub exact: Vec<f64>,
    bytes: Vec<u8>,
}

impl Residuals {
    pub fn clear(&mut self) {
        self.codes.clear();
        self.exact.clear();
    }

    /// Leaves the codes of the stretches that are not quiet, and flags those. The codes after the
    /// last whole stretch always stay.
    fn remove_quiet(&mut self) -> Flags {
        let (mut flags, mut kept) = (Flags::default(), 0);
        let stretches = self.codes.as_chunks_mut::<STRETCH>().0;
        for number in 0..stretches.len() {
            let stretch = stretches[number];
            let loud = stretch.iter().fold(0, |any, code| any | code ^ PREDICTED) != 0;
            flags.push(loud);
            stretches[kept] = stretch;
            kept += usize::from(loud);
        }
        let end = stretches.len();
        self.codes.drain(kept * STRETCH..end * STRETCH);
        flags
    }

    pub fn write(&mut self, precision: Precision, out: &mut Vec<u8>) {
        self.remove_quiet().write(out);
        self.bytes.clear();
        huffman::encode(&self.codes, &mut self.bytes);
        section::write(&self.bytes, Effort::Least, out);

        self.bytes.clear();
        for &value in &self.exact {
            with_real!(precision, T => self.bytes.put_real(narrow::<T>(value)));
        }
        section::write(&self.bytes, Effort::Least, out);
    }

    /// Takes the residuals of a chunk of this many cells.
    pub fn read(
        &mut self,
        input: &mut Reader<'_>,
        precision: Precision,
        cells: usize,
    ) -> Result<Supply<'_>, Malformed> {
        let mut flags = Flags::read(input, cells / STRETCH)?;
        let loud: Vec<bool> =
            (0..cells / STRETCH).map(|_| flags.pull()).collect::<Result<_, _>>()?;
        let count = cells - STRETCH * loud.iter().filter(|&&loud| !loud).count();
        let coded = section::read(input, MAX_BYTES_PER_CODE * count + MAX_TABLE_BYTES)?;
        let mut coded = Reader::new(&coded);
        self.codes.resize(cells, PREDICTED);
        // Decoded at the end, the codes can move forward to their places without overwriting any.
        huffman::decode(&mut coded, &mut self.codes[cells - count..])?;
        coded.finish()?;
        let stretches = self.codes.as_chunks_mut::<STRETCH>().0;
        let mut next = (cells - count) / STRETCH;
        for (number, loud) in loud.into_iter().enumerate() {
            stretches[number] = if loud { stretches[next] } else { [PREDICTED; STRETCH] };
            next += usize::from(loud);
        }

        let exact = section::read(input, count * precision.bytes())?;
        let mut exact = Reader::new(&exact);
        self.exact.clear();
        while !exact.rest().is_empty() {
            self.exact.push(with_real!(precision, T => widen(exact.real::<T>()?)));
        }
        Ok(Supply { codes: &self.codes, exact: &self.exact, specials: Vec::new() })
    }
}

/// The numbers of the codes that are `EXACT`.
#[inline(always)]
pub fn exact_cells(codes: &[u16]) -> impl Iterator<Item = usize> {
    // Nearly always there are none, which a scan with no early exit finds out many codes at a time.
    let any = codes.iter().fold(false, |any, &code| any | (code == EXACT));
    (0..if any { codes.len() } else { 0 }).filter(|&number| codes[number] == EXACT)
}

/// The residuals that a decoder has yet to use.
pub struct Supply<'a> {
    codes: &'a [u16],
    exact: &'a [f64],
    /// NaNs and infinities, and their places in the buffer where stand-ins hold those for now.
    specials: Vec<(usize, f64)>,
}

impl<'a> Supply<'a> {
    /// The next `count` codes.
    #[inline(always)]
    pub fn codes(&mut self, count: usize) -> Result<&'a [u16], Malformed> {
        self.codes.split_off(..count).ok_or(Malformed("there are too few codes"))
    }

    /// The next exact value, which belongs at `place` in the predictor's buffer.
    pub fn exact(&mut self, place: usize) -> Result<f64, Malformed> {
        let value = *self.exact.split_off_first().ok_or(Malformed("an exact value is missing"))?;
        if !value.is_finite() {
            self.specials.push((place, value));
        }
        Ok(value)
    }

    /// Replaces the stand-ins in `buffer`, once nothing more is predicted from it.
    pub fn place_specials(&mut self, buffer: &mut [f64]) {
        for (place, value) in self.specials.drain(..) {
            buffer[place] = value;
        }
    }

    /// Succeeds if everything has been used.
    pub fn finish(self) -> Result<(), Malformed> {
        let used = self.exact.is_empty();
        if used { Ok(()) } else { Err(Malformed("exact values are left over")) }
    }
}

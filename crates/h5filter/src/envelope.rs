//! A chunk in which some numbers are *reserved*: cells that hold one get it back exactly, and no
//! other cell does. The bytes are in `docs/filter.md`.
//!
//! The codecs know nothing of this. Cells that hold a reserved number reach them as a NaN, the
//! *marker*, which every codec keeps and predicts around. Any other cell that happens to decode
//! *near* that number moves to the edge of that zone on the side of its original, or to the original
//! if that lies within. It ends between the two, so its error can only shrink.

use crate::error::Error;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Precision, Range, Real};

/// The first byte, where a plain chunk has its version.
const SIGNATURE: u8 = 255;
/// So many NaNs are tried as markers. Data that holds them all is stored exactly.
const MARKERS_TRIED: u32 = 64;
const MAX_RESERVED: usize = 2;
/// The reach of "near", in units in the last place. `ncdump` takes a value within two for missing.
const NEAR: i128 = 8;

/// A number, and the NaN that stands for it inside the envelope.
#[derive(Clone, Copy)]
pub(crate) struct Reserved<T> {
    number: T,
    marker: T,
}

fn same_bits<T: Real>(a: T, b: T) -> bool {
    bytemuck::bytes_of(&a) == bytemuck::bytes_of(&b)
}

fn quiet_nan<T: Real>(payload: u32) -> T {
    match T::PRECISION {
        Precision::F32 => bytemuck::cast(0x7fc0_0000 | payload),
        Precision::F64 => bytemuck::cast(0x7ff8_0000_0000_0000 | u64::from(payload)),
    }
}

/// A value's place among all of its precision, in rising order: neighbours differ by 1.
fn ordinal<T: Real>(value: T) -> i128 {
    let bits: i64 = match T::PRECISION {
        Precision::F32 => flip_negative(bytemuck::cast::<T, i32>(value).into(), i32::MAX.into()),
        Precision::F64 => flip_negative(bytemuck::cast(value), i64::MAX),
    };
    bits.into()
}

fn from_ordinal<T: Real>(place: i128) -> T {
    match T::PRECISION {
        Precision::F32 => bytemuck::cast(flip_negative(place as i64, i32::MAX.into()) as i32),
        Precision::F64 => bytemuck::cast(flip_negative(place as i64, i64::MAX)),
    }
}

/// Between sign-and-magnitude and two's complement, either way.
fn flip_negative(bits: i64, magnitude: i64) -> i64 {
    if bits < 0 { bits ^ magnitude } else { bits }
}

/// The place of the first reserved number that `value` is near.
fn near<T: Real>(reserved: &[Reserved<T>], value: T) -> Option<i128> {
    let mut places = reserved.iter().map(|reserved| ordinal(reserved.number));
    places.find(|place| (ordinal(value) - place).abs() <= NEAR && value.to_f64().is_finite())
}

impl<T: Real> Reserved<T> {
    /// Whether any value in `range` is near the number.
    pub fn is_near(&self, range: Range) -> bool {
        let [least, greatest] = [range.min, range.max].map(|end| ordinal(T::from_f64(end)));
        (least - NEAR..=greatest + NEAR).contains(&ordinal(self.number))
    }
}

/// Replaces each of `numbers` among `values` by a marker that `values` did not hold. If there are
/// too few such markers, it changes nothing.
pub(crate) fn mark<T: Real>(numbers: &[T], values: &mut [T]) -> Option<Vec<Reserved<T>>> {
    let is_free = |marker: &T| !values.iter().any(|value| same_bits(*value, *marker));
    let mut markers = (1..=MARKERS_TRIED).map(quiet_nan).filter(is_free);
    let reserve = |&number| Some(Reserved { number, marker: markers.next()? });
    let reserved: Vec<_> = numbers.iter().map(reserve).collect::<Option<_>>()?;
    for &Reserved { number, marker } in &reserved {
        for value in values.iter_mut() {
            *value = if same_bits(*value, number) { marker } else { *value };
        }
    }
    Some(reserved)
}

/// For each cell that has `decoded` near a reserved number, where it moves to: 0 to 7 for 1 to 8
/// units above that number, and 8 to 15 for 1 to 8 units below.
pub(crate) fn moves<T: Real>(reserved: &[Reserved<T>], marked: &[T], decoded: &[T]) -> Vec<u8> {
    let of_cell = |(&original, &decoded): (&T, &T)| {
        let place = near(reserved, decoded)?;
        // It is not 0, because cells with the number itself are marked.
        let units = (ordinal(original) - place).clamp(-NEAR, NEAR);
        Some(if units > 0 { units - 1 } else { NEAR - 1 - units } as u8)
    };
    marked.iter().zip(decoded).filter_map(of_cell).collect()
}

/// The envelope around `chunk`, or `chunk` itself if it is right as it is.
pub(crate) fn wrap<T: Real>(
    chunk: Vec<u8>,
    reserved: &[Reserved<T>],
    marked: &[T],
    moves: &[u8],
) -> Vec<u8> {
    let is_used = |r: &Reserved<T>| marked.iter().any(|value| same_bits(*value, r.marker));
    if moves.is_empty() && !reserved.iter().any(is_used) {
        return chunk;
    }
    let mut out = vec![SIGNATURE];
    out.put_block(&chunk);
    out.put_varint(reserved.len() as u64);
    for &Reserved { number, marker } in reserved {
        out.put_real(number);
        out.put_real(marker);
    }
    out.extend(moves.chunks(2).map(|pair| pair[0] | pair.get(1).map_or(0, |high| high << 4)));
    out.extend(crc32fast::hash(&out).to_le_bytes());
    out
}

/// A stored chunk, taken out of its envelope if it has one.
pub(crate) struct Opened<'a> {
    pub chunk: &'a [u8],
    /// What follows the chunk in the envelope.
    rest: Option<&'a [u8]>,
}

impl<'a> Opened<'a> {
    pub fn new(stored: &'a [u8]) -> Result<Self, Error> {
        let Some((body @ [SIGNATURE, inside @ ..], sum)) = stored.split_last_chunk() else {
            return Ok(Self { chunk: stored, rest: None });
        };
        if crc32fast::hash(body) != u32::from_le_bytes(*sum) {
            return Err(amric_kernels::Error::Checksum.into());
        }
        let mut input = Reader::new(inside);
        let chunk = input.block().map_err(amric_kernels::Error::from)?;
        Ok(Self { chunk, rest: Some(input.rest()) })
    }

    /// Turns the decoded values of the chunk into those of the dataset.
    pub fn unmark<T: Real>(&self, values: &mut [T]) -> Result<(), Error> {
        let unmarked = self.rest.map_or(Ok(()), |rest| unmark(Reader::new(rest), values));
        Ok(unmarked.map_err(amric_kernels::Error::from)?)
    }
}

fn unmark<T: Real>(mut input: Reader<'_>, values: &mut [T]) -> Result<(), Malformed> {
    let reserved: Vec<Reserved<T>> = (0..input.at_most(MAX_RESERVED)?)
        .map(|_| Ok(Reserved { number: input.real()?, marker: input.real()? }))
        .collect::<Result<_, _>>()?;
    let mut moves = input.rest().iter().flat_map(|byte| [byte & 15, byte >> 4]).map(i128::from);
    for value in values {
        if let Some(found) = reserved.iter().find(|r| same_bits(r.marker, *value)) {
            *value = found.number;
        } else if let Some(place) = near(&reserved, *value) {
            let code = moves.next().ok_or(Malformed("a cell near the fill value has no move"))?;
            *value = from_ordinal(place + if code < NEAR { code + 1 } else { NEAR - 1 - code });
        }
    }
    Ok(())
}

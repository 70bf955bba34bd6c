//! The start of a chunk, and the checksum at its end.

use crate::codec::Codec;
use crate::error::Error;
use crate::layout::Layout;
use amric_core::Precision;
use amric_core::wire::{Malformed, Reader};

const VERSION: u8 = 1;
/// Where the codec and the flags lie.
const CODEC_AT: usize = 1;
const FLAGS_AT: usize = 2;
/// The version, codec, flags and checksum.
const FRAME_BYTES: usize = 7;

const DOUBLE: u8 = 1;
const DROPPED: u8 = 2;
const LOGARITHMIC: u8 = 4;
const KNEES: u8 = 8;
const SHIFTED: u8 = 16;

/// What stands around a codec's body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wrapping {
    /// Whether the codec holds a map of the values.
    pub logarithmic: bool,
    /// Whether that map has knees.
    pub knees: bool,
    /// Whether shifts follow, which keep the sum.
    pub shifted: bool,
}

/// What a chunk says about itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Header {
    /// How the values are coded.
    pub codec: Codec,
    /// The width of the values.
    pub precision: Precision,
    /// The boxes. It lists covered cells only if they were dropped.
    pub layout: Layout,
    /// Whether the layout's covered cells are missing. They decode to a stand-in: the number
    /// nearest to zero in the range of the chunk's finite values, or zero if it had none.
    pub dropped: bool,
    /// Whether the codec holds a map of the values, for a pointwise-relative or mixed bound.
    pub logarithmic: bool,
    /// Whether shifts follow the codec's body, which conserve the sum.
    pub shifted: bool,
    knees: bool,
}

impl Header {
    /// Checks a chunk's checksum and reads its header.
    pub fn read(chunk: &[u8]) -> Result<Self, Error> {
        Ok(Self::open(chunk)?.0)
    }

    pub(crate) fn wrapping(&self) -> Wrapping {
        Wrapping { logarithmic: self.logarithmic, knees: self.knees, shifted: self.shifted }
    }

    pub(crate) fn open(chunk: &[u8]) -> Result<(Self, Reader<'_>), Error> {
        let (body, sum) = chunk.split_last_chunk().ok_or(Error::Checksum)?;
        if crc32fast::hash(body) != u32::from_le_bytes(*sum) {
            return Err(Error::Checksum);
        }
        let mut input = Reader::new(body);
        let version = input.byte()?;
        if version != VERSION {
            return Err(Error::Unknown("version", version));
        }
        let codec = input.byte()?;
        let codec = Codec::from_number(codec).ok_or(Error::Unknown("codec", codec))?;
        let flags = input.byte()?;
        if flags & !(DOUBLE | DROPPED | LOGARITHMIC | KNEES | SHIFTED) != 0 {
            return Err(Error::Unknown("flags", flags));
        }
        let precision = if flags & DOUBLE == 0 { Precision::F32 } else { Precision::F64 };
        let dropped = flags & DROPPED != 0;
        let [logarithmic, knees, shifted] =
            [LOGARITHMIC, KNEES, SHIFTED].map(|flag| flags & flag != 0);
        if knees && !logarithmic {
            return Err(Malformed("it has knees but no map").into());
        }
        let layout = Layout::read(&mut input, dropped)?;
        Ok((Self { codec, precision, layout, dropped, logarithmic, shifted, knees }, input))
    }
}

impl Layout {
    /// The size that no chunk of this layout exceeds, whatever its values and settings: the raw
    /// values, the stored layout, and 7 bytes.
    pub fn max_chunk_bytes(&self, precision: Precision) -> usize {
        let stored = self.stored(self.is_partly_covered()).len();
        self.values() * precision.bytes() + stored + FRAME_BYTES
    }
}

/// Replaces `out` with a header whose codec is still open.
pub(crate) fn begin(precision: Precision, layout: &Layout, dropped: bool, out: &mut Vec<u8>) {
    let flags = DOUBLE * u8::from(precision == Precision::F64) + DROPPED * u8::from(dropped);
    out.clear();
    out.extend([VERSION, 0, flags]);
    out.extend_from_slice(layout.stored(dropped));
}

/// Says in the header how the body turned out to be coded, and appends the checksum.
pub(crate) fn seal(codec: Codec, wrapping: Wrapping, out: &mut Vec<u8>) {
    out[CODEC_AT] = codec as u8;
    out[FLAGS_AT] |= LOGARITHMIC * u8::from(wrapping.logarithmic)
        + KNEES * u8::from(wrapping.knees)
        + SHIFTED * u8::from(wrapping.shifted);
    out.extend(crc32fast::hash(out).to_le_bytes());
}

//! The start of a chunk, and the checksum at its end.

use super::{Error, Layout};
use crate::Codec;
use amr_core::Precision;
use amr_core::wire::Reader;

const VERSION: u8 = 1;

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
    /// Whether the layout's covered cells are missing, and decode to a finite stand-in.
    pub dropped: bool,
}

impl Header {
    /// Checks a chunk's checksum and reads its header.
    pub fn read(chunk: &[u8]) -> Result<Self, Error> {
        Ok(Self::open(chunk)?.0)
    }

    pub(super) fn open(chunk: &[u8]) -> Result<(Self, Reader<'_>), Error> {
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
        let codec = Codec::from_byte(codec).ok_or(Error::Unknown("codec", codec))?;
        let precision = if input.byte()? == 4 { Precision::F32 } else { Precision::F64 };
        let layout = Layout::read(&mut input)?;
        Ok((Self { codec, precision, layout, dropped: false }, input))
    }
}

pub(super) fn begin(codec: Codec, precision: Precision, layout: &Layout, out: &mut Vec<u8>) {
    out.extend([VERSION, codec as u8, precision.bytes() as u8]);
    layout.write(out);
}

pub(super) fn seal(out: &mut Vec<u8>) {
    out.extend(crc32fast::hash(out).to_le_bytes());
}

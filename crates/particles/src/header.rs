//! The frame of a chunk: its header and its checksum.

use crate::layout::{Layout, MAX_COLUMNS, MAX_RUNS};
use crate::settings::Order;
use amric_core::Precision;
use amric_core::wire::{Malformed, Put, Reader};

const VERSION: u8 = 1;
const DOUBLE: u8 = 1;
const PACKED_IDS: u8 = 2;
const DROPPED: u8 = 4;

/// What a chunk holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// What each particle consists of.
    pub layout: Layout,
    /// How many particles each run has.
    pub runs: Vec<usize>,
    /// Whether the order within each run was stored.
    pub order: Order,
}

/// How the body of a chunk is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    /// The rows as they are.
    Raw = 0,
    /// The rows through zstd.
    Zstd = 1,
    /// Columns, in the file's order.
    InFileOrder = 2,
    /// Columns, with each run sorted by id.
    ById = 3,
}

impl Method {
    pub fn read(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        let known = [Self::Raw, Self::Zstd, Self::InFileOrder, Self::ById];
        let method = known.get(usize::from(input.byte()?));
        method.copied().ok_or(Malformed("its method is unknown to this release"))
    }
}

impl Header {
    /// Checks a chunk's checksum, and reads its header.
    pub fn read(chunk: &[u8]) -> Result<Self, Malformed> {
        Ok(Self::open(chunk)?.0)
    }

    /// The particles of all runs.
    pub fn particles(&self) -> usize {
        self.runs.iter().sum()
    }

    /// The header, and a reader of what lies between it and the checksum.
    pub(crate) fn open(chunk: &[u8]) -> Result<(Self, Reader<'_>), Malformed> {
        let (content, checksum) = chunk.split_last_chunk().ok_or(Malformed("it ends too soon"))?;
        if crc32fast::hash(content) != u32::from_le_bytes(*checksum) {
            return Err(Malformed("its checksum does not match"));
        }
        let mut input = Reader::new(content);
        if input.byte()? != VERSION {
            return Err(Malformed("its version is unknown to this release"));
        }
        let flags = input.byte()?;
        if flags & !(DOUBLE | PACKED_IDS | DROPPED) != 0 {
            return Err(Malformed("it has a flag that is unknown to this release"));
        }
        let layout = Layout {
            dims: input.byte()?.into(),
            ints: input.at_most(MAX_COLUMNS)?,
            reals: input.at_most(MAX_COLUMNS)?,
            precision: if flags & DOUBLE == 0 { Precision::F32 } else { Precision::F64 },
            packed_ids: flags & PACKED_IDS != 0,
        };
        if !layout.is_valid() {
            return Err(Malformed("its particles have no position"));
        }
        let mut runs = vec![0; input.at_most(MAX_RUNS)?];
        let mut room = layout.max_particles();
        for count in &mut runs {
            *count = input.at_most(room)?;
            room -= *count;
        }
        let order = if flags & DROPPED == 0 { Order::Keep } else { Order::Drop };
        Ok((Self { layout, runs, order }, input))
    }

    /// Appends a whole chunk.
    pub(crate) fn write_chunk(&self, method: Method, body: &[u8], out: &mut Vec<u8>) {
        let (start, layout) = (out.len(), self.layout);
        let flags = (DOUBLE * u8::from(layout.precision == Precision::F64))
            | (PACKED_IDS * u8::from(layout.packed_ids))
            | (DROPPED * u8::from(self.order == Order::Drop));
        out.extend([VERSION, flags, layout.dims as u8]);
        for &number in [layout.ints, layout.reals, self.runs.len()].iter().chain(&self.runs) {
            out.put_varint(number as u64);
        }
        out.push(method as u8);
        out.extend_from_slice(body);
        let checksum = crc32fast::hash(&out[start..]);
        out.extend(checksum.to_le_bytes());
    }
}

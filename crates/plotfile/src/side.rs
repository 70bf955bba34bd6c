//! The bytes that are not values, particles or regenerated text: `job_info`, a trailer, a gap.

use crate::files::{Extent, Run};
use amric_core::limits::MAX_RAW_BYTES;
use amric_core::wire::{Malformed, Put, Reader};

/// Extents of files, read as one stream that is cut into blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SideBytes {
    extents: Vec<Extent>,
    /// Where each extent ends in the stream.
    ends: Vec<u64>,
}

impl SideBytes {
    /// The bytes in every block but the last.
    pub const BLOCK: u64 = 1 << 23;

    /// No bytes at all.
    pub const NONE: &'static Self = &Self { extents: Vec::new(), ends: Vec::new() };

    /// What `claimed` leaves over of files with these sizes. Claims lie inside their files. If two
    /// overlap, the error is one of them.
    pub fn unclaimed(sizes: &[u64], mut claimed: Vec<Extent>) -> Result<Self, Extent> {
        let ends = sizes.iter().enumerate();
        claimed.retain(|claim| claim.length > 0);
        claimed.extend(ends.map(|(file, &offset)| Extent { file, offset, length: 0 }));
        claimed.sort();
        let mut side = Self::default();
        for claims in claimed.chunk_by(|a, b| a.file == b.file) {
            let mut offset = 0;
            for claim in claims {
                let length = claim.offset.checked_sub(offset).ok_or(*claim)?;
                side.push(Extent { file: claim.file, offset, length });
                offset = claim.end();
            }
        }
        Ok(side)
    }

    /// Appends an extent to the stream.
    pub(crate) fn push(&mut self, extent: Extent) {
        if extent.length > 0 {
            self.ends.push(self.bytes() + extent.length);
            self.extents.push(extent);
        }
    }

    /// The length of the stream.
    pub fn bytes(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The number of blocks.
    pub fn blocks(&self) -> usize {
        self.bytes().div_ceil(Self::BLOCK) as usize
    }

    /// The length of a block.
    pub fn block_bytes(&self, block: usize) -> usize {
        (self.bytes() - block as u64 * Self::BLOCK).min(Self::BLOCK) as usize
    }

    /// Where the bytes of a block belong.
    pub fn runs(&self, block: usize) -> Vec<Run> {
        let start = block as u64 * Self::BLOCK;
        let stop = start + Self::BLOCK;
        let first = self.ends.partition_point(|&end| end <= start);
        let clip = |(extent, &end): (&Extent, &u64)| {
            let begin = end - extent.length;
            let from = begin.max(start);
            let length = end.min(stop).checked_sub(from).filter(|&length| length > 0)?;
            let extent = Extent { offset: extent.offset + (from - begin), length, ..*extent };
            Some(Run { extent, at: (from - start) as usize })
        };
        self.extents[first..].iter().zip(&self.ends[first..]).map_while(clip).collect()
    }

    /// The side bytes of one file, or the first `most` of them. `block_of` gives a whole block.
    pub(crate) fn of_file<E>(
        &self,
        file: usize,
        most: usize,
        mut block_of: impl FnMut(usize) -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        // Extents are in the order of their files, so those of one are a stretch of the stream.
        let bytes_before = |file: usize| {
            let extents = self.extents.partition_point(|extent| extent.file < file);
            self.ends[..extents].last().copied().unwrap_or(0)
        };
        let mut at = bytes_before(file);
        let end = bytes_before(file + 1).min(at.saturating_add(most as u64));
        let mut bytes = Vec::new();
        while at < end {
            let skipped = at % Self::BLOCK;
            let length = (end - at).min(Self::BLOCK - skipped);
            let block = block_of((at / Self::BLOCK) as usize)?;
            bytes.extend(block.iter().skip(skipped as usize).take(length as usize));
            at += length;
        }
        Ok(bytes)
    }

    /// The first file whose side bytes lie elsewhere in `other`, or are more or fewer.
    pub(crate) fn first_difference(&self, other: &Self) -> Option<usize> {
        let same = self.extents.iter().zip(&other.extents).take_while(|(a, b)| a == b).count();
        [self, other].iter().filter_map(|side| Some(side.extents.get(same)?.file)).min()
    }

    /// Appends the stored form.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(self.extents.len() as u64);
        let mut last = 0;
        for extent in &self.extents {
            out.put_varint((extent.file - last) as u64);
            out.put_varint(extent.offset);
            out.put_varint(extent.length);
            last = extent.file;
        }
    }

    /// Reads the stored form. `is_file` says which numbers may be written to.
    pub fn read(
        input: &mut Reader<'_>,
        is_file: impl Fn(usize) -> bool,
    ) -> Result<Self, Malformed> {
        let (mut side, mut file) = (Self::default(), 0);
        for _ in 0..input.count()? {
            file += input.at_most(u32::MAX as usize)?;
            let offset = input.at_most(MAX_RAW_BYTES as usize)? as u64;
            let length = input.at_most((MAX_RAW_BYTES - side.bytes()) as usize)? as u64;
            if !is_file(file) {
                return Err(Malformed("side bytes belong to no file"));
            }
            side.push(Extent { file, offset, length });
        }
        Ok(side)
    }
}

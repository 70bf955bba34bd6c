//! How the data is cut into blocks and groups, and where each record of the trailer lies.

use std::ops::Range;

/// The most parity, as a share of the data.
pub const MAX_SHARE: f64 = 0.5;

pub(crate) const HEADER_BYTES: usize = 36;
pub(crate) const TABLE_COPIES: usize = 3;

const MIN_BLOCK_BYTES: u64 = 4096;
/// With up to 128 blocks of parity, which is 3%, the code's transform has 4096 points.
const MAX_GROUP_BLOCKS: usize = 4096 - 128;
/// A bad sector may straddle two blocks, so even the smallest file survives two of them.
const MIN_GROUP_PARITY: usize = 4;
/// The most memory that coding a group takes.
const WORK_BYTES: usize = 64 << 20;

/// All that decides the place of every byte of a protected file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    data_bytes: u64,
    group_parity: usize,
}

/// A piece of the trailer, which starts with a header of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Record {
    /// A copy of the checksums of all data blocks.
    Table(usize),
    /// A block of parity.
    Parity(usize),
}

impl Layout {
    /// Parity of `share` of the data, rounded up, and at most [`MAX_SHARE`].
    pub fn with_share(data_bytes: u64, share: f64) -> Self {
        let largest_group = Self { data_bytes, group_parity: 0 }.members(0).len();
        let wanted = (largest_group as f64 * share.min(MAX_SHARE)).ceil() as usize;
        Self { data_bytes, group_parity: wanted.max(MIN_GROUP_PARITY) }
    }

    /// The layout that a header describes, if it is one that a writer chooses.
    pub(crate) fn stored(data_bytes: u64, group_parity: usize) -> Option<Self> {
        let most = Self::with_share(data_bytes, MAX_SHARE).group_parity;
        let valid = data_bytes > 0 && (MIN_GROUP_PARITY..=most).contains(&group_parity);
        valid.then_some(Self { data_bytes, group_parity })
    }

    /// The size of the file without its trailer.
    pub fn data_bytes(&self) -> u64 {
        self.data_bytes
    }

    /// The size of the file with its trailer.
    pub fn file_bytes(&self) -> u64 {
        self.start(Record::Table(TABLE_COPIES - 1)) + (HEADER_BYTES + self.table_bytes()) as u64
    }

    /// Blocks grow as the root of the file, so that the table never passes four of them, and a
    /// larger file still survives more scattered faults.
    pub fn block_bytes(&self) -> usize {
        self.data_bytes.isqrt().next_power_of_two().max(MIN_BLOCK_BYTES) as usize
    }

    /// The number of groups, each of which is repaired by itself.
    pub fn groups(&self) -> usize {
        self.blocks().div_ceil(MAX_GROUP_BLOCKS).max(1)
    }

    /// The blocks of parity that each group has.
    pub fn group_parity(&self) -> usize {
        self.group_parity
    }

    pub(crate) fn blocks(&self) -> usize {
        self.data_bytes.div_ceil(self.block_bytes() as u64) as usize
    }

    /// The bytes of a data block. The last may be short, and is coded as if zeros followed it.
    pub(crate) fn block(&self, block: usize) -> Range<u64> {
        let size = self.block_bytes() as u64;
        block as u64 * size..((block as u64 + 1) * size).min(self.data_bytes)
    }

    /// The data blocks of a group. Neighbours belong to different groups, so that all groups share
    /// a long burst evenly.
    pub(crate) fn members(&self, group: usize) -> impl ExactSizeIterator<Item = usize> + use<> {
        (group..self.blocks()).step_by(self.groups())
    }

    /// The parity of a group, which is dealt out in the same way.
    pub(crate) fn parity_of(&self, group: usize) -> impl Iterator<Item = Record> + use<> {
        (group..self.parity_blocks()).step_by(self.groups()).map(Record::Parity)
    }

    pub(crate) fn parity_blocks(&self) -> usize {
        self.groups() * self.group_parity
    }

    pub(crate) fn table_bytes(&self) -> usize {
        size_of::<u32>() * self.blocks()
    }

    /// Where a record's header starts. The tables lie before, amid and after the parity.
    pub(crate) fn start(&self, record: Record) -> u64 {
        let half = self.parity_blocks() / 2;
        let (tables_before, parity_before) = match record {
            Record::Table(copy) => (copy, [0, half, self.parity_blocks()][copy]),
            Record::Parity(number) => (if number < half { 1 } else { 2 }, number),
        };
        let tables = tables_before as u64 * (HEADER_BYTES + self.table_bytes()) as u64;
        self.data_bytes + tables + parity_before as u64 * (HEADER_BYTES + self.block_bytes()) as u64
    }

    /// The bytes that follow a record's header.
    pub(crate) fn payload(&self, record: Record) -> Range<u64> {
        let length = match record {
            Record::Table(_) => self.table_bytes(),
            Record::Parity(_) => self.block_bytes(),
        };
        let start = self.start(record) + HEADER_BYTES as u64;
        start..start + length as u64
    }

    /// How much of each block is coded at a time. The code treats every 64 bytes of a block apart
    /// from the rest, so this decides the memory and no byte.
    pub(crate) fn slice_bytes(&self) -> usize {
        let points = self.group_parity.next_power_of_two() + self.members(0).len();
        self.block_bytes().min(WORK_BYTES / points.next_power_of_two())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_tile_the_trailer() {
        for bytes in [1, 4096, 250_000, 30_000_000, 5_000_000_000] {
            let layout = Layout::with_share(bytes, 0.02);
            let parity = (0..layout.groups()).flat_map(|group| layout.parity_of(group));
            let mut records: Vec<_> = (0..TABLE_COPIES).map(Record::Table).chain(parity).collect();
            records.sort_by_key(|&record| layout.start(record));
            let mut end = bytes;
            for record in records {
                assert_eq!(layout.start(record), end);
                end = layout.payload(record).end;
            }
            assert_eq!(layout.file_bytes(), end);
        }
    }

    #[test]
    fn the_trailer_is_its_share_and_little_more() {
        let trailer = |bytes| Layout::with_share(bytes, 0.02).file_bytes() - bytes;
        assert!((16_384..18_000).contains(&trailer(250_000)));
        for bytes in [30_000_000, 5_000_000_000, 1 << 44] {
            assert!((0.02..0.022).contains(&(trailer(bytes) as f64 / bytes as f64)), "{bytes}");
        }
    }
}

//! Checks every byte of a protected file.

use crate::layout::{Record, TABLE_COPIES};
use crate::medium::{self, Watcher};
use crate::record::Trailer;
use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::ops::Range;

/// Which blocks and records of a file are damaged.
#[derive(Clone, Debug)]
pub struct Survey {
    /// What the file should be.
    pub trailer: Trailer,
    /// The size that it has.
    pub(crate) file_bytes: u64,
    /// Data blocks that are wrong, or that no table can vouch for.
    pub(crate) bad_blocks: BTreeSet<usize>,
    pub(crate) bad_records: BTreeSet<Record>,
}

impl Survey {
    /// Reads all of a file that has this trailer.
    pub fn of(file: &File, trailer: Trailer, watcher: Watcher<'_>) -> io::Result<Self> {
        let layout = trailer.layout;
        let found = medium::table(file, &layout, watcher)?;
        let is_right = |table: &Vec<u8>| crc32fast::hash(table) == trailer.table_sum;
        // Data that is intact needs no stored table.
        let mut right = Some(found.clone()).filter(is_right);
        let mut bad_records = BTreeSet::new();
        for record in (0..TABLE_COPIES).map(Record::Table) {
            match trailer.read(file, record)?.filter(is_right) {
                Some(table) => right = Some(table),
                None => drop(bad_records.insert(record)),
            }
        }
        for record in (0..layout.parity_blocks()).map(Record::Parity) {
            if trailer.read(file, record)?.is_none() {
                bad_records.insert(record);
            }
            watcher(layout.block_bytes())?;
        }
        let sum = |table: &[u8], block: usize| table.as_chunks::<4>().0[block];
        let is_bad = |&block: &usize| {
            right.as_ref().is_none_or(|right| sum(right, block) != sum(&found, block))
        };
        let bad_blocks = (0..layout.blocks()).filter(is_bad).collect();
        Ok(Self { trailer, file_bytes: file.metadata()?.len(), bad_blocks, bad_records })
    }

    /// Whether the file is exactly as it was written.
    pub fn is_intact(&self) -> bool {
        self.bad_blocks.is_empty()
            && self.bad_records.is_empty()
            && self.file_bytes == self.trailer.layout.file_bytes()
    }

    /// The number of damaged blocks of data.
    pub fn damaged_blocks(&self) -> usize {
        self.bad_blocks.len()
    }

    /// The number of damaged tables and blocks of parity.
    pub fn damaged_records(&self) -> usize {
        self.bad_records.len()
    }

    /// How many more blocks a group can lose, or `None` if it has lost too many.
    pub(crate) fn spare(&self, group: usize) -> Option<usize> {
        let layout = &self.trailer.layout;
        let parity = layout.parity_of(group).filter(|record| !self.bad_records.contains(record));
        let lost = layout.members(group).filter(|block| self.bad_blocks.contains(block));
        parity.count().checked_sub(lost.count())
    }

    /// How many more blocks may be lost, wherever they lie; `None` if some are beyond repair.
    pub fn margin(&self) -> Option<usize> {
        (0..self.trailer.layout.groups()).map(|group| self.spare(group)).min().flatten()
    }

    /// The bytes of the data that cannot be rebuilt, in order.
    pub fn beyond_repair(&self) -> Vec<Range<u64>> {
        let layout = &self.trailer.layout;
        let spare: Vec<_> = (0..layout.groups()).map(|group| self.spare(group)).collect();
        let is_lost = |block: &usize| spare[block % spare.len()].is_none();
        let lost: Vec<_> = self.bad_blocks.iter().copied().filter(is_lost).collect();
        let bytes =
            |run: &[usize]| layout.block(run[0]).start..layout.block(run[run.len() - 1]).end;
        lost.chunk_by(|a, b| a + 1 == *b).map(bytes).collect()
    }
}

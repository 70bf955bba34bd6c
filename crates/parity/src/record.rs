//! The header of a record. Each describes the whole file, so any one that survives finds the rest.

use crate::layout::{HEADER_BYTES, Layout, Record, TABLE_COPIES};
use crate::medium::{self, STEP_BYTES};
use std::fs::File;
use std::io;

const MAGIC: &[u8; 8] = b"amricRS1";

/// What every record of one file says alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trailer {
    /// Where everything lies.
    pub layout: Layout,
    /// The checksum of the table, and thus of all the data.
    pub(crate) table_sum: u32,
}

impl Trailer {
    /// Searches the file for a record, from its end back to `lowest`, before which there is only
    /// data. A file without one has no parity, or has lost all of it.
    pub fn find(file: &File, lowest: u64) -> io::Result<Option<Self>> {
        let (mut end, mut window) = (file.metadata()?.len(), Vec::new());
        while end > lowest {
            let start = end.saturating_sub(STEP_BYTES as u64).max(lowest);
            window.resize((end - start) as usize + HEADER_BYTES, 0);
            medium::read(file, start, &mut window)?;
            let parse = |at: usize| Self::parse(window[at..].first_chunk()?, start + at as u64);
            if let Some(trailer) = memchr::memmem::rfind_iter(&window, MAGIC).find_map(parse) {
                return Ok(Some(trailer));
            }
            end = start;
        }
        Ok(None)
    }

    /// The header of a record whose payload has this checksum.
    pub(crate) fn header(&self, record: Record, payload_sum: u32) -> Vec<u8> {
        let number = match record {
            Record::Table(copy) => copy,
            Record::Parity(number) => TABLE_COPIES + number,
        };
        let words = [self.layout.group_parity() as u32, self.table_sum, number as u32, payload_sum];
        let mut header = MAGIC.to_vec();
        header.extend(self.layout.data_bytes().to_le_bytes());
        header.extend(words.into_iter().flat_map(u32::to_le_bytes));
        header.extend(crc32fast::hash(&header).to_le_bytes());
        header
    }

    /// Reads a header that was found at `offset`. It counts only in the place that it gives itself,
    /// since the data may hold another protected file.
    fn parse(header: &[u8; HEADER_BYTES], offset: u64) -> Option<Self> {
        let (data_bytes, words) = header[MAGIC.len()..].split_first_chunk()?;
        let data_bytes = Some(u64::from_le_bytes(*data_bytes)).filter(|&bytes| bytes <= offset)?;
        let word = |n: usize| u32::from_le_bytes(words.as_chunks().0[n]);
        let layout = Layout::stored(data_bytes, word(0) as usize)?;
        let record = match (word(2) as usize).checked_sub(TABLE_COPIES) {
            None => Record::Table(word(2) as usize),
            Some(number) if number < layout.parity_blocks() => Record::Parity(number),
            Some(_) => return None,
        };
        let trailer = Self { layout, table_sum: word(1) };
        let intact = trailer.header(record, word(3)) == header && layout.start(record) == offset;
        intact.then_some(trailer)
    }

    /// A record's payload, if it and its header are intact.
    pub(crate) fn read(&self, file: &File, record: Record) -> io::Result<Option<Vec<u8>>> {
        let start = self.layout.start(record);
        let mut bytes = vec![0; (self.layout.payload(record).end - start) as usize];
        medium::read(file, start, &mut bytes)?;
        let payload = bytes.split_off(HEADER_BYTES);
        Ok((self.header(record, crc32fast::hash(&payload)) == bytes).then_some(payload))
    }
}

//! Reading a file that may be cut short or have unreadable sectors.

use crate::layout::Layout;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// Is told of the bytes that have been read, and ends the work by returning an error.
pub type Watcher<'a> = &'a dyn Fn(usize) -> io::Result<()>;

const SECTOR_BYTES: usize = 4096;
/// The size of a read that goes straight through the file.
pub(crate) const STEP_BYTES: usize = 1 << 20;

/// Fills `bytes` from `offset` on. What lies past the end or in a bad sector reads as zeros, which
/// the checksums then find.
pub(crate) fn read(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    let is_loss = |error: &io::Error| {
        error.kind() == io::ErrorKind::UnexpectedEof || error.raw_os_error() == Some(libc::EIO)
    };
    match file.read_exact_at(bytes, offset) {
        Err(error) if is_loss(&error) => {}
        other => return other,
    }
    for (at, sector) in (offset..).step_by(SECTOR_BYTES).zip(bytes.chunks_mut(SECTOR_BYTES)) {
        sector.fill(0);
        match file.read_at(sector, at) {
            Err(error) if !is_loss(&error) => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// Fills `slice` with the bytes of `range` from `skipped` on, and with zeros after its end.
pub(crate) fn read_slice(
    file: &File,
    range: Range<u64>,
    skipped: usize,
    slice: &mut [u8],
) -> io::Result<()> {
    let start = range.start + skipped as u64;
    let length = range.end.saturating_sub(start).min(slice.len() as u64);
    let (bytes, padding) = slice.split_at_mut(length as usize);
    padding.fill(0);
    read(file, start, bytes)
}

/// The table of the data as it is now: the CRC-32 of each block.
pub(crate) fn table(file: &File, layout: &Layout, watcher: Watcher<'_>) -> io::Result<Vec<u8>> {
    let (mut table, mut buffer) = (Vec::new(), vec![0; layout.block_bytes().max(64 << 10)]);
    for start in (0..layout.data_bytes()).step_by(buffer.len()) {
        let length = (layout.data_bytes() - start).min(buffer.len() as u64) as usize;
        read(file, start, &mut buffer[..length])?;
        let blocks = buffer[..length].chunks(layout.block_bytes());
        table.extend(blocks.flat_map(|block| crc32fast::hash(block).to_le_bytes()));
        watcher(length)?;
    }
    Ok(table)
}

/// Copies the first `bytes` of a file, with zeros for what cannot be read.
pub fn copy_start(from: &File, to: &File, bytes: u64, watcher: Watcher<'_>) -> io::Result<()> {
    let mut buffer = vec![0; STEP_BYTES];
    for start in (0..bytes).step_by(STEP_BYTES) {
        let step = &mut buffer[..(bytes - start).min(STEP_BYTES as u64) as usize];
        read(from, start, step)?;
        to.write_all_at(step, start)?;
        watcher(step.len())?;
    }
    Ok(())
}

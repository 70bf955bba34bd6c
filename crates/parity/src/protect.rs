//! Writes the trailer.

use crate::layout::{Layout, Record, TABLE_COPIES};
use crate::medium::{self, Watcher};
use crate::record::Trailer;
use reed_solomon_simd::engine::{DefaultEngine, Engine, Naive};
use reed_solomon_simd::rate::{DefaultRateEncoder, RateEncoder};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// The vector engine first builds 8 MB of tables, which takes longer than coding this many bytes
/// without them. Both give the same parity.
const SMALL_FILE_BYTES: u64 = 2 << 20;

/// Appends parity of `share` of its size to a file that is not empty. It reads the file twice.
pub fn protect(file: &File, share: f64, watcher: Watcher<'_>) -> io::Result<Layout> {
    let layout = Layout::with_share(file.metadata()?.len(), share);
    append(file, layout, &medium::table(file, &layout, watcher)?, watcher).map(|()| layout)
}

/// Writes the trailer of data that has this `table`.
pub(crate) fn append(
    file: &File,
    layout: Layout,
    table: &[u8],
    watcher: Watcher<'_>,
) -> io::Result<()> {
    let trailer = Trailer { layout, table_sum: crc32fast::hash(table) };
    for record in (0..TABLE_COPIES).map(Record::Table) {
        file.write_all_at(&trailer.header(record, trailer.table_sum), layout.start(record))?;
        file.write_all_at(table, layout.payload(record).start)?;
    }
    if layout.data_bytes() <= SMALL_FILE_BYTES {
        write_parity(file, &trailer, Naive::new(), watcher)
    } else {
        write_parity(file, &trailer, DefaultEngine::new(), watcher)
    }
}

fn write_parity(
    file: &File,
    trailer: &Trailer,
    engine: impl Engine,
    watcher: Watcher<'_>,
) -> io::Result<()> {
    let layout = trailer.layout;
    let (parity, mut slice) = (layout.group_parity(), vec![0; layout.slice_bytes()]);
    let encoder = DefaultRateEncoder::new(1, 1, slice.len(), engine, None);
    let mut encoder = encoder.map_err(io::Error::other)?;
    for group in 0..layout.groups() {
        let members = layout.members(group).len();
        encoder.reset(members, parity, slice.len()).map_err(io::Error::other)?;
        let mut sums = vec![crc32fast::Hasher::new(); parity];
        for skipped in (0..layout.block_bytes()).step_by(slice.len()) {
            for block in layout.members(group) {
                medium::read_slice(file, layout.block(block), skipped, &mut slice)?;
                encoder.add_original_shard(&slice).map_err(io::Error::other)?;
            }
            let coded = encoder.encode().map_err(io::Error::other)?;
            let records = layout.parity_of(group).zip(&mut sums);
            for ((record, sum), bytes) in records.zip(coded.recovery_iter()) {
                file.write_all_at(bytes, layout.payload(record).start + skipped as u64)?;
                sum.update(bytes);
            }
            watcher(members * slice.len())?;
        }
        for (record, sum) in layout.parity_of(group).zip(sums) {
            file.write_all_at(&trailer.header(record, sum.finalize()), layout.start(record))?;
        }
    }
    Ok(())
}

//! Rebuilds damaged blocks from the rest of their groups.

use crate::medium::{self, Watcher};
use crate::protect::append;
use crate::survey::Survey;
use reed_solomon_simd::ReedSolomonDecoder;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// Writes the file that was surveyed into the empty file `to`, with every block rebuilt that can be.
/// If that is all of them, the trailer is made anew, and `to` is the original. If not, it keeps the
/// old trailer, so that what is wrong with it can still be found.
pub fn repair(from: &File, survey: &Survey, to: &File, watcher: Watcher<'_>) -> io::Result<()> {
    let layout = survey.trailer.layout;
    medium::copy_start(from, to, survey.file_bytes.min(layout.file_bytes()), watcher)?;
    for group in 0..layout.groups() {
        let damaged = layout.members(group).any(|block| survey.bad_blocks.contains(&block));
        if damaged && survey.spare(group).is_some() {
            rebuild(to, survey, group, watcher)?;
        }
    }
    let table = medium::table(to, &layout, watcher)?;
    if crc32fast::hash(&table) == survey.trailer.table_sum {
        append(to, layout, &table, watcher)?;
    }
    Ok(())
}

fn rebuild(file: &File, survey: &Survey, group: usize, watcher: Watcher<'_>) -> io::Result<()> {
    let layout = survey.trailer.layout;
    let (members, mut slice): (Vec<_>, _) =
        (layout.members(group).collect(), vec![0; layout.slice_bytes()]);
    let decoder = ReedSolomonDecoder::new(members.len(), layout.group_parity(), slice.len());
    let mut decoder = decoder.map_err(io::Error::other)?;
    for skipped in (0..layout.block_bytes()).step_by(slice.len()) {
        for (place, block) in members.iter().enumerate() {
            if !survey.bad_blocks.contains(block) {
                medium::read_slice(file, layout.block(*block), skipped, &mut slice)?;
                decoder.add_original_shard(place, &slice).map_err(io::Error::other)?;
            }
        }
        for (place, record) in layout.parity_of(group).enumerate() {
            if !survey.bad_records.contains(&record) {
                medium::read_slice(file, layout.payload(record), skipped, &mut slice)?;
                decoder.add_recovery_shard(place, &slice).map_err(io::Error::other)?;
            }
        }
        for (place, bytes) in decoder.decode().map_err(io::Error::other)?.restored_original_iter() {
            let block = layout.block(members[place]);
            let start = block.start + skipped as u64;
            let length = block.end.saturating_sub(start).min(bytes.len() as u64);
            file.write_all_at(&bytes[..length as usize], start)?;
        }
        watcher(0)?;
    }
    Ok(())
}

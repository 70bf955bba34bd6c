//! Reads an archive by its map, and without HDF5.

use crate::error::{Error, Result};
use crate::format::map::{HEAD_BYTES, MAGIC, Map, Stretch};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// The bytes that are searched at a time.
const WINDOW_BYTES: u64 = 1 << 16;

/// A file in which a map has been found.
pub struct Mapped {
    file: File,
    file_bytes: u64,
    pub map: Map,
}

impl Mapped {
    /// Looks for a map at the file's start, and then from its end back, through at most `reach`.
    pub fn find(path: &Path, reach: u64) -> Result<Option<Self>> {
        let file = File::open(path).map_err(Error::io(path))?;
        let file_bytes = file.metadata().map_err(Error::io(path))?.len();
        let windows = file_bytes.saturating_sub(reach) / WINDOW_BYTES..=file_bytes / WINDOW_BYTES;
        let search = |window: u64| {
            let offset = window * WINDOW_BYTES;
            let length = (file_bytes - offset).min(WINDOW_BYTES + HEAD_BYTES as u64) as usize;
            let bytes = read(&file, file_bytes, Stretch { offset, length })?;
            memchr::memmem::find_iter(&bytes, MAGIC).find_map(|at| {
                let copy = Map::claimed(bytes[at..].first_chunk()?, offset + at as u64)?;
                Map::read(&read(&file, file_bytes, copy)?)
            })
        };
        let map = std::iter::once(0).chain(windows.rev()).find_map(search);
        Ok(map.map(|map| Self { file, file_bytes, map }))
    }

    /// The bytes, unless they lie past the file's end or in a bad sector.
    pub fn read(&self, stretch: Stretch) -> Option<Vec<u8>> {
        read(&self.file, self.file_bytes, stretch)
    }
}

fn read(file: &File, file_bytes: u64, Stretch { offset, length }: Stretch) -> Option<Vec<u8>> {
    let mut bytes = (offset + length as u64 <= file_bytes).then(|| vec![0; length])?;
    file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
}

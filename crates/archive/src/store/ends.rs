//! What the two ends of a file say about it: whether it is HDF5, and whether parity follows that.

use super::mapped::Mapped;
use crate::error::{Error, Result};
use amric_parity::Trailer;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// The size of the superblock that every archive has, and the place in it of the file's length.
const SUPERBLOCK_BYTES: u64 = 48;
const LENGTH_AT: usize = 28;
/// So much of a foreign file's end is searched for signs that it was an archive.
const TAIL_BYTES: u64 = 1 << 22;

fn superblock(path: &Path) -> Result<Vec<u8>> {
    let (mut bytes, file) = (Vec::new(), File::open(path).map_err(Error::io(path))?);
    file.take(SUPERBLOCK_BYTES).read_to_end(&mut bytes).map_err(Error::io(path))?;
    Ok(bytes)
}

/// Whether a file starts as every archive does.
pub fn has_signature(path: &Path) -> Result<bool> {
    Ok(superblock(path)?.starts_with(SIGNATURE))
}

/// Whether a file of this size that has lost its signature has a map or parity where an archive has.
pub fn was_archive(path: &Path, file_bytes: u64) -> Result<bool> {
    let file = File::open(path).map_err(Error::io(path))?;
    let trailer = Trailer::find(&file, file_bytes.saturating_sub(TAIL_BYTES));
    Ok(trailer.map_err(Error::io(path))?.is_some() || Mapped::find(path, TAIL_BYTES)?.is_some())
}

/// The parity of an archive, which may be damaged. A sound one that has none is not searched.
pub fn find_trailer(path: &Path) -> Result<Option<Trailer>> {
    let stated_length = || {
        let bytes = superblock(path).ok()?;
        let length = u64::from_le_bytes(*bytes.get(LENGTH_AT..)?.first_chunk()?);
        // HDF5 checks the superblock's checksum, and that the file is as long as it says.
        crate::h5::open(path).ok().map(|_| length)
    };
    let file = File::open(path).map_err(Error::io(path))?;
    let lowest = stated_length().filter(|&length| length <= file.metadata().map_or(0, |m| m.len()));
    Trailer::find(&file, lowest.unwrap_or(0)).map_err(Error::io(path))
}

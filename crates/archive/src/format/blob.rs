//! Bytes that are stored whole: a zstd frame and a checksum.

use amric_core::wire::Malformed;
use std::io::{self, Read};

/// The zstd level for metadata, which is small unless there are very many boxes.
pub const THOROUGH: i32 = 9;
/// The most that the metadata may unpack to.
pub const MAX_METADATA_BYTES: usize = 1 << 30;

/// The zstd level for this many side bytes in all. A little text is worth care, since it can be a
/// tenth of a small archive; gigabytes of particles are not.
pub fn side_level(bytes: u64) -> i32 {
    if bytes <= 1 << 19 { 12 } else { 3 }
}

/// Compresses and [seals](seal).
pub fn pack(bytes: &[u8], level: i32) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(bytes, level).map(seal)
}

/// Appends the checksum.
pub fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// The bytes before the checksum, if it holds.
pub fn unseal(sealed: &[u8]) -> Result<&[u8], Malformed> {
    let intact = |(bytes, sum): &(&[u8], &[u8; 4])| crc32fast::hash(bytes).to_le_bytes() == **sum;
    let parts = sealed.split_last_chunk().filter(intact);
    Ok(parts.ok_or(Malformed("its checksum does not match its bytes"))?.0)
}

/// What was packed, if the checksum holds and it is at most `limit` bytes.
pub fn unpack(blob: &[u8], limit: usize) -> Result<Vec<u8>, Malformed> {
    let frame = unseal(blob)?;
    let mut bytes = Vec::new();
    let decoder = zstd::Decoder::with_buffer(frame);
    match decoder.and_then(|decoder| decoder.take(limit as u64 + 1).read_to_end(&mut bytes)) {
        Ok(length) if length <= limit => Ok(bytes),
        Ok(_) => Err(Malformed("it is larger than the limit")),
        Err(_) => Err(Malformed("it is not a zstd frame")),
    }
}

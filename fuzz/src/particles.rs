//! Chunks of particles whose checksum is made to match, so that inputs reach the codec.

use amric_particles::{Decoder, Header};
use std::path::Path;

/// Larger chunks only make each run slow.
const MOST_BYTES: usize = 1 << 20;
const CHECKSUM_BYTES: usize = 4;

pub fn try_chunk(body: &[u8]) -> bool {
    let chunk = [body, &crc32fast::hash(body).to_le_bytes()].concat();
    let is_small = |header: Header| {
        header.runs.iter().sum::<usize>().saturating_mul(header.layout.row_bytes()) <= MOST_BYTES
    };
    Header::read(&chunk).is_ok_and(is_small)
        && Decoder::default().decode(&chunk, &mut Vec::new()).is_ok()
}

/// The codec's frozen chunks, which have each of its features.
pub fn seeds() -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/particles/tests/frozen");
    let entries = folder.read_dir().expect("the frozen chunks");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("a frozen chunk").path()).collect();
    paths.retain(|path| path.extension() == Some("chunk".as_ref()));
    paths.sort();
    let body = |mut chunk: Vec<u8>| {
        chunk.truncate(chunk.len() - CHECKSUM_BYTES);
        chunk
    };
    paths.iter().map(|path| body(std::fs::read(path).expect("a frozen chunk"))).collect()
}

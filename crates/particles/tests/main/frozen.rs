//! Chunks of earlier releases, which every later one must read. Never replace one.

use crate::samples::samples;
use std::path::Path;

#[test]
fn frozen_chunks_hold_their_particles_to_the_bit() {
    for (name, case) in samples() {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/frozen/v1-{name}.chunk"));
        let rows = case.check_chunk(&std::fs::read(&path).unwrap());
        let checksum = std::fs::read_to_string(path.with_extension("crc32")).unwrap();
        assert_eq!(format!("{:08x}", crc32fast::hash(&rows)), checksum.trim(), "{name}");
    }
}

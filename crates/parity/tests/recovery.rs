//! Damage within the parity is repaired exactly, and damage past it is never called repaired.
//!
//! `AMRIC_PARITY_TRIALS=1000` makes the number of seeded faults of each kind that large.

use amric_parity::{Survey, Trailer, protect, repair};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;

const SECTOR: usize = 4096;

fn trials() -> usize {
    std::env::var("AMRIC_PARITY_TRIALS").map_or(3, |count| count.parse().unwrap())
}

fn file_of(bytes: &[u8]) -> File {
    let file = tempfile::tempfile().unwrap();
    file.write_all_at(bytes, 0).unwrap();
    file
}

fn bytes_of(mut file: File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).unwrap();
    bytes
}

fn with_parity(data: &[u8]) -> Vec<u8> {
    let file = file_of(data);
    protect(&file, 0.02, &|_| Ok(())).unwrap();
    bytes_of(file)
}

fn protected_noise(length: usize) -> Vec<u8> {
    let mut data = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut data);
    with_parity(&data)
}

fn survey(file: &File) -> Survey {
    Survey::of(file, Trailer::find(file, 0).unwrap().unwrap(), &|_| Ok(())).unwrap()
}

/// What is found in a copy of `intact` after `damage`, and what that is repaired to.
fn after(intact: &[u8], damage: impl FnOnce(&mut Vec<u8>)) -> (Survey, Vec<u8>) {
    let mut bytes = intact.to_vec();
    damage(&mut bytes);
    let (damaged, repaired) = (file_of(&bytes), file_of(&[]));
    let found = survey(&damaged);
    assert_eq!(found.is_intact(), bytes == intact);
    repair(&damaged, &found, &repaired, &|_| Ok(())).unwrap();
    (found, bytes_of(repaired))
}

#[track_caller]
fn assert_repaired(intact: &[u8], damage: impl FnOnce(&mut Vec<u8>)) {
    let (found, repaired) = after(intact, damage);
    assert!(found.margin().is_some() && found.beyond_repair().is_empty());
    assert!(repaired == intact);
}

fn zero(bytes: &mut [u8], start: usize, length: usize) {
    let end = bytes.len().min(start + length);
    bytes[start..end].fill(0);
}

#[test]
fn two_percent_of_parity_repair_a_file_of_30_megabytes() {
    let intact = protected_noise(30_000_001);
    let (size, mut random) = (intact.len(), fastrand::Rng::with_seed(1));
    let burst = size / 100;
    for _ in 0..trials() {
        assert_repaired(&intact, |bytes| bytes[random.usize(..size)] ^= 1 << random.u8(..8));
        assert_repaired(&intact, |bytes| zero(bytes, random.usize(..size - burst), burst));
        assert_repaired(&intact, |bytes| {
            (0..20).for_each(|_| zero(bytes, random.usize(..size), SECTOR));
        });
    }
    for start in [0, 30_000_000 - burst / 2, 30_000_000 - SECTOR, size - burst] {
        assert_repaired(&intact, |bytes| zero(bytes, start, burst));
    }
    assert_repaired(&intact, |bytes| bytes.truncate(size - burst));
}

#[test]
fn groups_share_a_burst_and_one_can_be_lost_alone() {
    let intact = protected_noise(33_000_000);
    let layout = survey(&file_of(&intact)).trailer.layout;
    let (block, parity) = (layout.block_bytes(), layout.group_parity());
    assert_eq!(layout.groups(), 2);
    assert_repaired(&intact, |bytes| zero(bytes, 7 * block, 2 * parity * block));

    let (found, best) = after(&intact, |bytes| zero(bytes, 0, (2 * parity + 1) * block));
    let even = |n| (2 * n * block) as u64..((2 * n + 1) * block) as u64;
    assert_eq!(found.margin(), None);
    assert_eq!(found.beyond_repair(), (0..=parity).map(even).collect::<Vec<_>>());
    assert!(best[block..2 * block] == intact[block..2 * block]);
    assert_eq!(survey(&file_of(&best)).beyond_repair(), found.beyond_repair());
}

#[test]
fn a_small_file_survives_any_sector_and_notices_any_byte() {
    for length in [1, 50_000] {
        let intact = protected_noise(length);
        for start in (0..intact.len()).step_by(1024) {
            assert_repaired(&intact, |bytes| zero(bytes, start, SECTOR));
        }
        for at in (length..intact.len()).step_by(13) {
            let file = file_of(&intact);
            file.write_all_at(&[!intact[at]], at as u64).unwrap();
            assert!(!survey(&file).is_intact(), "{at}");
        }
        assert_repaired(&intact, |bytes| bytes.truncate(bytes.len() - 1));
        assert_repaired(&intact, |bytes| bytes.push(0));
    }
}

#[test]
fn the_margin_counts_down_to_the_last_block() {
    let intact = protected_noise(100_000);
    let margin = |blocks| after(&intact, |bytes| zero(bytes, 0, blocks * SECTOR)).0.margin();
    assert_eq!([0, 1, 4, 5].map(margin), [Some(4), Some(3), Some(0), None]);
}

#[test]
fn a_protected_file_inside_the_data_is_not_taken_for_the_trailer() {
    let mut outer = vec![7; 100];
    outer.extend(protected_noise(10_000));
    assert_eq!(Trailer::find(&file_of(&outer), 0).unwrap(), None);
    assert_repaired(&with_parity(&outer), |bytes| zero(bytes, 0, SECTOR));
}

/// Parity is read for years, so no release of the Reed-Solomon crate may change it.
#[test]
fn the_trailer_keeps_its_bytes() {
    let checksum = |length: u32| {
        let byte = |place: u32| (place.wrapping_mul(place) >> 7) as u8;
        crc32fast::hash(&with_parity(&(0..length).map(byte).collect::<Vec<_>>()))
    };
    assert_eq!([100_000, 3_000_000].map(checksum), [2_361_959_551, 306_822_515]);
}

//! The right bytes reach the right places, and no others change.

use crate::{Write, create, on_ranks, options};
use amric_mpi_writer::{Extent, MAX_CALL_BYTES, Options, SharedFile};
use fastrand::Rng;
use std::os::unix::fs::FileExt;

const UNTOUCHED: u8 = 0xee;

#[test]
fn scattered_extents_land_and_gaps_keep_their_bytes() {
    on_ranks(&[1, 2, 3, 7, 16], |team, folder| {
        let mut rng = Rng::with_seed(1);
        for (count, write) in [
            (200, Write::TwoPhase(options(3, 1000, 40_000))),
            (200, Write::TwoPhase(Options::default())),
            (3, Write::TwoPhase(options(99, 1, 4096))),
            (0, Write::TwoPhase(Options::default())),
            (200, Write::Aggregated(u64::MAX)),
            (30, Write::Aggregated(20_000)),
            (3, Write::Aggregated(u64::MAX)),
            (0, Write::Aggregated(1)),
            (200, Write::Independent),
        ] {
            let (mut expected, mut own) = (Vec::new(), Vec::new());
            for _ in 0..count {
                let (gap, bits) = ([0, 0, 1, 700][rng.usize(..4)], rng.u32(..17));
                let start = expected.len() + gap;
                expected.resize(start + rng.usize(..1 << bits), UNTOUCHED);
                rng.fill(&mut expected[start..]);
                // Rank 0 has nothing, unless it is alone.
                if rng.usize(1..team.size().max(2)) % team.size() == team.rank() {
                    own.push(start..expected.len());
                }
            }
            expected.extend([UNTOUCHED; 9]);
            Rng::with_seed(2).shuffle(&mut own);
            let extent = |r: &std::ops::Range<usize>| Extent {
                offset: r.start as u64,
                bytes: &expected[r.clone()],
            };
            let extents: Vec<_> = own.iter().map(extent).collect();

            let path = create(team, folder, &vec![UNTOUCHED; expected.len()]);
            let mut file = SharedFile::open(team, &path).unwrap();
            let (first, second) = extents.split_at(extents.len() * 3 / 4);
            write.to(&mut file, first).unwrap();
            file.write_two_phase(second, &Options::default()).unwrap();
            let statistics = file.close().unwrap();
            assert!(std::fs::read(&path).unwrap() == expected, "{count} extents, {write:?}");
            assert_eq!(statistics.calls == 0, count == 0);
        }
    });
}

#[test]
fn a_rank_writes_more_than_2_gib_through_a_bounded_buffer() {
    const LENGTH: usize = (2 << 30) + 12_345;
    const OFFSET: u64 = (4 << 30) + 1;
    const MARKS: [usize; 5] = [0, (1 << 30) - 1, 1 << 30, 2 << 30, LENGTH - 1];
    on_ranks(&[2], |team, folder| {
        // Zeros that are never written take no memory.
        let mut bytes = vec![0; LENGTH];
        (1..).zip(MARKS).for_each(|(mark, at)| bytes[at] = mark);
        let own = (team.rank() == 1).then_some(Extent { offset: OFFSET, bytes: &bytes });

        for write in
            [Write::TwoPhase(Options::default()), Write::Independent, Write::Aggregated(u64::MAX)]
        {
            let path = create(team, folder, b"");
            write.to(&mut SharedFile::open(team, &path).unwrap(), own.as_slice()).unwrap();
            let file = std::fs::File::open(&path).unwrap();
            assert_eq!(file.metadata().unwrap().len(), OFFSET + LENGTH as u64);
            for at in MARKS {
                let mut byte = [0];
                file.read_exact_at(&mut byte, OFFSET + at as u64).unwrap();
                assert_eq!(byte[0], bytes[at], "{write:?} at {at}");
            }
            if team.rank() == 0 && matches!(write, Write::TwoPhase(_)) {
                assert!(peak_memory() < MAX_CALL_BYTES / 8, "{}", peak_memory());
            }
        }
    });
}

fn peak_memory() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kib = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    kib.unwrap().parse::<u64>().unwrap() << 10
}

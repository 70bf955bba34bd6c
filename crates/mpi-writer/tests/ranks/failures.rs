//! One rank's failure is every rank's error, and nothing hangs.

use crate::{Write, create, on_ranks, options};
use amric_mpi_writer::{Error, Extent, SharedFile};

#[test]
fn wrong_arguments_on_one_rank_fail_everywhere_and_write_nothing() {
    on_ranks(&[3], |team, folder| {
        let rank = team.rank();
        let failed = team.agree(if rank == 0 { Ok(()) } else { Err(format!("fault {rank}")) });
        assert_eq!(failed, Err(Error::Rank { rank: 1, message: "fault 1".into() }));

        let path = create(team, folder, b"before");
        let seen = if rank == 2 { folder.join("missing") } else { path.clone() };
        let error = SharedFile::open(team, &seen).err().unwrap().to_string();
        assert!(error.starts_with("rank 2: cannot open") && error.contains("missing"), "{error}");

        let mut file = SharedFile::open(team, &path).unwrap();
        let at = |offset| Extent { offset, bytes: b"xx" };
        let own = [at(2 * rank as u64), at(if rank == 1 { 3 } else { 10 + 2 * rank as u64 })];
        let two_phase = Write::TwoPhase(options(0, 1, 4096));
        for write in [two_phase, Write::Aggregated(100), Write::Independent] {
            let error = write.to(&mut file, &own).unwrap_err().to_string();
            assert!(error.contains("ranks 1 and 1 overlap at byte 3"), "{write:?}: {error}");
        }
        let error = two_phase.to(&mut file, &[at(0)]);
        assert_eq!(error, Err(Error::Overlap { ranks: [0, 1], offset: 0 }));
        assert!(file.write_aggregated(&own[..1], rank as u64).is_err());
        assert_eq!(std::fs::read(&path).unwrap(), b"before");

        // Only rank 0's options count.
        file.write_two_phase(&own[..1], &options(rank + 1, u64::from(rank == 0), 4096)).unwrap();
        assert_eq!(file.close().unwrap().writers, 1);
        assert_eq!(std::fs::read(&path).unwrap(), b"xxxxxx");
    });
}

#[test]
fn a_long_path_works_or_is_refused_but_never_aborts() {
    on_ranks(&[2], |team, folder| {
        let deep = folder.join("a".repeat(200)).join("b".repeat(200));
        std::fs::create_dir_all(&deep).unwrap();
        let path = create(team, &deep, b"");
        let mut file = SharedFile::open(team, &path).unwrap();
        file.write_aggregated(&[Extent { offset: team.rank() as u64, bytes: b"x" }], 1).unwrap();
        file.close().unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"xx");

        for length in 205..=255 {
            let path = deep.join("c".repeat(length));
            std::fs::write(&path, "").unwrap();
            match SharedFile::open(team, &path) {
                Ok(_) => assert!(length < 220),
                Err(error) => assert!(length > 210 && error.to_string().contains("shorter name")),
            }
        }
    });
}

#[test]
fn a_write_that_does_not_fit_fails_everywhere() {
    const SHARE: usize = 40 << 20;
    on_ranks(&[3], |team, folder| {
        let path = create(team, folder, b"");
        let mut file = SharedFile::open(team, &path).unwrap();
        limit_file_size(SHARE as u64 * 3 / 2);
        let bytes = vec![1; SHARE];
        let own = [Extent { offset: (team.rank() * SHARE) as u64, bytes: &bytes }];
        for write in [
            Write::TwoPhase(options(2, 1 << 20, 4 << 20)),
            Write::Independent,
            Write::Aggregated(u64::MAX),
        ] {
            let error = write.to(&mut file, &own).expect_err(&format!("{write:?}")).to_string();
            assert!(error.contains(": cannot write"), "{write:?}: {error}");
        }
    });
}

/// Makes this process's writes fail beyond `bytes`, as they do on a full disk.
fn limit_file_size(bytes: u64) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: ignoring a signal runs no code, and `limit` is valid.
    let code = unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::setrlimit(libc::RLIMIT_FSIZE, &limit)
    };
    assert_eq!(code, 0);
}

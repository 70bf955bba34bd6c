//! Compiled kernels are kept on disk, and nothing that is found there can do harm.

use crate::support::Journal;
use std::fs;
use std::path::{Path, PathBuf};

/// The programs that a check of `fast` needs: its own, and the general one.
const PROGRAMS: usize = 2;

fn compilations(cache: &Path, capability: &str) -> usize {
    let settings =
        [("XDG_CACHE_HOME", cache.to_str().unwrap()), ("STAND_IN_CAPABILITY", capability)];
    Journal::of("fast-chunk", &settings).count("compile")
}

fn files(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache.join("amric")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_second_start_compiles_nothing_unless_the_device_differs() {
    let cache = tempfile::tempdir().unwrap();
    let counts = ["90", "90", "80", "90"].map(|capability| compilations(cache.path(), capability));
    assert_eq!(counts, [PROGRAMS, 0, PROGRAMS, 0]);
}

#[test]
fn processes_that_start_together_leave_one_sound_file_for_each_program() {
    let cache = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| compilations(cache.path(), "90"));
        }
    });
    assert_eq!(files(cache.path()).len(), PROGRAMS);
    assert_eq!(compilations(cache.path(), "90"), 0);
}

#[test]
fn a_damaged_file_is_replaced() {
    let cache = tempfile::tempdir().unwrap();
    compilations(cache.path(), "90");
    let damages: [fn(&mut Vec<u8>); 3] =
        [Vec::clear, |bytes| bytes.truncate(100), |bytes| *bytes.last_mut().unwrap() ^= 1];
    for damage in damages {
        let file = &files(cache.path())[0];
        let mut bytes = fs::read(file).unwrap();
        damage(&mut bytes);
        fs::write(file, bytes).unwrap();
        assert_eq!([(); 2].map(|()| compilations(cache.path(), "90")), [1, 0]);
    }
}

#[test]
fn a_folder_that_cannot_be_written_only_costs_time() {
    // Not even root can make a folder inside a file.
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!([(); 2].map(|()| compilations(file.path(), "90")), [PROGRAMS; 2]);
}

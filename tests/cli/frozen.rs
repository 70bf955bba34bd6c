//! Archives of earlier releases restore to the very files that they always did.

use crate::support::{Scratch, data};

/// Each line of `tests/frozen/SUMS` names an archive and gives the `cksum` of all that it restores
/// to: the names of its files, their text and side bytes, and every value.
#[test]
fn frozen_archives_restore_as_they_did() {
    let folder = data("../frozen");
    let sums = std::fs::read_to_string(folder.join("SUMS")).unwrap();
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let archives = paths.filter(|path| path.extension() == Some("h5".as_ref()));
    assert_eq!(archives.count(), sums.lines().count());
    for (name, expected) in sums.lines().map(|line| line.split_once(' ').unwrap()) {
        let scratch = Scratch::new();
        std::fs::copy(folder.join(name), scratch.path("a.h5")).unwrap();
        scratch.ok("verify a.h5");
        // The bytes of an HDF5 file would depend on the library's version.
        scratch.ok("decompress a.h5 -o out --to plotfile");
        let script = "find out -type f | LC_ALL=C sort | xargs cksum | cksum";
        let found = scratch.program("sh").args(["-c", script]).output().unwrap().stdout;
        assert_eq!(String::from_utf8(found).unwrap().trim(), expected, "{name}");
    }
}

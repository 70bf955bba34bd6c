//! Archives of earlier releases restore to the very files that they always did.

use crate::support::{Scratch, data};

/// Each line of `tests/frozen/SUMS` names an archive, or a folder with those of a run, and gives the
/// `cksum` of all that it restores to: the names of its files, their text and side bytes, and every
/// value.
#[test]
fn frozen_archives_restore_as_they_did() {
    let folder = data("../frozen");
    let sums = std::fs::read_to_string(folder.join("SUMS")).unwrap();
    let count = |place: &str| folder.join(place).read_dir().unwrap().count();
    // Beside the archives lie `SUMS` and that folder.
    assert_eq!(count(".") - 2 + count("no-single-mesh"), sums.lines().count());
    for (name, expected) in sums.lines().map(|line| line.split_once(' ').unwrap()) {
        let (scratch, frozen) = (Scratch::new(), folder.join(name));
        assert!(scratch.program("cp").arg("-r").arg(&frozen).arg("a").status().unwrap().success());
        scratch.ok("verify a");
        // The bytes of an HDF5 file would depend on the library's version.
        let format = if frozen.is_dir() { "" } else { " --to plotfile" };
        scratch.ok(&format!("decompress a -o out{format}"));
        let script = "find out -type f | LC_ALL=C sort | xargs cksum | cksum";
        let found = scratch.program("sh").args(["-c", script]).output().unwrap().stdout;
        assert_eq!(String::from_utf8(found).unwrap().trim(), expected, "{name}");
    }
}

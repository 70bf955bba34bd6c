//! Memory follows the threads and the chunk size, not the plotfile.

use crate::support::Scratch;
use amric_core::IndexBox;

#[test]
fn one_box_of_four_times_the_memory_round_trips() {
    const MEMORY: usize = 96 << 20;
    let (scratch, domain) = (Scratch::new(), IndexBox::with_shape([0; 3], [8; 3]));
    // A sparse file of zeros with a small wave at its start is quick to make.
    let hierarchy = amric_benches::hierarchy(3, domain, &["a"], vec![vec![domain]]);
    amric_benches::write(&scratch.path("plt"), &hierarchy, |_, _, [x, y, _]| {
        ((x * y) as f64).sin()
    });
    for file in ["plt/Header", "plt/Level_0/Cell_H"] {
        scratch.replace(file, "(7,7,7)", "(599,299,279)");
    }
    scratch.edit("plt/Level_0/Cell_D_00000", |bytes| {
        let at = bytes.windows(7).position(|text| text == b"(7,7,7)").unwrap();
        bytes.splice(at..at + 7, *b"(599,299,279)");
    });
    let data = std::fs::File::options()
        .append(true)
        .open(scratch.path("plt/Level_0/Cell_D_00000"))
        .unwrap();
    let added = (600 * 300 * 280 - domain.cells()) * size_of::<f64>();
    assert!(added >= 4 * MEMORY);
    data.set_len(data.metadata().unwrap().len() + added as u64).unwrap();
    for arguments in [
        "compress plt -o a.h5 --rel 1e-3 --preset fast --threads 2",
        "decompress a.h5 -o out --threads 2",
        "verify out a.h5 --threads 2",
        "sweep plt --rel 1e-3 --preset fast --threads 2",
        "plot plt -o plain.png",
        "plot a.h5 -o restored.png",
    ] {
        let mut capped = scratch.program("prlimit");
        capped.arg(format!("--data={MEMORY}")).arg(env!("CARGO_BIN_EXE_amric"));
        let output = capped.args(arguments.split(' ')).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

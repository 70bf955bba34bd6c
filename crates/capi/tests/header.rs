//! `include/amric.h` is what cbindgen makes of the source.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("amric.h");
    builder.generate().unwrap().write_to_file(&fresh);
    let kept = root.join("include/amric.h");
    let current = std::fs::read(&fresh).ok() == std::fs::read(&kept).ok();
    assert!(current, "update it: cp {} {}", fresh.display(), kept.display());
}

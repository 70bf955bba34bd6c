//! Status 0 is never given to an archive that lacks something, or whose values are ruined.

use crate::support::Scratch;
use amric::{Archive, Bound, CompressOptions, Engine, ErrorKind, Plotfile};
use amric_core::IndexBox;

#[test]
fn a_short_or_missing_side_file_is_named_unless_it_is_allowed() {
    let cases = [
        ("nyx32", "DM/Level_1/DATA_00000"),
        ("formats/warpx-raw-fields", "raw_fields/Level_1/By_cp_D_00000"),
        ("formats/extra-nu-nd", "Level_0/Nu_nd_D_00000"),
        ("nyx16-checkpoint", "Level_1/SD_1_New_MF_D_00000"),
    ];
    for (sample, file) in cases {
        let (scratch, path) = (Scratch::with(sample), format!("plt/{file}"));
        scratch.edit(&path, |bytes| bytes.truncate(bytes.len() - 1));
        scratch.fails("compress plt -o a.h5 --lossless --verify", 1, file);
        let report = scratch.json("compress plt -o a.h5 --lossless --verify --allow-incomplete");
        assert!(report["warnings"].to_string().contains(file));
        scratch.ok("decompress a.h5 -o out");
        assert!(scratch.same("plt", "out"));
        std::fs::remove_file(scratch.path(&path)).unwrap();
        scratch.fails("compress plt -o b.h5 --lossless", 1, file);
    }
}

#[test]
fn values_outside_their_table_of_extremes_get_a_warning() {
    let scratch = Scratch::with("nyx32");
    let warnings = |name: &str| {
        scratch.json(&format!("compress plt -o {name} --pwrel 0.1"))["warnings"].clone()
    };
    assert_eq!(warnings("a.h5").to_string(), "[]");
    scratch.edit("plt/Level_1/Cell_D_00000", |bytes| bytes[1024..][..8192].fill(0));
    assert!(warnings("b.h5")[0].as_str().unwrap().contains("\"density\" on level 1"));
}

#[test]
fn an_archive_that_came_through_hdf5_does_not_stand_for_the_particles() {
    let scratch = Scratch::with("nyx32");
    scratch.ok("compress plt -o a.h5 --lossless");
    let restored = scratch.json("decompress a.h5 -o plain.h5 --to hdf5");
    assert!(restored["warnings"][0].as_str().unwrap().contains("particles"));
    scratch.ok("compress plain.h5 -o b.h5 --lossless");
    scratch.fails("verify plt b.h5", 1, "plt/DM is not in the archive");
    std::fs::remove_dir_all(scratch.path("plt/DM")).unwrap();
    scratch.fails("verify plt b.h5", 1, "plt/comoving_a is not in the archive");
    scratch.fails("verify plt a.h5", 1, "only the archive holds it");
}

#[test]
fn a_file_that_comes_during_a_verification_is_noticed() {
    let scratch = Scratch::with("formats/single-level");
    let mut engine = Engine::cpu(1).unwrap();
    let options = CompressOptions::new(Bound::Lossless);
    engine.compress(scratch.path("plt"), scratch.path("a.h5"), &options).unwrap();
    let original = Plotfile::open(scratch.path("plt")).unwrap();
    std::fs::write(scratch.path("plt/late"), "news").unwrap();
    let error = engine.verify(Some(&original), &Archive::open(scratch.path("a.h5")).unwrap());
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn unset_ghost_cells_do_not_widen_a_relative_bound() {
    let scratch = Scratch::with("faults/unset-ghosts.2d.hdf5");
    scratch.ok("compress plt -o a.h5 --rel 1e-3 --verify");
    let original = Plotfile::open(scratch.path("plt")).unwrap();
    let (archive, vx) =
        (Archive::open(scratch.path("a.h5")).unwrap(), original.field("vx").unwrap());
    let was = original.read_box::<f64>(vx, 0, 0).unwrap();
    assert!(was.iter().any(|&ghost| ghost > 1e300));
    let is = archive.read_box::<f64>(vx, 0, 0).unwrap();
    assert!(was.iter().zip(&is).all(|(was, is)| (was - is).abs() <= 0.002));
}

#[test]
fn a_field_that_a_huge_range_destroys_is_not_called_exact() {
    let (scratch, domain) = (Scratch::new(), IndexBox::with_shape([0; 3], [12; 3]));
    let hierarchy = amric_benches::hierarchy(3, domain, &["a"], vec![vec![domain]]);
    amric_benches::write(&scratch.path("plt"), &hierarchy, |_, _, cell| match cell {
        [0, 0, 0] => 1e300,
        [x, y, _] => 2.0 + ((x + 2 * y) as f64).sin(),
    });
    scratch.ok("compress plt -o a.h5 --abs 10 --preset fast");
    let field = &scratch.json("verify plt a.h5")["fields"][0];
    assert!(field["max_error"].as_f64() > Some(0.1));
    assert!((5950.0..6050.0).contains(&field["psnr"].as_f64().unwrap()));
}

#[test]
fn compress_and_info_give_the_same_ratios() {
    let scratch = Scratch::with("formats/warpx-particles");
    let report = scratch.json("compress plt -o a.h5 --rel 1e-3");
    let info = &scratch.json("info a.h5")["archive"];
    for key in ["ratio", "whole_ratio", "field_ratio", "stored_side_bytes"] {
        assert_eq!(report[key], info[key], "{key}");
    }
    let number = |key: &str| report[key].as_f64().unwrap();
    assert!((number("whole_ratio") * number("archive_bytes") - number("input_bytes")).abs() < 0.01);
}

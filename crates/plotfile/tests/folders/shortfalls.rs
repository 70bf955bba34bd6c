//! Extra meshes and species that are cut, missing or foreign.

use crate::copy::{comes_back, edit, sample, scratch_copy};
use amric_plotfile::Folder;
use std::fs;
use std::path::Path;

const VICTIMS: [(&str, &str, &str); 8] = [
    ("formats/warpx-particles", "electrons", "electrons/Header"),
    ("formats/warpx-particles", "electrons", "electrons/Level_1/DATA_00000"),
    ("formats/warpx-particles", "electrons", "electrons/Level_1/Particle_H"),
    ("formats/extra-nu-nd", "Level_1/Nu_nd", "Level_1/Nu_nd_H"),
    ("formats/extra-nu-nd", "Level_0/Nu_nd", "Level_0/Nu_nd_D_00000"),
    ("formats/warpx-raw-fields", "raw_fields/Level_0/jx_fp", "raw_fields/Level_0/jx_fp_H"),
    ("formats/warpx-raw-fields", "raw_fields/Level_0/jx_fp", "raw_fields/Level_0/jx_fp_D_00000"),
    ("nyx16-checkpoint", "Level_1/SD_2_New_MF", "Level_1/SD_2_New_MF_D_00000"),
];

/// The name of the one thing that falls short, and the file that is blamed.
fn shortfall(root: &Path) -> (String, String) {
    let folder = Folder::open(root).unwrap();
    let [left] = folder.left() else { panic!("{:?}", folder.left()) };
    assert!(left.incomplete && folder.shortfalls().count() == 1, "{left:?}");
    (left.name.clone(), left.reason.path().strip_prefix(root).unwrap().display().to_string())
}

#[test]
fn a_cut_or_missing_file_is_named_and_the_rest_stays_exact() {
    for (name, thing, file) in VICTIMS {
        let copy = scratch_copy(name);
        let path = copy.path().join(file);
        let bytes = fs::read(&path).unwrap();
        for length in [0, 5, bytes.len() / 2, bytes.len() * 3 / 4] {
            fs::write(&path, &bytes[..length]).unwrap();
            assert_eq!(shortfall(copy.path()), (thing.into(), file.into()), "{length}");
        }
        assert!(comes_back(copy.path(), true), "{file}");
        fs::remove_file(&path).unwrap();
        assert_eq!(shortfall(copy.path()), (thing.into(), file.into()));
        std::os::unix::fs::symlink(sample(name).join(file), &path).unwrap();
        assert_eq!(shortfall(copy.path()), (thing.into(), file.into()));
    }
}

#[test]
fn a_species_header_that_lacks_anything_but_its_last_line_ending_falls_short() {
    let copy = scratch_copy("nyx16-checkpoint/DM");
    let path = copy.path().join("Header");
    let bytes = fs::read(&path).unwrap();
    for length in 0..bytes.len() - 1 {
        fs::write(&path, &bytes[..length]).unwrap();
        assert_eq!(shortfall(copy.path()), (".".into(), "Header".into()), "{length}");
    }
    fs::write(&path, bytes.trim_ascii_end()).unwrap();
    assert_eq!(Folder::open(copy.path()).unwrap().particles().len(), 1);
}

#[test]
fn a_multifab_that_header_names_may_not_vanish() {
    for (name, prefix) in
        [("formats/extra-nu-nd", "Level_1/Nu_nd"), ("nyx16-checkpoint", "Level_0/SD_1_New_MF")]
    {
        let copy = scratch_copy(name);
        for suffix in ["_H", "_D_00000"] {
            fs::remove_file(copy.path().join(format!("{prefix}{suffix}"))).unwrap();
        }
        assert_eq!(shortfall(copy.path()), (prefix.into(), format!("{prefix}_H")));
    }
}

#[test]
fn a_level_that_was_dropped_by_hand_is_no_shortfall() {
    let copy = scratch_copy("nyx32");
    edit(&copy.path().join("Header"), |text| text.replacen("\n1\n0 0 0 \n", "\n0\n0 0 0 \n", 1));
    edit(&copy.path().join("Header"), |text| text.replacen("0.1875 0.1875 0.1875 \n", "", 1));
    fs::remove_dir_all(copy.path().join("Level_1")).unwrap();
    let folder = Folder::open(copy.path()).unwrap();
    assert_eq!(folder.main().unwrap().hierarchy.levels.len(), 1);
    assert!(folder.left().is_empty());
}

#[test]
fn a_hole_where_a_box_should_start_falls_short() {
    let copy = scratch_copy("formats/extra-nu-nd");
    let path = copy.path().join("Level_0/Nu_nd_D_00000");
    let mut bytes = fs::read(&path).unwrap();
    bytes[..4096].fill(0);
    fs::write(&path, bytes).unwrap();
    assert_eq!(shortfall(copy.path()).1, "Level_0/Nu_nd_D_00000");
}

#[test]
fn what_is_whole_but_foreign_stays_exact_and_is_no_shortfall() {
    let copy = scratch_copy("formats/warpx-particles");
    let at = |name: &str| copy.path().join(name);
    edit(&at("electrons/Header"), |text| text.replace("Two_Dot", "Nine_Dot"));
    fs::write(at("Level_0/mask_H"), "amrex::FabArray<IArrayBox> v1.0\n1\n").unwrap();
    fs::write(at("Level_0/mask_D_00000"), "IFAB").unwrap();
    fs::copy(at("Level_0/Cell_H"), at("Level_0/backup_H")).unwrap();
    fs::write(at("fractions_H"), "1\n2\n3").unwrap();
    let folder = Folder::open(copy.path()).unwrap();
    let left: Vec<_> = folder.left().iter().map(|left| (&*left.name, left.incomplete)).collect();
    assert_eq!(left, [("Level_0/backup", false), ("Level_0/mask", false), ("electrons", false)]);
    assert!(folder.extras().is_empty() && folder.particles().is_empty());
    assert!(comes_back(copy.path(), true));
}

//! Telling what a folder is.

use crate::copy::{edit, sample, scratch_copy};
use amric_plotfile::FolderKind::{Checkpoint, Other, ParticlesOnly, Plotfile, Species, Unfinished};
use amric_plotfile::{Folder, folder_kind};
use std::fs;

#[test]
fn samples_are_what_they_are() {
    let cases = [
        ("nyx32", Plotfile),
        ("faults/fortran-boxlib", Plotfile),
        ("formats/warpx-particles-only", Plotfile),
        ("nyx16-checkpoint", Checkpoint),
        ("nyx32/DM", Species),
        ("nyx32/Level_0", Other),
        ("nyx32/Header", Other),
        ("formats", Other),
        ("absent", Other),
    ];
    for (name, kind) in cases {
        assert_eq!(folder_kind(&sample(name)), kind, "{name}");
    }
}

#[test]
fn a_checkpoint_is_known_whatever_its_code_calls_the_header() {
    let copy = scratch_copy("nyx16-checkpoint");
    let root = copy.path();
    for first_line in ["Checkpoint file for ERF", "&CHKPOINT", "3"] {
        edit(&root.join("Header"), |_| format!("{first_line}\n1\n"));
        assert_eq!(folder_kind(root), Checkpoint, "{first_line}");
    }
    fs::rename(root.join("Header"), root.join("WarpXHeader")).unwrap();
    assert_eq!(folder_kind(root), Checkpoint);
    fs::remove_file(root.join("WarpXHeader")).unwrap();
    assert_eq!(folder_kind(root), Unfinished);
}

#[test]
fn a_plotfile_is_known_by_its_header() {
    let copy = scratch_copy("formats/warpx-particles");
    let root = copy.path();
    edit(&root.join("Header"), |text| text.replace("HyperCLaw-V1.1", "Our own code"));
    assert_eq!(folder_kind(root), Plotfile);
    edit(&root.join("Header"), |_| "Our own code\nand no more\n".into());
    assert_eq!(folder_kind(root), Unfinished);
    fs::remove_file(root.join("Header")).unwrap();
    assert_eq!(folder_kind(root), Unfinished);
    assert!(Folder::open(root).err().unwrap().to_string().contains("has no Header"));
    for level in ["Level_0", "Level_1"] {
        fs::remove_dir_all(root.join(level)).unwrap();
    }
    assert_eq!(folder_kind(root), ParticlesOnly);
    assert_eq!(Folder::open(root).unwrap().particles()[0].species.name, "electrons");
    fs::create_dir(root.join("plt00000")).unwrap();
    fs::write(root.join("Header"), "A note of someone's\n").unwrap();
    assert_eq!(folder_kind(root), Other);
}

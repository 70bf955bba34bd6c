//! The folders that real codes wrote.

use crate::copy::{comes_back, copy_whole, edit, same_bytes, sample, scratch_copy, side_block};
use amric_core::{Identity, Precision, Range};
use amric_plotfile::{Difference, DifferenceKind, Folder, Recipe};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

#[test]
fn every_sample_opens_whole_and_comes_back_byte_for_byte() {
    let all = sample("formats").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let others = ["nyx32", "nyx32/DM", "nyx16-checkpoint", "faults/fortran-boxlib"].map(sample);
    let all: Vec<_> = all.filter(|path| path.is_dir()).chain(others).collect();
    assert!(all.len() > 30);
    for root in all {
        assert!(Folder::open(&root).unwrap().left().is_empty(), "{root:?}");
        assert!(comes_back(&root, true), "{root:?}");
    }
}

#[test]
fn computed_extremes_are_those_of_amrex() {
    let plain = ["header-v1", "header-v2", "header-v3", "header-v4", "ghost-cells"];
    for name in plain.into_iter().chain(["special-values", "extra-nu-nd", "warpx-raw-fields"]) {
        assert!(comes_back(&sample("formats").join(name), false), "{name}");
    }
    assert!(comes_back(&sample("nyx16-checkpoint"), false));
}

#[test]
fn a_new_folder_is_what_amrex_writes() {
    let meshes = ["three-levels", "1d-three-levels", "negative-lo", "nodal", "ratio-2-2-1"];
    let species = ["formats/warpx-particles/electrons", "nyx16-checkpoint/DM"].map(sample);
    for root in meshes.map(|name| sample("formats").join(name)).into_iter().chain(species) {
        let folder = Folder::open(&root).unwrap();
        let copy = copy_whole(&folder, &Recipe::standard(folder.outline()));
        assert!(same_bytes(&root, copy.path()), "{root:?}");
    }
}

#[test]
fn extra_meshes_and_species_are_found_and_leave_only_notes_as_side_bytes() {
    let root = sample("nyx16-checkpoint");
    let folder = Folder::open(&root).unwrap();
    assert!(folder.main().is_none());
    let names: Vec<_> = folder.extras().iter().map(|mesh| mesh.name.clone() + "\n").collect();
    assert_eq!(names.concat(), fs::read_to_string(root.join("FabArrayHeaders.txt")).unwrap());
    let species = &folder.particles()[0].species;
    assert_eq!((&*species.name, species.particles(), species.next_id), ("DM", 4096, 4097));
    assert_eq!((species.identity, species.precision), (Identity::Packed, Precision::F32));
    assert_eq!(species.reals, ["mass", "xvel", "yvel", "zvel"]);
    assert_eq!(species.levels[1].boxes.len(), 20);
    let top = root.read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap());
    let notes: u64 = top.filter(|found| found.is_file()).map(|found| found.len()).sum();
    assert_eq!(folder.recipe(|_| false).unwrap().side().bytes(), notes);

    let folder = Folder::open(&sample("formats/warpx-raw-fields")).unwrap();
    assert_eq!(folder.extras().len(), 39);
    let named = |name| folder.extras().iter().find(|mesh| mesh.name == name).unwrap();
    assert_eq!(named("raw_fields/Level_1/Ex_cp").hierarchy.levels[0].nodal, [false, true, true]);
    let recipe = folder.recipe(|mesh| mesh != 2).unwrap();
    assert_eq!((0..40).filter(|&mesh| recipe.computes_extremes(mesh)).collect::<Vec<_>>(), [2]);
}

#[test]
fn fortran_lists_one_extreme_on_a_line() {
    let root = sample("faults/fortran-boxlib");
    let listed = |folder: &Folder| folder.main().unwrap().listed_range(0, 1);
    let folder = Folder::open(&root).unwrap();
    assert_eq!(listed(&folder), Some(Range { min: -0.9397997069030878, max: 0.9999743675732885 }));
    let restored = copy_whole(&folder, &folder.recipe(|_| false).unwrap());
    assert_eq!(listed(&Folder::open(restored.path()).unwrap()), listed(&folder));
}

#[test]
fn text_files_can_be_had_without_a_restore() {
    for (name, exact, count) in [("nyx32", false, 8), ("formats/extra-nu-nd", true, 5)] {
        let root = sample(name);
        let folder = Folder::open(&root).unwrap();
        let recipe = folder.recipe(|_| exact).unwrap();
        let block = |n| Ok::<_, ()>(side_block(&folder, &recipe, n));
        let read = |path: &Path| recipe.read_file(folder.outline(), path, block).unwrap();
        assert_eq!(recipe.text_files().len(), count);
        for path in recipe.text_files() {
            assert_eq!(read(path), fs::read(root.join(path)).ok(), "{path:?}");
        }
        assert_eq!(read("Level_0/Cell_D_00000".as_ref()), None);
    }
}

#[test]
fn a_remainder_is_all_but_what_is_left_out() {
    let run = scratch_copy("formats/warpx-particles");
    let at = |name: &str| run.path().join(name);
    fs::create_dir(at("empty")).unwrap();
    symlink("nowhere", at("link")).unwrap();
    fs::set_permissions(at("WarpXHeader"), fs::Permissions::from_mode(0o755)).unwrap();
    let left_out = ["./Level_1".into(), "electrons/Level_0/".into()];
    let folder = Folder::open_remainder(run.path(), &left_out).unwrap();
    let recipe = folder.recipe(|_| true).unwrap();
    assert_eq!(recipe.side().bytes(), folder.total_bytes());
    left_out.iter().for_each(|path| fs::remove_dir_all(run.path().join(path)).unwrap());
    folder.check_unchanged().unwrap();
    let copy = copy_whole(&folder, &recipe);
    assert!(same_bytes(run.path(), copy.path()));
    assert_ne!(copy.path().join("WarpXHeader").metadata().unwrap().permissions().mode() & 0o100, 0);
    fs::write(at("new"), "").unwrap();
    assert!(folder.check_unchanged().is_err());
}

#[test]
fn a_difference_is_named() {
    use DifferenceKind::{Changed, OnlyInFolder, OnlyInRecipe};
    let original = Folder::open(&sample("nyx32")).unwrap();
    let stored = original.recipe(|_| false).unwrap();
    let after = |change: &dyn Fn(&Path)| {
        let copy = scratch_copy("nyx32");
        change(copy.path());
        Folder::open(copy.path()).unwrap().difference(&stored, original.outline()).unwrap()
    };
    let named = |path: &str, kind| Some(Difference { path: path.into(), kind });
    assert_eq!(after(&|_| {}), None);
    let gain = |root: &Path| fs::write(root.join("A"), "").unwrap();
    assert_eq!(after(&gain), named("A", OnlyInFolder));
    let gain_and_loss = |root: &Path| {
        gain(root);
        fs::remove_dir_all(root.join("DM")).unwrap();
    };
    assert_eq!(after(&gain_and_loss), named("DM", OnlyInRecipe));
    let edits = [
        ("Header", "\n12 12 12 \n", "\n12 12 13 \n"),
        ("Header", "HyperCLaw-V1.1", "HyperCLaw-V1.2"),
        ("Level_1/Cell_H", "1\n1\n", "1\n0\n"),
        ("DM/Header", "32769", "32770"),
        ("job_info", "\n", "\n\n"),
    ];
    for (file, old, new) in edits {
        let change = |root: &Path| edit(&root.join(file), |text| text.replacen(old, new, 1));
        assert_eq!(after(&change), named(file, Changed), "{new}");
    }
}

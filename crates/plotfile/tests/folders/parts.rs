//! Some fields, levels and species of a folder.

use crate::copy::{copy_part, copy_whole, edit, same_bytes, sample, scratch_copy, side_block};
use amric_core::{Hierarchy, Piece};
use amric_plotfile::{Choice, Folder, Kept, Mesh, Portion, Writer};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

fn restore(folder: &Folder, choice: &Choice<'_>) -> TempDir {
    let whole = folder.recipe(|_| true).unwrap();
    let part = whole.part(choice, |block| Some(side_block(folder, &whole, block)));
    copy_part(folder, &whole, &choice.outline(), &part)
}

fn chosen(folder: &Folder, field: usize, levels: usize) -> Hierarchy {
    let all = &folder.main().unwrap().hierarchy;
    let fields = vec![all.fields[field].clone()];
    Hierarchy { fields, levels: all.levels[..levels].into(), ..all.clone() }
}

fn names(folder: &Path) -> Vec<String> {
    let all = folder.read_dir().unwrap().map(|e| e.unwrap().file_name().into_string().unwrap());
    let mut all: Vec<_> = all.collect();
    all.sort();
    all
}

#[test]
fn a_part_keeps_the_notes_and_the_chosen_species() {
    let root = sample("nyx32");
    let folder = Folder::open(&root).unwrap();
    let main = chosen(&folder, 1, 1);
    let mut choice = Choice { main: Some(&main), species: Vec::new() };
    let bare = ["Header", "Level_0", "comoving_a", "job_info", "the_parameters"];
    assert_eq!(names(restore(&folder, &choice).path()), bare);

    let species = &folder.particles()[0].species;
    choice.species = vec![Kept { number: 0, species }];
    let part = restore(&folder, &choice);
    for name in ["DM", "job_info"] {
        assert!(same_bytes(&root.join(name), &part.path().join(name)));
    }

    let mut coarse = species.clone();
    coarse.levels.truncate(1);
    choice.species = vec![Kept { number: 0, species: &coarse }];
    let part = restore(&folder, &choice);
    assert_eq!(names(&part.path().join("DM")), ["Header", "Level_0", "precision"]);
    let reopened = Folder::open(part.path()).unwrap();
    assert_eq!(reopened.main().unwrap().hierarchy, main);
    assert_eq!(reopened.particles()[0].species, coarse);
}

#[test]
fn a_species_of_a_checkpoint_is_no_checkpoint() {
    let root = sample("nyx16-checkpoint");
    let folder = Folder::open(&root).unwrap();
    let species = vec![Kept { number: 0, species: &folder.particles()[0].species }];
    let part = restore(&folder, &Choice { main: None, species });
    assert!(same_bytes(&root.join("DM"), &part.path().join("DM")));
    assert!(!part.path().join("Header").exists() && !part.path().join("Level_0").exists());
}

#[test]
fn a_part_can_do_without_its_side_bytes() {
    let folder = Folder::open(&sample("nyx32")).unwrap();
    let species = vec![Kept { number: 0, species: &folder.particles()[0].species }];
    let choice = Choice { main: None, species };
    let part = folder.recipe(|_| true).unwrap().part(&choice, |_| None);
    let root = tempfile::tempdir().unwrap();
    let writer = Writer::new(root.path(), choice.outline(), &part.recipe);
    writer.create().unwrap();
    writer.close_without_side(&[]).unwrap();
    assert_eq!(names(root.path()), ["DM"]);
    assert_eq!(names(&root.path().join("DM")), ["Header", "Level_0", "Level_1"]);
}

#[test]
fn an_embedded_boundary_stays_one_if_its_volume_fraction_is_kept() {
    let copy = scratch_copy("formats/extra-nu-nd");
    edit(&copy.path().join("Header"), |text| {
        let text = text.replace("HyperCLaw-V1.1", "CartGrid-V2.0").replace("tracer", "vfrac");
        text.replace("Level_1/Cell\n", "Level_1/Cell\n1.0e-6\n2.0e-6\n")
    });
    let folder = Folder::open(copy.path()).unwrap();
    let cases = [
        (2, 2, "CartGrid-V2.0\n1\nvfrac\n", "Level_1/Cell\n1.0e-6\n2.0e-6\n"),
        (2, 1, "CartGrid-V2.0\n1\nvfrac\n", "Level_0/Cell\n1.0e-6\n"),
        (0, 2, "HyperCLaw-V1.1\n1\ndensity\n", "Level_1/Cell\n"),
    ];
    for (field, levels, start, end) in cases {
        let main = chosen(&folder, field, levels);
        let part = restore(&folder, &Choice { main: Some(&main), species: Vec::new() });
        let header = fs::read_to_string(part.path().join("Header")).unwrap();
        assert!(header.starts_with(start) && header.ends_with(end), "{header}");
    }
}

fn last_box(mesh: &Mesh, field: usize) -> Vec<u8> {
    let level = &mesh.hierarchy.levels[1];
    let piece = Piece::whole(level, level.boxes.len() - 1);
    let mut bytes = vec![0; piece.region.cells() * level.precision.bytes()];
    mesh.read(Portion { level: 1, field, pieces: &[piece] }, &mut bytes).unwrap();
    bytes
}

#[test]
fn a_folder_with_fewer_fields_is_a_whole_plotfile() {
    let odd = ["header-v2", "header-v4", "float32-big-endian", "scattered-fabs", "other-prefix"];
    for name in odd.into_iter().chain(["extra-nu-nd", "warpx-particles"]) {
        let root = sample("formats").join(name);
        let all = Folder::open(&root).unwrap();
        let fewer = Folder::open(&root).unwrap().keep_fields(&[1]).unwrap();
        let recipe = fewer.recipe(|_| true).unwrap();
        assert_eq!(fewer.difference(&recipe, fewer.outline()).unwrap(), None);
        let copy = copy_whole(&fewer, &recipe);
        let back = Folder::open(copy.path()).unwrap();
        assert_eq!(back.main().unwrap().hierarchy, chosen(&all, 1, 2), "{name}");
        assert!(last_box(back.main().unwrap(), 0) == last_box(all.main().unwrap(), 1), "{name}");
        assert_eq!(fewer.main().unwrap().range_hint(0), all.main().unwrap().range_hint(1));
        assert!(back.left().is_empty(), "{name}");
        assert_eq!(back.outline().extras, all.outline().extras);
        assert_eq!(back.outline().species, all.outline().species);
        let [was, is] =
            [&root, copy.path()].map(|at| fs::read_to_string(at.join("Header")).unwrap());
        assert_eq!(is.lines().next(), was.lines().next());
        assert!(was.ends_with(is.splitn(4, '\n').last().unwrap()), "{name}");
    }
}

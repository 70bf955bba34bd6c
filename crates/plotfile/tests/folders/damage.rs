//! Recipes that lack side bytes or particles, and recipes and texts that are garbled.

use crate::copy::{copy_part, edit, same_bytes, sample, scratch_copy};
use crate::made::Dice;
use amric_core::wire::Reader;
use amric_plotfile::{Choice, Folder, Kept, Outline, Recipe};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

fn mend(folder: &Folder, now: &Outline<'_>, is_lost: impl Fn(&Path) -> bool) -> TempDir {
    let whole = folder.recipe(|_| true).unwrap();
    let lost: Vec<_> = (0..whole.entries()).map(|n| is_lost(folder.files().path(n))).collect();
    copy_part(folder, &whole, now, &whole.mended(&folder.outline(), now, &lost))
}

#[test]
fn lost_tables_are_computed_as_amrex_does() {
    for name in ["header-v1", "header-v2", "header-v3", "header-v4", "warpx-raw-fields"] {
        let root = sample("formats").join(name);
        let folder = Folder::open(&root).unwrap();
        let is_index = |path: &Path| path.to_str().unwrap().ends_with("_H");
        assert!(same_bytes(&root, mend(&folder, &folder.outline(), is_index).path()), "{name}");
    }
}

#[test]
fn a_lost_line_before_a_box_becomes_the_usual_one() {
    let copy = scratch_copy("formats/warpx-2d");
    let data = copy.path().join("Level_0/Cell_D_00000");
    fs::write(&data, [b"FAB ", &fs::read(&data).unwrap()[3..]].concat()).unwrap();
    edit(&copy.path().join("Level_0/Cell_H"), |text| {
        let shifted = |line: &str| match line.strip_prefix("FabOnDisk: Cell_D_00000 ") {
            Some("0") | None => format!("{line}\n"),
            Some(at) => format!("FabOnDisk: Cell_D_00000 {}\n", at.parse::<u64>().unwrap() + 1),
        };
        text.lines().map(shifted).collect()
    });
    let folder = Folder::open(copy.path()).unwrap();
    let mended = mend(&folder, &folder.outline(), |path| path == data);
    assert!(same_bytes(&sample("formats/warpx-2d"), mended.path()));
}

#[test]
fn lost_notes_are_left_out_and_a_smaller_species_is_written_anew() {
    let root = sample("nyx32");
    let folder = Folder::open(&root).unwrap();
    let mut fewer = folder.particles()[0].species.clone();
    fewer.levels[0].counts[2] = 7;
    fewer.levels[1].counts.fill(0);
    let now = Outline { species: vec![&fewer], ..folder.outline() };
    let mended = mend(&folder, &now, |path| path.ends_with("job_info"));
    let reopened = Folder::open(mended.path()).unwrap();
    assert!(reopened.left().is_empty());
    assert_eq!(reopened.particles()[0].species, fewer);
    for name in ["Header", "Level_1", "DM/precision", "comoving_a"] {
        assert!(same_bytes(&root.join(name), &mended.path().join(name)));
    }
    assert!(["job_info", "DM/Level_1/DATA_00000"].iter().all(|f| !mended.path().join(f).exists()));
}

fn garble(bytes: &[u8], dice: &mut Dice) -> Vec<u8> {
    let words: [&[u8]; 7] = [b"", b"0", b"-", b"\n", b"\x01", b"4294967295999999", &[0xff; 8]];
    let mut bytes = bytes.to_vec();
    let at = dice.below(bytes.len());
    bytes.splice(at..at + dice.below(2), words[dice.below(words.len())].iter().copied());
    bytes
}

#[test]
fn a_garbled_recipe_is_refused_or_stays_inside_its_folder() {
    let folder = Folder::open(&sample("formats/warpx-particles")).unwrap();
    let outline = folder.outline();
    let mut stored = Vec::new();
    folder.recipe(|_| true).unwrap().write(folder.outline(), &mut stored);
    let mut dice = Dice(3);
    let mut accepted = 0;
    for _ in 0..3000 {
        let bytes = garble(&stored, &mut dice);
        let Ok(recipe) = Recipe::read(&mut Reader::new(&bytes), folder.outline()) else { continue };
        accepted += 1;
        let species = vec![Kept { number: 0, species: outline.species[0] }];
        let part = recipe.part(&Choice { main: outline.main, species }, |_| None);
        let mended = recipe.mended(&outline, &outline, &vec![true; recipe.entries()]);
        for recipe in [&recipe, &part.recipe, &mended.recipe] {
            let files = recipe.places("root".as_ref()).files;
            let is_inside =
                |path: &Path| path.starts_with("root") && path.iter().all(|p| p != "..");
            assert!((0..files.count()).all(|file| is_inside(files.path(file))));
        }
    }
    assert!((100..2900).contains(&accepted), "{accepted}");
}

#[test]
fn a_garbled_text_is_left_or_comes_back() {
    let texts = [
        ("warpx-particles", "electrons/Header"),
        ("warpx-particles", "electrons/Level_1/Particle_H"),
        ("extra-nu-nd", "Level_1/Nu_nd_H"),
    ];
    let mut dice = Dice(4);
    for (name, file) in texts {
        let copy = scratch_copy(&format!("formats/{name}"));
        let path = copy.path().join(file);
        let text = fs::read(&path).unwrap();
        for _ in 0..200 {
            let garbled = garble(&text, &mut dice);
            fs::write(&path, &garbled).unwrap();
            let folder = Folder::open(copy.path()).unwrap();
            let recipe = folder.recipe(|_| true).unwrap();
            let block = |n| Ok::<_, ()>(crate::copy::side_block(&folder, &recipe, n));
            assert_eq!(recipe.read_file(folder.outline(), file.as_ref(), block), Ok(Some(garbled)));
        }
    }
}

//! A real plotfile with one of its text files replaced.

use amric_core::wire::Reader;
use amric_plotfile::{Plotfile, Recipe};
use std::sync::LazyLock;

static FOLDER: LazyLock<tempfile::TempDir> =
    LazyLock::new(|| tempfile::tempdir().expect("a folder"));
const FILES: [&str; 5] =
    ["Header", "Level_0/Cell_H", "Level_0/Cell_D_00000", "Level_1/Cell_H", "Level_1/Cell_D_00000"];

pub fn try_file(name: &str, bytes: &[u8]) -> bool {
    let root = FOLDER.path().join(name.replace('/', "-"));
    if !root.exists() {
        for file in FILES {
            let (from, to) = (crate::data("formats/header-v1").join(file), root.join(file));
            std::fs::create_dir_all(to.parent().expect("a folder")).expect("room for a copy");
            std::fs::copy(from, to).expect("room for a copy");
        }
    }
    std::fs::write(root.join(name), bytes).expect("room for the input");
    let Ok(plotfile) = Plotfile::open(&root) else { return false };
    // Whatever is accepted must also come back from an archive.
    for recipe in [true, false].into_iter().filter_map(|exact| plotfile.recipe(exact).ok()) {
        let mut stored = Vec::new();
        recipe.write(plotfile.hierarchy(), &mut stored);
        assert_eq!(Recipe::read(&mut Reader::new(&stored), plotfile.hierarchy()), Ok(recipe));
    }
    true
}

//! A real plotfile with one of its text files replaced, or with another recipe.

use amric_core::wire::Reader;
use amric_plotfile::{Choice, Folder, Kept, Recipe};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static SCRATCH: LazyLock<tempfile::TempDir> =
    LazyLock::new(|| tempfile::tempdir().expect("a folder"));
static WHOLE: LazyLock<Folder> =
    LazyLock::new(|| Folder::open(&plotfile("whole")).expect("a whole plotfile"));

/// The plotfile's files that come from each sample.
const FILES: [(&str, &[&str]); 3] = [
    ("header-v1", &["Header", "Level_0/Cell_H", "Level_0/Cell_D_00000"]),
    (
        "extra-nu-nd",
        &["Level_1/Cell_H", "Level_1/Cell_D_00000", "Level_1/Nu_nd_H", "Level_1/Nu_nd_D_00000"],
    ),
    (
        "warpx-particles",
        &[
            "electrons/Header",
            "electrons/Level_0/Particle_H",
            "electrons/Level_0/DATA_00000",
            "electrons/Level_1/Particle_H",
            "electrons/Level_1/DATA_00000",
        ],
    ),
];

/// The copy with this name, which is made on the first call.
fn plotfile(name: &str) -> PathBuf {
    let root = SCRATCH.path().join(name.replace('/', "-"));
    if root.exists() {
        return root;
    }
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data/formats");
    for (sample, files) in FILES {
        for file in files {
            let to = root.join(file);
            std::fs::create_dir_all(to.parent().expect("a folder")).expect("room for a copy");
            std::fs::copy(samples.join(sample).join(file), to).expect("room for a copy");
        }
    }
    root
}

/// Whether the plotfile is whole with `bytes` as its file `name`.
pub fn try_file(name: &str, bytes: &[u8]) -> bool {
    let root = plotfile(name);
    std::fs::write(root.join(name), bytes).expect("room for the input");
    let Ok(folder) = Folder::open(&root) else { return false };
    // Whatever is accepted must also come back from an archive.
    for recipe in [true, false].into_iter().filter_map(|exact| folder.recipe(|_| exact).ok()) {
        let mut stored = Vec::new();
        recipe.write(folder.outline(), &mut stored);
        assert_eq!(Recipe::read(&mut Reader::new(&stored), folder.outline()), Ok(recipe));
    }
    folder.left().is_empty()
}

/// The stored recipes of the plotfile, for exact values and for others.
pub fn recipes() -> Vec<Vec<u8>> {
    let stored = |exact| {
        let mut bytes = Vec::new();
        WHOLE.recipe(|_| exact).expect("a recipe").write(WHOLE.outline(), &mut bytes);
        bytes
    };
    [true, false].map(stored).into()
}

/// Whether `bytes` are a recipe for the plotfile's outline. If so, it is put to every use.
pub fn try_recipe(bytes: &[u8]) -> bool {
    let outline = WHOLE.outline();
    let Ok(recipe) = Recipe::read(&mut Reader::new(bytes), outline.clone()) else { return false };
    for path in recipe.text_files().into_iter().take(16) {
        drop(recipe.read_file(outline.clone(), path, |_| Err(())));
    }
    drop(WHOLE.difference(&recipe, outline.clone()));
    let species = vec![Kept { number: 0, species: outline.species[0] }];
    let part = recipe.part(&Choice { main: outline.main, species }, |_| None);
    let mended = recipe.mended(&outline, &outline, &vec![true; recipe.entries()]);
    for recipe in [recipe, part.recipe, mended.recipe] {
        let files = recipe.places(Path::new("root")).files;
        assert!((0..files.count()).all(|file| files.path(file).starts_with("root")));
    }
    true
}

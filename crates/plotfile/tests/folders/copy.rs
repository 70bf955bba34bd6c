//! Copies of the samples: plain ones to spoil, and ones made by way of a recipe.

use amric_core::wire::Reader;
use amric_core::{GridSpan, Piece, Real, Species, View, with_real};
use amric_plotfile::{Extremes, Folder, Mesh, Outline, Part, Places, Portion, Recipe, Run, Writer};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data").join(name)
}

pub fn scratch_copy(name: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    let status = Command::new("cp").arg("-rT").args([&sample(name), copy.path()]).status();
    assert!(status.unwrap().success());
    copy
}

pub fn edit(path: &Path, change: impl FnOnce(String) -> String) {
    std::fs::write(path, change(std::fs::read_to_string(path).unwrap())).unwrap();
}

pub fn same_bytes(a: &Path, b: &Path) -> bool {
    Command::new("diff").args(["-rq", "--no-dereference"]).args([a, b]).status().unwrap().success()
}

/// A block of the side bytes of `recipe`, read from the folder that it was made of.
pub fn side_block(folder: &Folder, recipe: &Recipe, block: usize) -> Vec<u8> {
    let mut bytes = vec![0; recipe.side().block_bytes(block)];
    folder.files().read(&recipe.side().runs(block), &mut bytes).unwrap();
    bytes
}

/// Whether a copy made by way of the stored recipe equals the original in every byte.
pub fn comes_back(root: &Path, exact: bool) -> bool {
    let folder = Folder::open(root).unwrap();
    same_bytes(root, copy_whole(&folder, &folder.recipe(|_| exact).unwrap()).path())
}

pub fn copy_whole(folder: &Folder, recipe: &Recipe) -> TempDir {
    let mut stored = Vec::new();
    recipe.write(folder.outline(), &mut stored);
    let mut input = Reader::new(&stored);
    let read = Recipe::read(&mut input, folder.outline()).unwrap();
    assert!(input.finish().is_ok() && read == *recipe);
    let side_files = (0..recipe.entries()).map(Some).collect();
    copy_part(folder, recipe, &folder.outline(), &Part { recipe: read, side_files })
}

/// Writes what `outline` has of a folder whose recipe is `whole`. Fields are known by name.
pub fn copy_part(folder: &Folder, whole: &Recipe, outline: &Outline<'_>, part: &Part) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    let writer = Writer::new(copy.path(), outline.clone(), &part.recipe);
    writer.create().unwrap();
    let places = part.recipe.places(copy.path());
    let meshes = folder.meshes().iter().take(outline.meshes().count()).enumerate();
    let copy_mesh = |(n, mesh)| Some(copy_values(mesh, n, outline, &writer, &places));
    let extremes: Vec<_> = meshes.map(copy_mesh).collect();
    for (&species, to) in outline.species.iter().zip(&places.species) {
        let from = folder.particles().iter().find(|one| one.species.name == species.name).unwrap();
        for spans in spans(species).chunks(3).rev() {
            let count: u64 = spans.iter().map(|span| span.count as u64).sum();
            let mut rows = vec![0; species.bytes_of(count) as usize];
            from.storage.read(&from.species, spans, &mut rows).unwrap();
            to.write(species, spans, &rows).unwrap();
        }
    }
    for block in 0..whole.side().blocks() {
        let renumber = |mut run: Run| {
            run.extent.file = part.side_files[run.extent.file]?;
            Some(run)
        };
        let runs: Vec<_> = whole.side().runs(block).into_iter().filter_map(renumber).collect();
        places.files.write(&runs, &side_block(folder, whole, block)).unwrap();
    }
    writer.close(&extremes).unwrap();
    copy
}

/// Every grid, the empty ones too, cut into three spans or fewer.
pub fn spans(species: &Species) -> Vec<GridSpan> {
    let mut spans = Vec::new();
    for (level, grids) in species.levels.iter().enumerate() {
        for (grid, &all) in grids.counts.iter().enumerate() {
            let step = all / 3 + 1;
            let span =
                |first| GridSpan { level, grid, first, count: step.min(all - first) as usize };
            spans.extend((0..all.max(1)).step_by(step as usize).map(span));
        }
    }
    spans
}

fn copy_values(
    from: &Mesh,
    mesh: usize,
    outline: &Outline<'_>,
    writer: &Writer<'_>,
    places: &Places,
) -> Extremes {
    let hierarchy = outline.mesh(mesh);
    let names = &from.hierarchy.fields;
    let mut table = Extremes::new(hierarchy);
    for (n, level) in hierarchy.levels.iter().enumerate() {
        for (b, valid) in level.boxes.iter().enumerate() {
            let piece = Piece::whole(level, b);
            let mut bytes = vec![0; piece.region.cells() * level.precision.bytes()];
            for (field, name) in hierarchy.fields.iter().enumerate() {
                let portion = Portion { level: n, field, pieces: &[piece] };
                let source = (field..names.len()).find(|&f| names[f] == *name).unwrap();
                from.read(Portion { field: source, ..portion }, &mut bytes).unwrap();
                let range = with_real!(level.precision, T => {
                    let values = decode::<T>(&bytes);
                    amric_plotfile::extremes(&View::dense(piece.region, &values).part(*valid))
                });
                table.include(n, b, field, range);
                writer.write_values(places, mesh, portion, &mut bytes).unwrap();
            }
        }
    }
    table
}

fn decode<T: Real>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks(size_of::<T>()).map(|value| Reader::new(value).real().unwrap()).collect()
}

//! Takes apart each sample that AMReX wrote, and puts it together again.

use amric_core::wire::Reader;
use amric_core::{Piece, Real, View, with_real};
use amric_plotfile::{Extremes, Plotfile, Recipe, Writer, extremes};
use std::path::{Path, PathBuf};
use std::process::Command;

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/formats")
}

fn decode<T: Real>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks(size_of::<T>()).map(|value| Reader::new(value).real().unwrap()).collect()
}

/// Whether a copy made by way of `recipe` equals the original in every byte.
fn copies_exactly(source: &Path, recipe: impl Fn(&Plotfile) -> Recipe) -> bool {
    let (plotfile, copy) = (Plotfile::open(source).unwrap(), tempfile::tempdir().unwrap());
    let (hierarchy, mut stored) = (plotfile.hierarchy(), Vec::new());
    recipe(&plotfile).write(hierarchy, &mut stored);
    let recipe = Recipe::read(&mut Reader::new(&stored), hierarchy).unwrap();
    let writer = Writer::new(copy.path(), hierarchy, &recipe);
    writer.create().unwrap();
    let (from, to) = (plotfile.storage(), recipe.storage(copy.path()));
    let mut table = Extremes::new(hierarchy);
    for (n, level) in hierarchy.levels.iter().enumerate() {
        for (b, valid) in level.boxes.iter().enumerate() {
            let piece = Piece::whole(level, b);
            let mut bytes = vec![0; piece.region.cells() * level.precision.bytes()];
            for field in 0..hierarchy.fields.len() {
                from.read(hierarchy, (n, field), &[piece], &mut bytes).unwrap();
                let range = with_real!(level.precision, T => {
                    extremes(&View::dense(piece.region, &decode::<T>(&bytes)).part(*valid))
                });
                table.include(n, b, field, range);
                writer.write(&to, (n, field), &[piece], &mut bytes).unwrap();
            }
        }
    }
    for block in 0..recipe.side().blocks() {
        let mut bytes = vec![0; recipe.side().block_bytes(block)];
        from.files.read(&recipe.side().runs(block), &mut bytes).unwrap();
        to.files.write(&recipe.side().runs(block), &bytes).unwrap();
    }
    writer.finish(Some(&table)).unwrap();
    Command::new("diff").arg("-rq").args([source, copy.path()]).status().unwrap().success()
}

#[test]
fn every_sample_comes_back_byte_for_byte() {
    let all = samples().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let all: Vec<_> = all.filter(|path| path.is_dir()).collect();
    assert!(all.len() > 30);
    for sample in all {
        assert!(copies_exactly(&sample, |p| p.recipe(true).unwrap()), "{sample:?}");
    }
}

#[test]
fn computed_extremes_are_those_of_amrex() {
    for name in
        ["header-v1", "header-v2", "header-v3", "header-v4", "ghost-cells", "special-values"]
    {
        assert!(copies_exactly(&samples().join(name), |p| p.recipe(false).unwrap()), "{name}");
    }
}

#[test]
fn a_new_plotfile_is_what_amrex_writes() {
    for name in ["three-levels", "1d-three-levels", "negative-lo", "nodal", "ratio-2-2-1"] {
        assert!(
            copies_exactly(&samples().join(name), |p| Recipe::standard(p.hierarchy())),
            "{name}"
        );
    }
}

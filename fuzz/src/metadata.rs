//! An archive's index and origin as one string of bytes, without their checksums.

use amric::{Bound, CompressOptions, Engine};
use amric_archive::Store;
use amric_archive::format::{Index, Origin, Unreadable};
use amric_core::wire::{Put, Reader};
use std::path::Path;

/// The index of an archive of `plotfile` as a block, and then its origin.
pub fn seed(plotfile: &Path) -> Vec<u8> {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let (archive, options) = (folder.path().join("a.h5"), CompressOptions::new(Bound::Rel(1e-2)));
    let written = Engine::cpu(1).and_then(|mut cpu| cpu.compress(plotfile, &archive, &options));
    written.expect("an archive of a sample");
    let (store, index) = Store::open::<Bound>(&archive).expect("its index");
    let mut bytes = Vec::new();
    bytes.put_block(&index.to_bytes());
    bytes.extend(store.origin(&index).expect("its origin").to_bytes(index.outline()));
    bytes
}

/// Parses what [`seed`] returns, and finds the places that a restore would write to.
pub fn read(bytes: &[u8]) -> Result<(), Unreadable> {
    let mut input = Reader::new(bytes);
    let index = Index::<Bound>::read(input.block()?)?;
    let origin = Origin::read(input, index.outline())?;
    origin.side().runs(origin.side().blocks().saturating_sub(1));
    if let Origin::Folder(recipe) = origin {
        let places = recipe.places(Path::new("root"));
        assert!((0..places.files.count()).all(|file| places.files.path(file).starts_with("root")));
        for (mesh, storage) in index.meshes.iter().rev().zip(places.meshes.iter().rev()) {
            for job in mesh.plan.all_jobs(&mesh.hierarchy).into_iter().take(4) {
                storage.runs(&mesh.hierarchy, job.level, job.field, mesh.plan.pieces(job));
            }
        }
    }
    Ok(())
}

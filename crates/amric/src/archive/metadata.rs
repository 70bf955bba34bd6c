//! An archive's index and origin as one string of bytes, without their checksums, for fuzzing.

use super::{Archive, Index, Origin, VERSION};
use crate::Result;
use amric_core::wire::{Malformed, Put, Reader};
use std::path::Path;

/// The index of the archive at `path` as a block, and then its origin.
pub fn metadata_of(path: &Path) -> Result<Vec<u8>> {
    let (archive, mut bytes) = (Archive::open(path)?, Vec::new());
    bytes.put_block(&archive.contents.index.to_bytes());
    bytes.extend(archive.origin()?.to_bytes(archive.hierarchy()));
    Ok(bytes)
}

/// Parses what [`metadata_of`] returns, and finds the places that a restore would write to.
pub fn read_metadata(bytes: &[u8]) -> std::result::Result<(), Malformed> {
    let mut origin = Reader::new(bytes);
    let mut index = Reader::new(origin.block()?);
    index.at_most(VERSION as usize)?;
    let Index { hierarchy, plan, .. } = Index::read(index)?;
    let origin = Origin::read(origin, &hierarchy)?;
    origin.side().runs(origin.side().blocks().saturating_sub(1));
    if let Origin::Folder(recipe) = origin {
        let storage = recipe.storage(Path::new("root"));
        assert!(storage.files.0.iter().all(|path| path.starts_with("root")));
        for job in plan.all_jobs(&hierarchy).into_iter().take(4) {
            storage.runs(&hierarchy, job.level, job.field, plan.pieces(job));
        }
    }
    Ok(())
}

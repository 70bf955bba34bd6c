//! Leaves fields out of the main mesh, so that it is read from one plotfile and describes another.

use super::listing::Listing;
use super::mesh::Mesh;
use crate::error::{Error, Result};
use crate::recipe::multifab::{MeshLevel, MultiFab};
use crate::text::header;
use crate::text::patch::Patch;

/// Keeps only `fields` of a main mesh. Any other mesh stays as it is.
pub fn keep(mesh: &mut Mesh, listing: &Listing, fields: &[usize]) -> Result<()> {
    let had = mesh.hierarchy.fields.len();
    let stored: Vec<_> = fields.iter().map(|&field| mesh.stored_field(field)).collect();
    let Some(header) = mesh.header.as_mut().filter(|_| !fields.iter().copied().eq(0..had)) else {
        return Ok(());
    };
    let mut text = header.text.patch.apply(header::render(&mesh.hierarchy));
    if mesh.stored_fields.is_none() {
        // What follows the last level moves, so it becomes a part of the patch.
        let path = listing.files.path(header.text.file);
        let whole = std::fs::read(path).map_err(Error::at(path))?;
        text.extend(whole.iter().skip(header.bytes as usize));
    }
    mesh.hierarchy.fields = fields.iter().map(|&f| mesh.hierarchy.fields[f].clone()).collect();
    let text = header::with_fields(&text, had, fields);
    header.text.patch = Patch::between(header::render(&mesh.hierarchy), &text);
    mesh.stored_fields = Some(stored);
    let mut ends = vec![0; listing.sizes.len()];
    for (level, of) in mesh.levels.iter_mut().zip(MeshLevel::all(&mesh.hierarchy)) {
        check_beside_index(&level.multifab, listing)?;
        level.multifab.repack(of, &mut ends);
    }
    Ok(())
}

/// A head that is written anew names each data file without a folder.
fn check_beside_index(multifab: &MultiFab, listing: &Listing) -> Result<()> {
    let folder = |file| listing.tree.path(file).parent();
    let Some(file) = multifab.files().find(|&file| folder(file) != folder(multifab.index_file))
    else {
        return Ok(());
    };
    let problem = "is not beside its index file, so no field can be left out of it";
    Err(Error::content(listing.files.path(file), problem))
}

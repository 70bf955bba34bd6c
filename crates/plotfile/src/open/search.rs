//! Finds what may be an extra mesh or a species. Nothing lists them all, and one that has lost its
//! header must be found by its data.

use super::kind::{FolderKind, data_prefix, first_line, is_species_version, without_file_number};
use super::listing::Listing;
use crate::error::Result;
use crate::text::lines::Lines;
use crate::tree::Kind;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// How sure it is that a MultiFab is, or was, at some prefix.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// There is a file whose name ends in `_H`, as anyone's may.
    Name,
    /// It has data files, or `Header` names it.
    Certain,
}

/// The entries that are no folders and do not belong to the main mesh.
fn free_paths<'a>(listing: &'a Listing, taken: &[bool]) -> impl Iterator<Item = &'a Path> {
    let entries = listing.tree.entries().iter().zip(taken);
    let free = entries.filter(|(entry, taken)| !**taken && entry.kind != Kind::Folder);
    free.map(|(entry, _)| entry.path.as_path())
}

/// The prefix of each MultiFab with a file that is not `taken`, and of each of `promised`.
pub fn multifabs(
    listing: &Listing,
    taken: &[bool],
    promised: Vec<PathBuf>,
) -> BTreeMap<PathBuf, Evidence> {
    let mut found: BTreeMap<_, _> = promised.into_iter().map(|p| (p, Evidence::Certain)).collect();
    for path in free_paths(listing, taken) {
        if let Some(prefix) = data_prefix(path.as_os_str()) {
            found.insert(prefix.into(), Evidence::Certain);
        } else if let Some(prefix) = path.as_os_str().as_bytes().strip_suffix(b"_H") {
            found.entry(OsStr::from_bytes(prefix).into()).or_insert(Evidence::Name);
        }
    }
    found
}

/// The MultiFabs that the folder's `Header` names from byte `start` on, each on a line such as
/// `Level_0/Nu_nd`: those of a checkpoint, or those that ERF lists after the last level.
pub fn promised_multifabs(listing: &Listing, kind: FolderKind, start: u64) -> Result<Vec<PathBuf>> {
    let (FolderKind::Plotfile | FolderKind::Checkpoint, Ok(file)) =
        (kind, listing.find("Header".as_ref()))
    else {
        return Ok(Vec::new());
    };
    let mut lines = Lines::open(listing.files.path(file))?;
    lines.skip_to(start)?;
    let mut promised = Vec::new();
    while let Ok(line) = lines.next("a line") {
        let path = Path::new(OsStr::from_bytes(line.trim_ascii()));
        let is_word = |name: &OsStr| {
            name.as_bytes().iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        // People drop a plotfile's finest levels by lowering one number in `Header`, which then
        // still lists them after the last.
        let is_kept = |level: &Path| kind == FolderKind::Checkpoint || listing.has(level);
        let in_level = line.starts_with(b"Level_")
            && path.parent().is_some_and(|level| is_level(level) && is_kept(level));
        if in_level && path.iter().count() == 2 && path.iter().all(is_word) && !listing.has(path) {
            promised.push(path.into());
        }
        lines.forget();
    }
    Ok(promised)
}

/// The folder of each species with a file that is not `taken`.
pub fn species(listing: &Listing, taken: &[bool]) -> BTreeSet<PathBuf> {
    let folder_of = |path: &Path| {
        let name = path.file_name()?;
        let folder = path.parent()?;
        if name == "Header" {
            is_species_version(&first_line(&listing.root.join(path))).then(|| folder.into())
        } else if name == "Particle_H" || without_file_number(name) == Some(b"DATA_") {
            is_level(folder).then_some(folder.parent()?.into())
        } else {
            None
        }
    };
    free_paths(listing, taken).filter_map(folder_of).collect()
}

fn is_level(folder: &Path) -> bool {
    let number = folder.file_name().and_then(|name| name.to_str()?.strip_prefix("Level_"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

//! Where an output may go, and what it may replace.

use crate::error::{Error, ErrorKind, Result};
use amric_archive::chombo::{FileKind, is_being_written};
use amric_plotfile::{FolderKind, folder_kind};
use std::fs::DirEntry;
use std::path::Path;

/// What an output is. Even when forced, it replaces only data of its own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Archive,
    /// What an archive restores to.
    Plotfile,
    /// A picture, an array, a view or a man page.
    Other,
}

/// Fails unless `product` may take the name `target`, which `force` lets it take from another.
pub fn check_target(target: &Path, product: Product, force: bool) -> Result<()> {
    let Ok(found) = target.symlink_metadata() else { return Ok(()) };
    // Replacing a link leaves alone what it points to.
    let kept = if found.is_symlink() {
        None
    } else if found.is_dir() {
        kept_folder(target, product)
    } else if found.is_file() {
        kept_file(target, product)
    } else {
        Some("neither a file nor a folder")
    };
    match kept {
        Some(what) => {
            let problem = format!("is {what}, so it is not replaced; give the output another name");
            Err(Error::about(ErrorKind::Exists, target, problem))
        }
        None if force => Ok(()),
        None => Err(exists(target)),
    }
}

pub fn exists(target: &Path) -> Error {
    Error::about(ErrorKind::Exists, target, "exists; give --force to replace it")
}

/// What a folder is, if `product` must leave it alone.
fn kept_folder(folder: &Path, product: Product) -> Option<&'static str> {
    match sure_kind(folder) {
        FolderKind::Plotfile if product == Product::Plotfile => None,
        FolderKind::Other if folder.read_dir().is_ok_and(|mut all| all.next().is_none()) => None,
        kind => Some(folder_name(kind).unwrap_or("a folder that is neither empty nor a plotfile")),
    }
}

/// What a file is, if `product` must leave it alone.
fn kept_file(file: &Path, product: Product) -> Option<&'static str> {
    if is_being_written(file) {
        return Some("still being written");
    }
    match FileKind::of(file) {
        FileKind::Archive => (product != Product::Archive).then_some("an archive"),
        FileKind::Plotfile => (product != Product::Plotfile).then_some("an HDF5 plotfile"),
        FileKind::Checkpoint => Some("a checkpoint"),
        FileKind::Unreadable => Some("an HDF5 file that does not open, and may be a plotfile"),
        FileKind::Other | FileKind::Foreign => None,
    }
}

/// A stray `Header` does not make a folder a plotfile: that also has a level with an index file.
fn sure_kind(folder: &Path) -> FolderKind {
    let children = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let is_index = |entry: DirEntry| entry.file_name().as_encoded_bytes().ends_with(b"_H");
    let is_level = |entry: DirEntry| children(&entry.path()).any(is_index);
    match folder_kind(folder) {
        FolderKind::Plotfile if !children(folder).any(is_level) => FolderKind::Other,
        kind => kind,
    }
}

/// What to call a folder that a simulation wrote.
fn folder_name(kind: FolderKind) -> Option<&'static str> {
    match kind {
        FolderKind::Plotfile => Some("a plotfile"),
        FolderKind::Checkpoint => Some("a checkpoint"),
        FolderKind::Species | FolderKind::ParticlesOnly => Some("a folder of particles"),
        FolderKind::Unfinished => Some("an unfinished plotfile or checkpoint"),
        FolderKind::Other => None,
    }
}

/// Fails if `output` is the name that other programs take for standard output.
pub fn check_name(output: &Path) -> Result<()> {
    if output == Path::new("-") {
        let advice = "amric cannot write to standard output; name a file, or `./-` for that name";
        return Err(Error::usage(advice));
    }
    Ok(())
}

/// Fails if `folder`, where `output` is to go, is or lies in a plotfile or a checkpoint.
pub fn check_outside_data(output: &Path, folder: &Path) -> Result<()> {
    let full = std::path::absolute(folder).map_err(Error::io(folder))?;
    let real = full.ancestors().find_map(|outer| outer.canonicalize().ok()).unwrap_or(full);
    for outer in real.ancestors() {
        // A run's folder may hold nothing but folders of particles, and then looks like one output.
        let kind = Some(sure_kind(outer)).filter(|&kind| kind != FolderKind::ParticlesOnly);
        if let Some(what) = kind.and_then(folder_name) {
            let outer = outer.display();
            let problem = format!(
                "would put output in {outer}, which is {what} and is never changed; \
                 name a place outside it with -o"
            );
            return Err(Error::about(ErrorKind::Usage, output, problem));
        }
    }
    Ok(())
}

/// Fails unless `folder` may hold outputs.
pub fn check_folder(folder: &Path) -> Result<()> {
    check_name(folder).and_then(|()| check_outside_data(folder, folder))
}

/// Makes a folder for outputs, and those above it, if they are missing.
pub fn make_folder(folder: &Path) -> Result<()> {
    check_folder(folder)?;
    std::fs::create_dir_all(folder).map_err(|why| {
        Error::about(ErrorKind::Io, folder, format!("cannot be a folder for the output: {why}"))
    })
}

/// The folder that holds `path`.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != "").unwrap_or(".".as_ref())
}

//! Says what a folder is, from a few lines and names at its top.

use crate::text::header;
use crate::text::lines::Lines;
use crate::text::particles::VERSION_START;
use std::ffi::OsStr;
use std::fs::{DirEntry, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// How the first lines of the usual plotfiles start. Codes are free to choose others.
const PLOTFILE_VERSIONS: [&str; 3] = ["HyperCLaw", "NavierStokes", "CartGrid"];

/// One of these is in the first line of a checkpoint's `Header`, in capitals or not.
const CHECKPOINT_WORDS: [&str; 2] = ["checkpoint", "chkpoint"];

/// What C++ and Fortran call the folder of the coarsest level.
const COARSEST_LEVELS: [&str; 2] = ["Level_0", "Level_00"];

/// What a folder is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FolderKind {
    /// A plotfile, which may have particles too.
    Plotfile,
    /// A checkpoint of any AMReX code.
    Checkpoint,
    /// The folder of one species, such as `DM`.
    Species,
    /// An output whose folders are all of species.
    ParticlesOnly,
    /// It has a level's MultiFabs, but its `Header` is missing or makes no sense.
    Unfinished,
    /// Any other folder, what is no folder, and what cannot be read.
    Other,
}

/// Says what `root` is without walking it. The answer does not vouch that the folder is whole.
pub fn folder_kind(root: &Path) -> FolderKind {
    let header = root.join("Header");
    let first = first_line(&header);
    let has_geometry = || Lines::open(&header).and_then(|mut l| header::parse_geometry(&mut l));
    if CHECKPOINT_WORDS.iter().any(|word| first.to_lowercase().contains(word)) {
        FolderKind::Checkpoint
    } else if PLOTFILE_VERSIONS.iter().any(|version| first.starts_with(version))
        || (header.is_file() && has_geometry().is_ok())
    {
        FolderKind::Plotfile
    } else if let Some(kind) = by_multifabs(root) {
        kind
    } else if is_species(root) {
        FolderKind::Species
    } else if has_only_species(root) {
        FolderKind::ParticlesOnly
    } else {
        FolderKind::Other
    }
}

/// Each code has its own header for checkpoints, such as `WarpXHeader`, and its own names for their
/// MultiFabs. `Cell` is the name that plotfiles use.
fn by_multifabs(root: &Path) -> Option<FolderKind> {
    let in_level = COARSEST_LEVELS.iter().flat_map(|level| children(&root.join(level)));
    let mut found = false;
    for name in in_level.map(|child| child.file_name()) {
        let prefix =
            data_prefix(&name).map(OsStr::as_bytes).or(name.as_bytes().strip_suffix(b"_H"));
        match prefix {
            Some(b"Cell") => return Some(FolderKind::Unfinished),
            Some(b"Particle") | None => {}
            Some(_) => found = true,
        }
    }
    let is_header = |child: DirEntry| {
        child.file_name().as_bytes().ends_with(b"Header") && !first_line(&child.path()).is_empty()
    };
    let has_header = found.then(|| children(root).any(is_header))?;
    Some(if has_header { FolderKind::Checkpoint } else { FolderKind::Unfinished })
}

fn is_species(folder: &Path) -> bool {
    is_species_version(&first_line(&folder.join("Header")))
        || ["Level_0/Particle_H", "Level_0/DATA_00000"].iter().any(|f| folder.join(f).is_file())
}

fn has_only_species(root: &Path) -> bool {
    let is_folder = |child: &DirEntry| child.file_type().is_ok_and(|kind| kind.is_dir());
    let mut folders = children(root).filter(is_folder).peekable();
    folders.peek().is_some() && folders.all(|folder| is_species(&folder.path()))
}

fn children(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

/// Whether this is the first line of a species' `Header`, of a known version or not.
pub(crate) fn is_species_version(first_line: &str) -> bool {
    first_line.starts_with(VERSION_START) && first_line.contains("_Dot")
}

/// The start of a file's first line; nothing for what is no file or cannot be read.
pub(crate) fn first_line(path: &Path) -> String {
    const ENOUGH: u64 = 256;
    let mut bytes = Vec::new();
    // Opening a pipe would wait for its writer.
    if !path.is_file()
        || File::open(path).and_then(|f| f.take(ENOUGH).read_to_end(&mut bytes)).is_err()
    {
        return String::new();
    }
    String::from_utf8_lossy(&bytes).lines().next().unwrap_or_default().trim().into()
}

/// What comes before `_D_` in the name or path of a MultiFab's data file, such as `Cell_D_00003`.
pub(crate) fn data_prefix(name: &OsStr) -> Option<&OsStr> {
    without_file_number(name)?.strip_suffix(b"_D_").map(OsStr::from_bytes)
}

/// A name without the four or more digits that number AMReX's data files, if it ends in them.
pub(crate) fn without_file_number(name: &OsStr) -> Option<&[u8]> {
    let name = name.as_bytes();
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    (digits >= 4).then(|| &name[..name.len() - digits])
}

//! Finds the plotfiles and checkpoints in a run's folder, and the archives in a folder of those.

use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result};
use crate::output::is_partial;
use amric_archive::chombo::FileKind;
use amric_plotfile::{FolderKind, folder_kind};
use std::path::{Path, PathBuf};

/// Something that a search does not look into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thing {
    /// A folder that a simulation wrote, which is not of the kind `Other`.
    Folder(FolderKind),
    File(FileKind),
    /// A symbolic link, which is never followed.
    Link,
    /// A pipe, a socket or a device.
    Special,
}

impl Thing {
    /// Whether it can have an archive of its own.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Folder(_) | Self::File(FileKind::Plotfile))
    }
}

/// All things under `root`, however deep, by their paths from there and in the order of those. It
/// passes over unfinished outputs, and over the folder `skipped`.
pub fn search(root: &Path, skipped: Option<&Path>) -> Result<Vec<(PathBuf, Thing)>> {
    let (mut things, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        let full = root.join(&folder);
        for entry in full.read_dir().map_err(Error::io(&full))? {
            let entry = entry.map_err(Error::io(&full))?;
            let (name, path) = (folder.join(entry.file_name()), entry.path());
            let kind = entry.file_type().map_err(Error::io(&path))?;
            if Some(name.as_path()) == skipped || is_partial(&name) {
                continue;
            } else if kind.is_dir() {
                match folder_kind(&path) {
                    FolderKind::Other => folders.push(name),
                    kind => things.push((name, Thing::Folder(kind))),
                }
            } else if kind.is_file() {
                things.push((name, Thing::File(FileKind::of(&path))));
            } else {
                things.push((name, if kind.is_symlink() { Thing::Link } else { Thing::Special }));
            }
        }
    }
    things.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(things)
}

/// The archives under `root`, by their paths from there. A file that is named like one and that HDF5
/// cannot open counts too, since damage may have hit its start.
pub fn archives_under(root: &Path) -> Result<Vec<PathBuf>> {
    let is_archive = |(name, thing): &(PathBuf, Thing)| match thing {
        Thing::File(FileKind::Archive) => true,
        Thing::File(FileKind::Unreadable | FileKind::Foreign) => {
            name.extension().is_some_and(|extension| extension == "h5")
        }
        Thing::Link => {
            let path = root.join(name);
            path.is_file() && FileKind::of(&path) == FileKind::Archive
        }
        _ => false,
    };
    Ok(search(root, None)?.into_iter().filter(is_archive).map(|(name, _)| name).collect())
}

/// Whether `path` is an archive, or a folder with nothing in it that an archive is made from.
pub fn is_only_archives(path: &Path) -> bool {
    if !path.is_dir() {
        return Archive::open(path).err().is_none_or(|error| error.kind() != ErrorKind::Input);
    }
    let has_no_data = |things: Vec<(PathBuf, Thing)>| !things.iter().any(|(_, t)| t.is_data());
    folder_kind(path) == FolderKind::Other && search(path, None).is_ok_and(has_no_data)
}

impl Archive {
    /// The paths of all archives in `folder`, however deep, damaged ones too. It is an error if
    /// there is none.
    pub fn find_all(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let folder = folder.as_ref();
        let names = archives_under(folder)?;
        if names.is_empty() {
            let problem = "is not an amric archive, and holds no archive";
            return Err(Error::about(ErrorKind::Input, folder, problem));
        }
        Ok(names.iter().map(|name| folder.join(name)).collect())
    }
}

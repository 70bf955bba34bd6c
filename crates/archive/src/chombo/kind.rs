//! Tells the HDF5 files that amric meets apart, without reading their values.

use super::describe::{DATA, level_name};
use crate::h5;
use hdf5::dataset::Layout;
use hdf5::{File, Group, LinkType};
use std::fs::TryLockError;
use std::io::Read;
use std::path::Path;

/// An archive has the word `amric` this early: in its map, or as the name of its filter.
const ARCHIVE_HEAD_BYTES: u64 = 4096;

/// What a regular file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// An amric archive, which may be damaged.
    Archive,
    /// A plotfile from AMReX or Chombo.
    Plotfile,
    /// A file in Chombo's layout that holds a solver's state.
    Checkpoint,
    /// An HDF5 file that does not open, and so may be either of those.
    Unreadable,
    /// Any other HDF5 file. That includes a view, which holds no values.
    Other,
    /// Not an HDF5 file.
    Foreign,
}

impl FileKind {
    /// Looks into the regular file at `path`.
    pub fn of(path: &Path) -> Self {
        h5::open(path).and_then(|file| Self::of_open(&file)).unwrap_or_else(|_| Self::by_head(path))
    }

    /// The kind of a file that HDF5 has opened.
    pub fn of_open(file: &File) -> hdf5::Result<Self> {
        if own_group(file, "amric")?.is_some() {
            return Ok(Self::Archive);
        }
        let Some(level) = own_group(file, &level_name(0))? else { return Ok(Self::Other) };
        let members = h5::members(&level)?;
        let has_values = members.get(DATA) == Some(&LinkType::Hard);
        let has_state =
            !members.contains_key(DATA) && members.keys().any(|name| name.ends_with(":datatype=0"));
        Ok(if has_state || file.attr("regrid_interval_0").is_ok() {
            Self::Checkpoint
        } else if has_values && level.dataset(DATA)?.layout() != Layout::Virtual {
            Self::Plotfile
        } else {
            Self::Other
        })
    }

    fn by_head(path: &Path) -> Self {
        let mut head = Vec::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(ARCHIVE_HEAD_BYTES).read_to_end(&mut head));
        match read {
            Ok(_) if !head.starts_with(b"\x89HDF\r\n\x1a\n") => Self::Foreign,
            Ok(_) if memchr::memmem::find(&head, b"amric").is_some() => Self::Archive,
            _ => Self::Unreadable,
        }
    }
}

/// The member of this name, unless it is missing or is a link that could leave the file.
fn own_group(file: &File, name: &str) -> hdf5::Result<Option<Group>> {
    let own = h5::members(file)?.get(name) == Some(&LinkType::Hard);
    own.then(|| file.group(name)).transpose()
}

/// Whether a program has the file open to write, for which HDF5 takes an exclusive lock. On a file
/// system without locks nobody can tell, and the answer is no.
pub fn is_being_written(path: &Path) -> bool {
    let file = std::fs::File::open(path);
    file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

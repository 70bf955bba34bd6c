//! Opening and creating files, and turning HDF5's errors into ours.

use crate::error::{Error, ErrorKind, Result};
use hdf5::file::LibraryVersion::V110;
use hdf5::{File, FileBuilder, Group, IndexType, IterationOrder, LinkType};
use std::collections::BTreeMap;
use std::path::Path;

/// Up to this many attributes stay in an object's header, where they take least room.
const COMPACT_ATTRIBUTES: u32 = 256;

/// Says which file an HDF5 error is about.
pub trait Context<T> {
    /// A failure that is not the system's is of this kind, and `problem` follows the path.
    fn about(self, path: &Path, kind: ErrorKind, problem: &str) -> Result<T>;

    /// The failure is one of writing `path`.
    fn writing(self, path: &Path) -> Result<T>
    where
        Self: Sized,
    {
        self.about(path, ErrorKind::Io, "cannot be written")
    }

    /// The failure means that the archive at `path` is damaged.
    fn reading_archive(self, path: &Path) -> Result<T>
    where
        Self: Sized,
    {
        self.about(path, ErrorKind::Damaged, "is damaged")
    }
}

impl<T> Context<T> for hdf5::Result<T> {
    fn about(self, path: &Path, kind: ErrorKind, problem: &str) -> Result<T> {
        self.map_err(|error| {
            let frames = error.stack().map(|stack| stack.to_vec()).unwrap_or_default();
            // HDF5 tells of a failed system call only in its text.
            let errno = |text: &str| text.split_once("errno = ")?.1.split(',').next()?.parse().ok();
            match frames.iter().find_map(|frame| errno(frame.desc())) {
                Some(code) => Error::io(path)(std::io::Error::from_raw_os_error(code)),
                None => {
                    let why = frames.last().map_or_else(|| error.to_string(), |f| f.desc().into());
                    Error::about(kind, path, format_args!("{problem}: {why}"))
                }
            }
        })
    }
}

/// Opens a file to read. Locks are off: no file is changed once it has its name, and parallel
/// file systems often lack them.
pub fn open(path: &Path) -> hdf5::Result<File> {
    File::with_options().with_fapl(|access| access.file_locking(false)).open(path)
}

/// Creates a file that HDF5 1.10 reads, with checksums on its metadata, no times and no slack.
pub fn create(path: &Path) -> hdf5::Result<File> {
    creation().create_excl(path)
}

pub(super) fn creation() -> FileBuilder {
    let mut options = File::with_options();
    let access = options.fapl().file_locking(false).libver_bounds(V110, V110);
    access.meta_block_size(0).small_data_block_size(0);
    options.fcpl().obj_track_times(false).attr_phase_change(COMPACT_ATTRIBUTES, 0);
    options
}

/// Creates a group with no times and no slack.
pub fn create_group(parent: &Group, name: &str) -> hdf5::Result<Group> {
    let builder = parent.create_group_builder().obj_track_times(false);
    builder.with_gcpl(|create| create.attr_phase_change(COMPACT_ATTRIBUTES, 0)).create(name)
}

/// The names in a group. Only a hard link is sure to stay inside its file.
pub fn members(group: &Group) -> hdf5::Result<BTreeMap<String, LinkType>> {
    let links = group.links(IndexType::Name, IterationOrder::Native)?;
    Ok(links.into_iter().map(|(name, link)| (name, link.link_type)).collect())
}

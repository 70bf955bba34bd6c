//! An uncompressed plotfile of either format, open to read.

use super::hdf5_file::Hdf5File;
use crate::pipeline::{Buffer, Job, Source, packed_values};
use crate::{Error, Format, Hierarchy, Result};
use amric_archive::format::Origin;
use amric_core::{Piece, Range};
use amric_gpu::Values;
use amric_plotfile::Storage;
use std::path::{Path, PathBuf};

/// An uncompressed plotfile: AMReX's native folder, or an HDF5 file from AMReX or Chombo.
pub struct Plotfile {
    path: PathBuf,
    kind: Kind,
}

enum Kind {
    Folder(Box<amric_plotfile::Plotfile>),
    File(Box<Hdf5File>),
}

impl Plotfile {
    /// Opens a plotfile, and checks that its files hold all that its headers promise.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let kind = if path.metadata().map_err(Error::io(path))?.is_dir() {
            Kind::Folder(amric_plotfile::Plotfile::open(path)?.into())
        } else {
            Kind::File(Hdf5File::open(path)?.into())
        };
        Ok(Self { path: path.into(), kind })
    }

    /// The levels, fields and geometry.
    pub fn hierarchy(&self) -> &Hierarchy {
        match &self.kind {
            Kind::Folder(folder) => folder.hierarchy(),
            Kind::File(file) => &file.hierarchy,
        }
    }

    /// The number of the first field with this name.
    pub fn field(&self, name: &str) -> Result<usize> {
        Ok(crate::options::fields_named(self.hierarchy(), name)?[0])
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn format(&self) -> Format {
        match self.kind {
            Kind::Folder(_) => Format::Plotfile,
            Kind::File(_) => Format::Hdf5,
        }
    }

    pub(crate) fn total_bytes(&self) -> u64 {
        match &self.kind {
            Kind::Folder(folder) => folder.total_bytes(),
            Kind::File(file) => file.bytes(),
        }
    }

    /// The files that the [origin](Self::origin) speaks of.
    pub(crate) fn storage(&self) -> &Storage {
        match &self.kind {
            Kind::Folder(folder) => folder.storage(),
            Kind::File(file) => &file.storage,
        }
    }

    /// The name by which the user knows one of those files.
    pub(crate) fn file_name(&self, file: usize) -> &Path {
        match &self.kind {
            Kind::Folder(folder) => &folder.storage().files.0[file],
            Kind::File(_) => &self.path,
        }
    }

    /// How to write this plotfile again, around values that are `exact` or not.
    pub(crate) fn origin(&self, exact: bool) -> Result<Origin> {
        match &self.kind {
            Kind::Folder(folder) => Ok(Origin::Folder(folder.recipe(exact)?)),
            Kind::File(file) => file.origin(),
        }
    }

    /// Fails if the plotfile has changed since it was opened.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        match &self.kind {
            Kind::Folder(folder) => Ok(folder.check_unchanged()?),
            Kind::File(file) => file.check_unchanged(),
        }
    }

    /// Fills `buffer` with one field of `pieces`, one piece after another.
    pub(crate) fn read(
        &self,
        at: (usize, usize),
        pieces: &[Piece],
        buffer: &mut Buffer,
    ) -> Result<()> {
        let count = pieces.iter().map(|piece| piece.region.cells()).sum();
        let bytes = buffer.resize_for(count, self.hierarchy().levels[at.0].precision);
        match &self.kind {
            Kind::Folder(folder) => {
                Ok(folder.storage().read(folder.hierarchy(), at, pieces, bytes)?)
            }
            Kind::File(file) => file.read(at, pieces, bytes),
        }
    }
}

impl Source for Plotfile {
    fn hierarchy(&self) -> &Hierarchy {
        self.hierarchy()
    }

    fn range_hint(&self, field: usize) -> Option<Range> {
        match &self.kind {
            Kind::Folder(folder) => folder.range_hint(field),
            Kind::File(_) => None,
        }
    }

    fn values<'a>(
        &'a self,
        job: Job,
        pieces: &[Piece],
        buffer: &'a mut Buffer,
    ) -> Result<Values<'a>> {
        self.read((job.level, job.field), pieces, buffer)?;
        Ok(packed_values(self.hierarchy().levels[job.level].precision, pieces, buffer))
    }
}

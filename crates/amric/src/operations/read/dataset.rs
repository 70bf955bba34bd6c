//! The ways from an archive or a plotfile to its meshes.

use super::from_archive::FromArchive;
use super::from_plotfile::FromPlotfile;
use super::mesh::{Mesh, Storage};
use super::particles::Particles;
use crate::archive::Archive;
use crate::error::{ErrorKind, Result};
use crate::source::Plotfile;
use amric_core::{IndexBox, Real};
use ndarray::Array3;
use std::path::Path;

/// An archive or a plotfile, for readers that take either.
pub enum Dataset {
    /// An archive.
    Archive(Box<Archive>),
    /// A native or an HDF5 plotfile.
    Plotfile(Box<Plotfile>),
}

impl Dataset {
    /// Opens whichever is at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        match Archive::open(&path) {
            Err(error) if error.kind() == ErrorKind::Input => {
                Ok(Self::Plotfile(Plotfile::open(path)?.into()))
            }
            archive => Ok(Self::Archive(archive?.into())),
        }
    }

    /// The reader of its fields.
    pub fn mesh(&self) -> Mesh<'_> {
        match self {
            Self::Archive(archive) => archive.mesh(),
            Self::Plotfile(plotfile) => plotfile.mesh(),
        }
    }

    /// A reader for each extra MultiFab.
    pub fn extra_meshes(&self) -> Vec<Mesh<'_>> {
        match self {
            Self::Archive(archive) => archive.extra_meshes(),
            Self::Plotfile(plotfile) => plotfile.extra_meshes(),
        }
    }

    /// A reader for each species of particles.
    pub fn particles(&self) -> Vec<Particles<'_>> {
        match self {
            Self::Archive(archive) => archive.particles(),
            Self::Plotfile(plotfile) => plotfile.particles(),
        }
    }
}

impl Archive {
    /// The reader of its fields.
    pub fn mesh(&self) -> Mesh<'_> {
        Mesh::new(Storage::Archive(FromArchive { contents: &self.contents, cache: &self.cache }))
    }

    /// A reader for each extra MultiFab, such as WarpX's raw fields. Those in an archive of version
    /// 1 are side files, and not listed.
    pub fn extra_meshes(&self) -> Vec<Mesh<'_>> {
        let storage = |contents| Storage::Archive(FromArchive { contents, cache: &self.cache });
        self.extras.iter().map(storage).map(Mesh::new).collect()
    }

    /// Short for [`Mesh::read_box`].
    pub fn read_box<T: Real>(&self, field: usize, level: usize, index: usize) -> Result<Array3<T>> {
        self.mesh().read_box(field, level, index)
    }

    /// Short for [`Mesh::read_region`].
    pub fn read_region<T: Real>(
        &self,
        field: usize,
        level: usize,
        region: IndexBox,
    ) -> Result<Array3<T>> {
        self.mesh().read_region(field, level, region)
    }
}

impl Plotfile {
    /// The reader of its fields.
    pub fn mesh(&self) -> Mesh<'_> {
        Mesh::new(Storage::Plotfile(FromPlotfile::Own(self)))
    }

    /// A reader for each extra MultiFab that can be read.
    pub fn extra_meshes(&self) -> Vec<Mesh<'_>> {
        self.extras()
            .iter()
            .map(FromPlotfile::Extra)
            .map(Storage::Plotfile)
            .map(Mesh::new)
            .collect()
    }

    /// Short for [`Mesh::read_box`].
    pub fn read_box<T: Real>(&self, field: usize, level: usize, index: usize) -> Result<Array3<T>> {
        self.mesh().read_box(field, level, index)
    }

    /// Short for [`Mesh::read_region`].
    pub fn read_region<T: Real>(
        &self,
        field: usize,
        level: usize,
        region: IndexBox,
    ) -> Result<Array3<T>> {
        self.mesh().read_region(field, level, region)
    }
}

//! The interface for a folder with one mesh, in which all else is side bytes.

use crate::error::{Error, Result};
use crate::extremes::Extremes;
use crate::open::folder::{Coded, Folder};
use crate::open::kind::{FolderKind, folder_kind};
use crate::open::mesh::Mesh;
use crate::recipe::multifab::MultiFab;
use crate::recipe::whole::Recipe;
use crate::storage::{Portion, Storage};
use crate::tree::Entry;
use crate::writer::Writer;
use amric_core::{Hierarchy, Piece, Range};
use std::collections::HashSet;
use std::path::Path;

/// An open plotfile.
pub struct Plotfile(Folder);

impl Plotfile {
    /// Opens the plotfile at `root`.
    pub fn open(root: &Path) -> Result<Self> {
        if folder_kind(root) == FolderKind::Checkpoint {
            let problem = "belongs to a checkpoint, and amric compresses only plotfiles";
            return Err(Error::content(&root.join("Header"), problem));
        }
        Folder::open_as(root, FolderKind::Plotfile).map(Self)
    }

    fn mesh(&self) -> &Mesh {
        &self.0.meshes()[0]
    }

    /// The levels, fields and geometry.
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.mesh().hierarchy
    }

    /// Where the values lie.
    pub fn storage(&self) -> &Storage {
        &self.mesh().storage
    }

    /// See [`Folder::total_bytes`].
    pub fn total_bytes(&self) -> u64 {
        self.0.total_bytes()
    }

    /// See [`Mesh::range_hint`].
    pub fn range_hint(&self, field: usize) -> Option<Range> {
        self.mesh().range_hint(field)
    }

    /// See [`Folder::recipe`].
    pub fn recipe(&self, exact: bool) -> Result<Recipe> {
        self.0.recipe_of(&[Coded { mesh: self.mesh(), exact }], &[])
    }

    /// See [`Folder::check_unchanged`].
    pub fn check_unchanged(&self) -> Result<()> {
        self.0.check_unchanged()
    }
}

impl Recipe {
    /// Adds the files beside the `Header` of `original`, and returns the number of each here.
    pub fn adopt_notes(&mut self, original: &Self) -> Vec<Option<usize>> {
        let described = original.described();
        let taken: HashSet<_> = self.tree.entries().iter().map(|e| e.path.clone()).collect();
        let adopt = |(number, entry): (usize, &Entry)| {
            let is_note = original.tree.is_file(number) && entry.path.iter().count() == 1;
            let free = !described[number] && !taken.contains(&entry.path);
            (is_note && free).then(|| self.tree.add(&entry.path, entry.kind.clone()))
        };
        original.tree.entries().iter().enumerate().map(adopt).collect()
    }

    /// Whether values are to come back exact, so that all text is kept as it was.
    pub fn is_exact(&self) -> bool {
        self.meshes.iter().flatten().all(MultiFab::is_exact)
    }

    /// A file that shows that `other` is the recipe of another folder, if it is.
    pub fn first_difference<'a>(&'a self, other: &'a Self) -> Option<&'a Path> {
        let missing = |from: &'a Self, all: &'a Self| {
            let present: HashSet<_> = from.tree.entries().iter().collect();
            all.tree.entries().iter().find(|entry| !present.contains(entry))
        };
        if let Some(entry) = missing(self, other).or_else(|| missing(other, self)) {
            return Some(&entry.path);
        }
        let mut levels = self.meshes.iter().flatten().zip(other.meshes.iter().flatten());
        let level = levels.find(|(a, b)| a != b).map(|(level, _)| level.index_file);
        let header = self.header.as_ref().filter(|_| self.header != other.header).map(|h| h.file);
        Some(self.tree.path(header.or(level).or_else(|| self.side.first_difference(&other.side))?))
    }

    /// See [`computes_extremes`](Self::computes_extremes).
    pub fn needs_extremes(&self) -> bool {
        self.computes_extremes(0)
    }

    /// Where the values lie, if the folder is at `root`.
    pub fn storage(&self, root: &Path) -> Storage {
        self.places(root).meshes.swap_remove(0)
    }
}

impl Storage {
    /// See [`read_values`](Self::read_values).
    pub fn read(
        &self,
        of: &Hierarchy,
        (level, field): (usize, usize),
        pieces: &[Piece],
        values: &mut [u8],
    ) -> Result<()> {
        self.read_values(of, Portion { level, field, pieces }, values)
    }

    /// See [`write_values`](Self::write_values).
    pub fn write(
        &self,
        of: &Hierarchy,
        (level, field): (usize, usize),
        pieces: &[Piece],
        values: &mut [u8],
    ) -> Result<()> {
        self.write_values(of, Portion { level, field, pieces }, values)
    }
}

impl Writer<'_> {
    /// See [`write_values`](Self::write_values).
    pub fn write(
        &self,
        storage: &Storage,
        (level, field): (usize, usize),
        pieces: &[Piece],
        values: &mut [u8],
    ) -> Result<()> {
        self.write_to(storage, 0, Portion { level, field, pieces }, values)
    }

    /// See [`close`](Self::close).
    pub fn finish(self, extremes: Option<&Extremes>) -> Result<()> {
        self.close(&[extremes.cloned()])
    }
}

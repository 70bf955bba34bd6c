//! Compares a folder with a recipe that was made earlier.

use super::folder::{Coded, Folder};
use crate::error::Result;
use crate::outline::Outline;
use crate::recipe::multifab::MultiFab;
use crate::recipe::whole::Recipe;
use crate::text::header;
use crate::tree::{Entry, Tree};
use amric_core::{Hierarchy, Level};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// An entry which shows that a recipe is not a folder's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Relative to the folder.
    pub path: PathBuf,
    /// How it differs.
    pub kind: DifferenceKind,
}

/// How an entry differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    /// The folder has lost it.
    OnlyInRecipe,
    /// The folder has gained it.
    OnlyInFolder,
    /// It has another kind, size or text.
    Changed,
}

impl Folder {
    /// The first difference from the folder that `stored` and its outline describe, in names, sizes
    /// or regenerated text; a loss comes before any other. If there is none, files have the same
    /// numbers in both, and only values, particles and side bytes remain to be compared.
    pub fn difference<'a>(
        &self,
        stored: &Recipe,
        outline: impl Into<Outline<'a>>,
    ) -> Result<Option<Difference>> {
        if let Some(difference) = entry_difference(&stored.tree, &self.listing.tree) {
            return Ok(Some(difference));
        }
        let changed = |file| Difference {
            path: stored.tree.path(file).into(),
            kind: DifferenceKind::Changed,
        };
        Ok(self.changed_file(stored, &outline.into())?.map(changed))
    }

    /// What `stored` leaves as side bytes is left so here too, even if it could be opened: the
    /// first release did so with all particles and extra meshes.
    fn changed_file(&self, stored: &Recipe, outline: &Outline<'_>) -> Result<Option<usize>> {
        let by_index_file = self.meshes().iter().map(|mesh| (mesh.first_index_file(), mesh));
        let by_index_file: HashMap<_, _> = by_index_file.collect();
        let mut meshes = Vec::new();
        for (multifabs, was) in stored.meshes.iter().zip(outline.meshes()) {
            let file = multifabs[0].index_file;
            let Some(&mesh) = by_index_file.get(&file) else { return Ok(Some(file)) };
            let is = &mesh.hierarchy;
            let mut levels = multifabs.iter().zip(was.levels.iter().zip(&is.levels));
            if let Some((multifab, _)) = levels.find(|(_, (was, is))| !same_boxes(was, is)) {
                return Ok(Some(multifab.index_file));
            }
            if !same_header(was, is) {
                return Ok(Some(mesh.header.as_ref().map_or(file, |header| header.text.file)));
            }
            meshes.push(Coded { mesh, exact: multifabs.iter().all(MultiFab::is_exact) });
        }
        let mut species = Vec::new();
        for (files, &was) in stored.species.iter().zip(&outline.species) {
            match self.particles().iter().find(|is| is.files.header_file == files.header_file) {
                Some(is) if is.files == *files && is.species == *was => species.push(is),
                _ => return Ok(Some(files.header_file)),
            }
        }
        let now = self.recipe_of(&meshes, &species)?;
        let header = stored.header.iter().chain(&now.header).find(|_| stored.header != now.header);
        let mut multifabs = stored.meshes.iter().flatten().zip(now.meshes.iter().flatten());
        Ok((header.map(|header| header.file))
            .or_else(|| multifabs.find(|(was, is)| was != is).map(|(was, _)| was.index_file))
            .or_else(|| stored.side.first_difference(&now.side)))
    }
}

fn entry_difference(stored: &Tree, now: &Tree) -> Option<Difference> {
    fn only_in<'a>(one: &'a Tree, other: &Tree) -> Option<&'a Entry> {
        let others: HashSet<_> = other.entries().iter().map(|entry| &entry.path).collect();
        one.entries().iter().find(|entry| !others.contains(&entry.path))
    }
    if stored == now {
        return None;
    }
    let named = |entry: &Entry, kind| Difference { path: entry.path.clone(), kind };
    let mut numbered = stored.entries().iter().enumerate();
    let changed = numbered.find(|&(n, entry)| now.entries().get(n) != Some(entry));
    (only_in(stored, now).map(|entry| named(entry, DifferenceKind::OnlyInRecipe)))
        .or_else(|| only_in(now, stored).map(|entry| named(entry, DifferenceKind::OnlyInFolder)))
        .or_else(|| changed.map(|(_, entry)| named(entry, DifferenceKind::Changed)))
}

fn same_boxes(a: &Level, b: &Level) -> bool {
    a.boxes == b.boxes && a.ghost == b.ghost && a.nodal == b.nodal && a.precision == b.precision
}

/// The texts decide where the numbers do not, since a time that is NaN equals no other.
fn same_header(a: &Hierarchy, b: &Hierarchy) -> bool {
    a == b || header::render(a) == header::render(b)
}

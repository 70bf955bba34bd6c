//! A folder of any kind, taken apart.

use super::fewer_fields;
use super::kind::{FolderKind, folder_kind};
use super::listing::Listing;
use super::mesh::{Mesh, index_path};
use super::particles::{Particles, species_name};
use super::search::{self, Evidence};
use crate::error::{Error, Result};
use crate::files::Files;
use crate::outline::Outline;
use crate::recipe::whole::Recipe;
use amric_core::limits::{MAX_EXTRA_MESHES, MAX_SPECIES};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

/// An open folder. It holds the text's meaning, and none of the values or particles.
pub struct Folder {
    kind: FolderKind,
    pub(super) listing: Listing,
    meshes: Vec<Mesh>,
    particles: Vec<Particles>,
    left: Vec<Left>,
}

/// An extra mesh or a species that could not be opened, and so is left as side bytes.
#[derive(Debug)]
pub struct Left {
    /// The name that it would have had.
    pub name: String,
    /// Whether it is a *shortfall*: a file is missing, or holds less than its header promises.
    /// Otherwise it is of a form that amric does not know.
    pub incomplete: bool,
    /// Why. It names the file.
    pub reason: Error,
}

/// A mesh that goes into a recipe.
pub(super) struct Coded<'a> {
    pub mesh: &'a Mesh,
    /// Whether its values come back exact.
    pub exact: bool,
}

impl Folder {
    /// Opens the folder at `root`, whatever its [kind](folder_kind). A main mesh must be whole; any
    /// other thing that is not is [left](Self::left).
    pub fn open(root: &Path) -> Result<Self> {
        Self::open_as(root, folder_kind(root))
    }

    /// Opens what a simulation has written beside a main mesh that it keeps in memory.
    pub fn open_without_mesh(root: &Path) -> Result<Self> {
        Self::open_as(root, FolderKind::Other)
    }

    fn open_as(root: &Path, kind: FolderKind) -> Result<Self> {
        check_is_folder(root)?;
        let has_main = matches!(kind, FolderKind::Plotfile | FolderKind::Unfinished);
        let header = root.join("Header");
        if has_main && !header.is_symlink() && !header.try_exists().map_err(Error::at(&header))? {
            let problem = "has no Header, so it is not a plotfile, or it is still being written";
            return Err(Error::incomplete(root, problem));
        }
        let mut folder = Self::bare(kind, Listing::of(root, HashSet::new())?);
        if has_main {
            folder.meshes.push(Mesh::open_main(&folder.listing)?);
        }
        let read = folder.main().and_then(|main| main.header.as_ref()).map_or(0, |text| text.bytes);
        let promised = search::promised_multifabs(&folder.listing, kind, read)?;
        let mut taken = vec![false; folder.listing.sizes.len()];
        folder.meshes.iter().flat_map(Mesh::files).for_each(|file| taken[file] = true);
        folder.add_extras(&mut taken, promised)?;
        folder.add_species(&mut taken)?;
        Ok(folder)
    }

    /// Opens all of `root` but the entries `left_out`, which are relative to it, as side bytes alone.
    pub fn open_remainder(root: &Path, left_out: &[PathBuf]) -> Result<Self> {
        check_is_folder(root)?;
        let plain =
            |path: &PathBuf| path.components().filter(|c| *c != Component::CurDir).collect();
        Ok(Self::bare(FolderKind::Other, Listing::of(root, left_out.iter().map(plain).collect())?))
    }

    /// The same folder with only these `fields` in its main mesh, if it has one. The recipe then
    /// describes a plotfile that never had the others: its text and data files are written anew.
    pub fn keep_fields(mut self, fields: &[usize]) -> Result<Self> {
        if let Some(main) = self.meshes.first_mut() {
            fewer_fields::keep(main, &self.listing, fields)?;
        }
        Ok(self)
    }

    fn bare(kind: FolderKind, listing: Listing) -> Self {
        Self { kind, listing, meshes: Vec::new(), particles: Vec::new(), left: Vec::new() }
    }

    fn add_extras(&mut self, taken: &mut [bool], promised: Vec<PathBuf>) -> Result<()> {
        let listing = &self.listing;
        let mut found: Vec<_> = search::multifabs(listing, taken, promised).into_iter().collect();
        found
            .retain(|(prefix, _)| !listing.find(&index_path(prefix)).is_ok_and(|file| taken[file]));
        let opened: Vec<_> =
            found.par_iter().map(|(at, _)| Mesh::open_extra(listing, at)).collect();
        for ((prefix, evidence), opened) in found.into_iter().zip(opened) {
            let Some(opened) = opened.transpose() else { continue };
            let room = MAX_EXTRA_MESHES - self.extras().len();
            match opened.and_then(|mesh| self.take(mesh.files(), taken, room).map(|()| mesh)) {
                Ok(mesh) => self.meshes.push(mesh),
                // A file with only the name of an index, and not its text, is someone else's.
                Err(Error::Content { path, .. })
                    if evidence == Evidence::Name
                        && path == self.listing.root.join(index_path(&prefix)) => {}
                Err(reason) => self.leave(prefix.to_string_lossy().into_owned(), reason)?,
            }
        }
        Ok(())
    }

    fn add_species(&mut self, taken: &mut [bool]) -> Result<()> {
        let listing = &self.listing;
        let found: Vec<_> = search::species(listing, taken).into_iter().collect();
        let opened: Vec<_> = found.par_iter().map(|at| Particles::open(listing, at)).collect();
        for (folder, opened) in found.into_iter().zip(opened) {
            let room = MAX_SPECIES - self.particles.len();
            match opened.and_then(|one| self.take(one.files.files(), taken, room).map(|()| one)) {
                Ok(particles) => self.particles.push(particles),
                Err(reason) => self.leave(species_name(&folder), reason)?,
            }
        }
        Ok(())
    }

    /// Gives a mesh or species its files, if no other has one of them and there is `room` for one
    /// more of its kind. So the claims of two things never overlap.
    fn take(
        &self,
        files: impl Iterator<Item = usize>,
        taken: &mut [bool],
        room: usize,
    ) -> Result<()> {
        let files: Vec<_> = files.collect();
        if let Some(&file) = files.iter().find(|&&file| taken[file]) {
            let problem = "belongs to another mesh or species too";
            return Err(Error::content(self.listing.files.path(file), problem));
        }
        if room == 0 {
            let problem = "has more extra meshes or species than the limit";
            return Err(Error::content(&self.listing.root, problem));
        }
        files.into_iter().for_each(|file| taken[file] = true);
        Ok(())
    }

    /// What the system does not let us read cannot be side bytes either.
    fn leave(&mut self, name: String, reason: Error) -> Result<()> {
        if let Error::Io { .. } = reason {
            return Err(reason);
        }
        self.left.push(Left { name, incomplete: reason.is_incomplete(), reason });
        Ok(())
    }

    /// What the folder is.
    pub fn kind(&self) -> FolderKind {
        self.kind
    }

    /// The meshes, by their [numbers](Outline::meshes).
    pub fn meshes(&self) -> &[Mesh] {
        &self.meshes
    }

    /// The mesh that `Header` describes, if this is a plotfile.
    pub fn main(&self) -> Option<&Mesh> {
        self.meshes.first().filter(|mesh| mesh.header.is_some())
    }

    /// The other meshes, in the order of their paths.
    pub fn extras(&self) -> &[Mesh] {
        &self.meshes[usize::from(self.main().is_some())..]
    }

    /// The species, in the order of their paths.
    pub fn particles(&self) -> &[Particles] {
        &self.particles
    }

    /// The extra meshes and species that could not be opened.
    pub fn left(&self) -> &[Left] {
        &self.left
    }

    /// Those of them that are incomplete.
    pub fn shortfalls(&self) -> impl Iterator<Item = &Left> {
        self.left.iter().filter(|left| left.incomplete)
    }

    /// The descriptions that the [recipe](Self::recipe) belongs with.
    pub fn outline(&self) -> Outline<'_> {
        Outline {
            main: self.main().map(|mesh| &mesh.hierarchy),
            extras: self.extras().iter().map(|mesh| &mesh.hierarchy).collect(),
            species: self.particles.iter().map(|particles| &particles.species).collect(),
        }
    }

    /// The path of each entry, by the numbers that storages and side bytes use.
    pub fn files(&self) -> &Files {
        &self.listing.files
    }

    /// The bytes in all the folder's files.
    pub fn total_bytes(&self) -> u64 {
        self.listing.sizes.iter().sum()
    }

    /// Fails if any file has come, gone or changed since the folder was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        self.listing.check_unchanged()
    }

    /// The recipe for this folder. `exact` says for a mesh's number whether its values come back
    /// exact. If so, its tables of extremes do too; otherwise they are to be computed afresh.
    pub fn recipe(&self, exact: impl Fn(usize) -> bool) -> Result<Recipe> {
        let meshes =
            self.meshes.iter().enumerate().map(|(n, mesh)| Coded { mesh, exact: exact(n) });
        self.recipe_of(&meshes.collect::<Vec<_>>(), &self.particles.iter().collect::<Vec<_>>())
    }

    /// The recipe in which all but these meshes and species is side bytes.
    pub(super) fn recipe_of(&self, meshes: &[Coded<'_>], species: &[&Particles]) -> Result<Recipe> {
        let of_meshes = meshes.iter().flat_map(|c| c.mesh.claims(&self.listing, c.exact));
        let claims = of_meshes.chain(species.iter().flat_map(|particles| particles.claims()));
        let header = meshes.first().and_then(|coded| coded.mesh.header.as_ref());
        Ok(Recipe {
            tree: self.listing.tree.clone(),
            header: header.map(|header| header.text.clone()),
            meshes: meshes.iter().map(|coded| coded.mesh.multifabs(coded.exact)).collect(),
            species: species.iter().map(|particles| particles.files.clone()).collect(),
            side: self.listing.unclaimed(claims.collect())?,
        })
    }
}

fn check_is_folder(root: &Path) -> Result<()> {
    if root.metadata().map_err(Error::at(root))?.is_dir() {
        return Ok(());
    }
    Err(Error::content(root, "is a file, but a native plotfile is a folder"))
}

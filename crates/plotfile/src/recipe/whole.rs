//! The recipe of a whole folder, and its stored form.

use super::multifab::{MeshLevel, MultiFab};
use super::species::SpeciesFiles;
use crate::files::Files;
use crate::outline::Outline;
use crate::rows::ParticleStorage;
use crate::side::SideBytes;
use crate::storage::Storage;
use crate::text::patch::{Patch, TextFile};
use crate::tree::{Kind, Tree};
use amric_core::Hierarchy;
use amric_core::wire::{Malformed, Reader};
use std::path::Path;

/// The names in a folder, and where text, values, particles and side bytes lie in its files. It
/// belongs with an [`Outline`].
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub(crate) tree: Tree,
    /// The `Header` of the main mesh, if there is one.
    pub(crate) header: Option<TextFile>,
    /// For each mesh, a MultiFab for each level.
    pub(crate) meshes: Vec<Vec<MultiFab>>,
    pub(crate) species: Vec<SpeciesFiles>,
    pub(crate) side: SideBytes,
}

/// Where everything lies in a folder on the disk. All storages number the files alike.
#[derive(Clone, Debug)]
pub struct Places {
    /// The path of each entry.
    pub files: Files,
    /// The values of each mesh, by its [number](Outline::meshes).
    pub meshes: Vec<Storage>,
    /// The particles of each species.
    pub species: Vec<ParticleStorage>,
}

impl Recipe {
    /// The folder that AMReX writes by default for the main mesh and the species. It has no place
    /// for extra meshes.
    pub fn standard<'a>(outline: impl Into<Outline<'a>>) -> Self {
        let Outline { main, species, .. } = outline.into();
        let mut tree = Tree::default();
        let header_file = main.map(|_| tree.add("Header".as_ref(), Kind::File));
        let header = header_file.map(|file| TextFile { file, patch: Patch::default() });
        let mesh = |main| MeshLevel::all(main).map(|l| MultiFab::standard(l, &mut tree)).collect();
        let meshes = main.into_iter().map(mesh).collect();
        let species = species.iter().map(|one| SpeciesFiles::standard(one, &mut tree)).collect();
        Self { tree, header, meshes, species, side: SideBytes::default() }
    }

    /// The number of files, folders and links.
    pub fn entries(&self) -> usize {
        self.tree.entries().len()
    }

    /// The bytes that the recipe does not describe.
    pub fn side(&self) -> &SideBytes {
        &self.side
    }

    /// Whether writing the folder takes the extremes of this mesh's values.
    pub fn computes_extremes(&self, mesh: usize) -> bool {
        self.meshes[mesh].iter().any(|multifab| multifab.decimals.is_some())
    }

    /// The number of the index file of each level of a mesh.
    pub fn index_files(&self, mesh: usize) -> impl Iterator<Item = usize> {
        self.meshes[mesh].iter().map(|multifab| multifab.index_file)
    }

    /// Where everything lies, if the folder is at `root`.
    pub fn places(&self, root: &Path) -> Places {
        let files = self.tree.files(root);
        let storage = |multifabs: &Vec<MultiFab>| Storage {
            files: files.clone(),
            levels: multifabs.iter().map(MultiFab::map).collect(),
        };
        let meshes = self.meshes.iter().map(storage).collect();
        let species = self.species.iter().map(|species| species.storage(files.clone())).collect();
        Places { files, meshes, species }
    }

    /// For each entry, whether it holds regenerated text, values or particles.
    pub(crate) fn described(&self) -> Vec<bool> {
        let of_meshes = self.meshes.iter().flatten().flat_map(MultiFab::files);
        let of_species = self.species.iter().flat_map(SpeciesFiles::files);
        let mut described = vec![false; self.entries()];
        for file in self.header.iter().map(|header| header.file).chain(of_meshes).chain(of_species)
        {
            described[file] = true;
        }
        described
    }

    /// Appends the stored form.
    pub fn write<'a>(&self, outline: impl Into<Outline<'a>>, out: &mut Vec<u8>) {
        let outline = outline.into();
        self.tree.write(out);
        self.header.iter().for_each(|header| header.write(out));
        let mut ends = vec![0; self.entries()];
        let levels = outline.meshes().flat_map(MeshLevel::all);
        for (multifab, level) in self.meshes.iter().flatten().zip(levels) {
            multifab.write(level, &mut ends, out);
        }
        for (files, species) in self.species.iter().zip(&outline.species) {
            files.write(species, out);
        }
        self.side.write(out);
    }

    /// Reads the stored form of the recipe for `outline`.
    pub fn read<'a>(
        input: &mut Reader<'_>,
        outline: impl Into<Outline<'a>>,
    ) -> Result<Self, Malformed> {
        let outline = outline.into();
        let tree = Tree::read(input)?;
        let header = outline.main.map(|_| TextFile::read(input, &tree)).transpose()?;
        let mut ends = vec![0; tree.entries().len()];
        let mesh = |hierarchy: &Hierarchy| {
            MeshLevel::all(hierarchy).map(|l| MultiFab::read(input, l, &tree, &mut ends)).collect()
        };
        let meshes = outline.meshes().map(mesh).collect::<Result<_, _>>()?;
        let species = outline.species.iter().map(|one| SpeciesFiles::read(input, one, &tree));
        let species = species.collect::<Result<_, _>>()?;
        let side = SideBytes::read(input, |entry| tree.is_file(entry))?;
        Ok(Self { tree, header, meshes, species, side })
    }
}

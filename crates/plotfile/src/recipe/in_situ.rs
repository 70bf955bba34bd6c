//! The recipe of a plotfile that was never on the disk, or only in part: a simulation has its mesh
//! in memory, and may have written notes, particles and extra meshes into a folder.

use super::multifab::{MeshLevel, MultiFab};
use super::species::SpeciesFiles;
use super::whole::Recipe;
use crate::files::Extent;
use crate::text::header;
use crate::text::patch::{Patch, TextFile};
use crate::tree::Kind;
use amric_core::{Hierarchy, Species};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

/// What a simulation hands over from its memory.
#[derive(Clone, Debug)]
pub struct InMemory<'a> {
    /// The main mesh.
    pub main: &'a Hierarchy,
    /// How `Header` is written, if not in the usual way.
    pub header: Option<&'a HeaderStyle>,
    /// The species, which come after those of the folder.
    pub species: Vec<&'a Species>,
    /// Small files, by their paths, which stay inside the plotfile.
    pub notes: BTreeMap<PathBuf, Vec<u8>>,
}

/// What differs among the `Header`s of simulations.
#[derive(Clone, Debug)]
pub struct HeaderStyle {
    /// The first line.
    pub version: String,
    /// The significant digits of each float, from 2 to 17.
    pub digits: usize,
    /// What follows the last level.
    pub trailer: String,
}

impl HeaderStyle {
    fn patch(&self, main: &Hierarchy) -> Patch {
        let rounded = header::render_rounded(main, self.digits);
        let (_, rest) = rounded.split_once('\n').unwrap_or_default();
        let text = format!("{}\n{rest}{}", self.version, self.trailer);
        Patch::between(header::render(main), text.as_bytes())
    }
}

impl Recipe {
    /// Adds what is in memory to the recipe of a folder that has no main mesh. The folder's entries
    /// keep their numbers. Also returns the entry of each note, or else a name that is taken twice.
    pub fn with(mut self, memory: &InMemory<'_>) -> Result<(Self, Vec<usize>), PathBuf> {
        let tree = &mut self.tree;
        let file = tree.add(Path::new("Header"), Kind::File);
        let patch = memory.header.map(|style| style.patch(memory.main)).unwrap_or_default();
        self.header = Some(TextFile { file, patch });

        let levels = MeshLevel::all(memory.main).map(|level| MultiFab::standard(level, tree));
        self.meshes.insert(0, levels.collect());
        self.species.extend(memory.species.iter().map(|one| SpeciesFiles::standard(one, tree)));
        let mut note_files = Vec::new();
        for (path, bytes) in &memory.notes {
            let file = tree.add(path, Kind::File);
            self.side.push(Extent { file, offset: 0, length: bytes.len() as u64 });
            note_files.push(file);
        }

        let mut names = HashSet::new();
        match tree.entries().iter().find(|entry| !names.insert(&entry.path)) {
            Some(twice) => Err(twice.path.clone()),
            None => Ok((self, note_files)),
        }
    }
}

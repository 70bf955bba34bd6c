//! What a snapshot holds besides its fields: particles, notes, and a folder that the code wrote.

use super::particle_columns::SpeciesInMemory;
use amric_core::Species;
use amric_plotfile::HeaderStyle;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

#[derive(Default)]
pub(crate) struct Attachments<'a> {
    pub species: Vec<SpeciesInMemory<'a>>,
    /// Rank 0's count.
    pub notes: BTreeMap<PathBuf, Vec<u8>>,
    pub folder: Option<PathBuf>,
    pub periodic: [bool; 3],
    pub header: Option<HeaderStyle>,
}

impl Attachments<'_> {
    /// What all ranks must give alike.
    pub fn shared(&self) -> impl Debug {
        // Boxes are too many to go through text.
        let mut stored = Vec::new();
        for own in &self.species {
            Species { next_id: 0, ..own.species.clone() }.write(&mut stored);
        }
        let species = BuildHasherDefault::<DefaultHasher>::new().hash_one(stored);
        (species, &self.folder, self.periodic, &self.header)
    }
}

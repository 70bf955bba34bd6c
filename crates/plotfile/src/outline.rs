//! The meshes and species of a folder, which a recipe takes as known.

use amric_core::{Hierarchy, Species};

/// What a folder holds, apart from values and text. Everything in it is valid.
#[derive(Clone, Debug, Default)]
pub struct Outline<'a> {
    /// The mesh that `Header` describes, if the folder is a plotfile.
    pub main: Option<&'a Hierarchy>,
    /// The other MultiFabs, each of one level.
    pub extras: Vec<&'a Hierarchy>,
    /// The kinds of particles.
    pub species: Vec<&'a Species>,
}

impl<'a> Outline<'a> {
    /// The main mesh if there is one, and then the extra ones. A mesh's *number* is its place here.
    pub fn meshes(&self) -> impl Iterator<Item = &'a Hierarchy> {
        self.main.into_iter().chain(self.extras.iter().copied())
    }

    /// The mesh with this number.
    pub fn mesh(&self, number: usize) -> &'a Hierarchy {
        match self.main {
            Some(main) if number == 0 => main,
            main => self.extras[number - usize::from(main.is_some())],
        }
    }
}

impl<'a> From<&'a Hierarchy> for Outline<'a> {
    fn from(main: &'a Hierarchy) -> Self {
        Self { main: Some(main), ..Self::default() }
    }
}

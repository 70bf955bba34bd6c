//! The recipe for a part of a folder: some fields, levels and species.

use super::species::SpeciesFiles;
use super::whole::Recipe;
use crate::outline::Outline;
use crate::text::header;
use crate::text::patch::Patch;
use crate::tree::Tree;
use amric_core::{Hierarchy, Species};
use std::path::Path;

/// The names that embedded-boundary codes give the volume fraction.
const VOLUME_FRACTIONS: [&str; 2] = ["vfrac", "volFrac"];

/// So much of what follows the last level of `Header` is searched for thresholds.
const TRAILER_BYTES: usize = 1 << 12;

/// What a part keeps of a folder.
#[derive(Clone, Debug, Default)]
pub struct Choice<'a> {
    /// The chosen fields and levels of the main mesh.
    pub main: Option<&'a Hierarchy>,
    /// The chosen species.
    pub species: Vec<Kept<'a>>,
}

/// A species that a part keeps.
#[derive(Clone, Copy, Debug)]
pub struct Kept<'a> {
    /// Its place among the species of the whole folder.
    pub number: usize,
    /// Its description, which may lack the finest levels.
    pub species: &'a Species,
}

impl<'a> Choice<'a> {
    /// What the part holds.
    pub fn outline(&self) -> Outline<'a> {
        let species = self.species.iter().map(|kept| kept.species).collect();
        Outline { main: self.main, extras: Vec::new(), species }
    }
}

/// How to write a part of a folder, or [what is left of it](Recipe::mended).
#[derive(Clone, Debug)]
pub struct Part {
    /// The part's recipe. It lists no side bytes: those of the whole folder's recipe serve.
    pub recipe: Recipe,
    /// For each entry of the whole folder, the file of the part that takes its side bytes.
    pub side_files: Vec<Option<usize>>,
}

impl Recipe {
    /// A standard plotfile for the chosen mesh, with the notes beside `Header` (such as `job_info`)
    /// and the folders of the chosen species. `side_block` gives a block of this recipe's side
    /// bytes, if it can be read; it is asked only for the end of an embedded boundary's `Header`.
    pub fn part(
        &self,
        choice: &Choice<'_>,
        side_block: impl FnMut(usize) -> Option<Vec<u8>>,
    ) -> Part {
        let mut recipe = Self::standard(Outline { main: choice.main, ..Outline::default() });
        if let Some((header, main)) = recipe.header.as_mut().zip(choice.main) {
            header.patch = self.embedded_boundary(main, side_block).unwrap_or_default();
        }
        let mut adopter = Adopter {
            from: &self.tree,
            to: &mut recipe.tree,
            described: self.described(),
            numbers: vec![None; self.entries()],
        };
        adopter.notes();
        let mut rewritten = Vec::new();
        for kept in &choice.species {
            let whole = &self.species[kept.number];
            recipe.species.push(adopter.species(whole, kept.species.levels.len()));
            if kept.species.levels.len() < whole.levels.len() {
                rewritten.push(whole.header_file);
            }
        }
        let side_file = |(entry, number): (usize, Option<usize>)| {
            number.filter(|_| self.tree.is_file(entry) && !rewritten.contains(&entry))
        };
        let side_files = adopter.numbers.into_iter().enumerate().map(side_file).collect();
        Part { recipe, side_files }
    }

    /// The patch that keeps the `Header` of `part` that of an embedded boundary, if the part has
    /// the volume fraction. Amrvis knows one by its first line, and then reads a threshold for each
    /// level from after the last.
    fn embedded_boundary(
        &self,
        part: &Hierarchy,
        mut side_block: impl FnMut(usize) -> Option<Vec<u8>>,
    ) -> Option<Patch> {
        part.fields.iter().find(|name| VOLUME_FRACTIONS.contains(&name.as_str()))?;
        let whole = self.header.as_ref()?;
        let trailer =
            self.side.of_file(whole.file, TRAILER_BYTES, |n| side_block(n).ok_or(())).ok()?;
        let usual = header::render(part);
        let (usual_first_line, rest) = usual.split_once('\n')?;
        let first_line = whole.patch.first_line().unwrap_or(usual_first_line.as_bytes());
        let mut text = [first_line.trim_ascii(), b"\n", rest.as_bytes()].concat();
        // The trailer may also list extra meshes, by whole numbers and names. A part has none.
        let is_threshold =
            |line: &&str| line.parse::<f64>().is_ok() && line.parse::<i64>().is_err();
        let trailer = String::from_utf8_lossy(&trailer);
        for threshold in trailer.lines().map(str::trim).filter(is_threshold).take(part.levels.len())
        {
            text.extend(threshold.bytes().chain([b'\n']));
        }
        Some(Patch::between(usual, &text))
    }
}

/// Copies entries from the tree of a whole folder to that of a part.
struct Adopter<'a> {
    from: &'a Tree,
    to: &'a mut Tree,
    /// Whether each entry of the whole belongs to a mesh or a species.
    described: Vec<bool>,
    /// The number in the part of each entry of the whole.
    numbers: Vec<Option<usize>>,
}

impl Adopter<'_> {
    fn adopt(&mut self, number: usize) -> usize {
        let entry = &self.from.entries()[number];
        *self.numbers[number].get_or_insert_with(|| self.to.add(&entry.path, entry.kind.clone()))
    }

    /// The files at the top. A checkpoint's `Header` is left out, since a part is no checkpoint.
    fn notes(&mut self) {
        let taken: Vec<_> = self.to.entries().iter().map(|entry| entry.path.clone()).collect();
        for (number, entry) in self.from.entries().iter().enumerate() {
            let is_note = self.from.is_file(number) && entry.path.iter().count() == 1;
            let is_free = || entry.path != Path::new("Header") && !taken.contains(&entry.path);
            if is_note && !self.described[number] && is_free() {
                self.adopt(number);
            }
        }
    }

    /// The first `levels` levels of a species, and all else in its folder that is only side bytes.
    fn species(&mut self, whole: &SpeciesFiles, levels: usize) -> SpeciesFiles {
        let mut part = whole.clone();
        if levels < whole.levels.len() {
            part.levels.truncate(levels);
            part.table = whole.table.endings_only();
        }
        part.renumber(|file| self.adopt(file));
        let folder = self.from.path(whole.header_file).parent().unwrap_or("".as_ref());
        let dropped = (levels..whole.levels.len()).map(|n| folder.join(format!("Level_{n}")));
        let dropped: Vec<_> = dropped.collect();
        for (number, entry) in self.from.entries().iter().enumerate() {
            let is_dropped = || dropped.iter().any(|level| entry.path.starts_with(level));
            if entry.path.starts_with(folder) && !self.described[number] && !is_dropped() {
                self.adopt(number);
            }
        }
        part
    }
}

//! Gives the files that can be had without decoding any value or particle, such as `Header`.

use super::multifab::MeshLevel;
use super::whole::Recipe;
use crate::outline::Outline;
use crate::text::header;
use std::path::Path;

impl Recipe {
    /// The path of each file that holds no values, particles or computed extremes.
    pub fn text_files(&self) -> Vec<&Path> {
        self.text_file_numbers().map(|file| self.tree.path(file)).collect()
    }

    /// The bytes that a restore writes to `path`, if it is one of the [text
    /// files](Self::text_files). `side_block` gives a block of the side bytes.
    pub fn read_file<'a, E>(
        &self,
        outline: impl Into<Outline<'a>>,
        path: &Path,
        side_block: impl FnMut(usize) -> Result<Vec<u8>, E>,
    ) -> Result<Option<Vec<u8>>, E> {
        let Some(file) = self.text_file_numbers().find(|&file| self.tree.path(file) == path) else {
            return Ok(None);
        };
        let mut bytes = self.regenerated(&outline.into(), file).unwrap_or_default();
        bytes.extend(self.side.of_file(file, usize::MAX, side_block)?);
        Ok(Some(bytes))
    }

    fn text_file_numbers(&self) -> impl Iterator<Item = usize> {
        let mut is_text: Vec<_> = (0..self.entries()).map(|n| self.tree.is_file(n)).collect();
        for multifab in self.meshes.iter().flatten() {
            multifab.fabs.iter().for_each(|fab| is_text[fab.file] = false);
            is_text[multifab.index_file] &= multifab.decimals.is_none();
        }
        let levels = self.species.iter().flat_map(|species| &species.levels);
        levels.flat_map(|level| level.data_files.values()).for_each(|&file| is_text[file] = false);
        (0..is_text.len()).filter(move |&file| is_text[file])
    }

    /// The text that starts a file, unless it is all side bytes.
    fn regenerated(&self, outline: &Outline<'_>, file: usize) -> Option<Vec<u8>> {
        if let Some(header) = self.header.as_ref().filter(|header| header.file == file) {
            return Some(header.patch.apply(header::render(outline.main?)));
        }
        let levels = outline.meshes().flat_map(MeshLevel::all);
        let mut multifabs = self.meshes.iter().flatten().zip(levels);
        if let Some((multifab, of)) = multifabs.find(|(multifab, _)| multifab.index_file == file) {
            return Some(multifab.index_text(of, &self.tree, None));
        }
        let mut all = self.species.iter().zip(&outline.species);
        let (files, species) = all.find(|(files, _)| files.files().any(|own| own == file))?;
        files.texts(species).into_iter().find(|text| text.file == file).map(|text| text.bytes)
    }
}

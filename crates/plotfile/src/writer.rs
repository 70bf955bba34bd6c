//! Writes a folder from a recipe.

use crate::error::Result;
use crate::extremes::Extremes;
use crate::files::{Extent, Files, Run, sync};
use crate::recipe::{MultiFab, Recipe};
use crate::storage::Storage;
use crate::text::{fab::FabLine, header, multifab};
use crate::tree::{self, Kind};
use amric_core::{Hierarchy, Piece};
use rayon::prelude::*;
use std::path::Path;

/// A plotfile being written. Values and side bytes go to the files of [`Recipe::storage`], in any
/// order and from any thread or process.
pub struct Writer<'a> {
    root: &'a Path,
    hierarchy: &'a Hierarchy,
    recipe: &'a Recipe,
}

impl<'a> Writer<'a> {
    /// A writer for the folder `root`.
    pub fn new(root: &'a Path, hierarchy: &'a Hierarchy, recipe: &'a Recipe) -> Self {
        Self { root, hierarchy, recipe }
    }

    /// Makes the folders and empty files inside the root, which is an empty folder.
    pub fn create(&self) -> Result<()> {
        self.recipe.entries.iter().try_for_each(|entry| tree::create(self.root, entry))
    }

    /// Writes the other text, `Header` last, and waits until everything is on the disk. `extremes`
    /// may be left out unless the recipe [needs them](Recipe::needs_extremes).
    pub fn finish(self, extremes: Option<&Extremes>) -> Result<()> {
        let Self { root, hierarchy, recipe } = self;
        let files = recipe.storage(root).files;
        // Boxes without fields have their lines too.
        if hierarchy.fields.is_empty() {
            for (n, level) in hierarchy.levels.iter().enumerate() {
                let pieces: Vec<_> =
                    (0..level.boxes.len()).map(|b| Piece::whole(level, b)).collect();
                let (runs, text) = self.lines(n, &pieces);
                files.write(&runs, text.as_bytes())?;
            }
        }
        let (indexes, header) = rayon::join(
            || {
                recipe.levels.par_iter().enumerate().try_for_each(|(n, level)| {
                    write_text(&files, level.index_file, &self.index_text(n, level, extremes))
                })
            },
            || recipe.header.apply(header::render(hierarchy)),
        );
        indexes?;
        let is_done = |&file: &usize| {
            file != recipe.header_file && !matches!(recipe.entries[file].kind, Kind::Link(_))
        };
        (0..files.0.len()).into_par_iter().filter(is_done).try_for_each(|f| files.sync(f))?;
        write_text(&files, recipe.header_file, &header)?;
        files.sync(recipe.header_file)?;
        sync(root)
    }

    fn index_text(&self, n: usize, level: &MultiFab, extremes: Option<&Extremes>) -> Vec<u8> {
        let mut text = level.head.apply(level.usual_head(self.hierarchy, n, &self.recipe.entries));
        if let Some((decimals, extremes)) = level.decimals.zip(extremes) {
            let size = (level.fabs.len(), self.hierarchy.fields.len());
            let tables = multifab::render_tables(level.version, size, extremes.level(n), decimals);
            text.extend(level.head.with_endings(tables));
        }
        text.extend(&level.tail);
        text
    }

    /// Like [`Storage::write`], and with the first field it writes the lines before the boxes.
    pub fn write(
        &self,
        storage: &Storage,
        (level, field): (usize, usize),
        pieces: &[Piece],
        values: &mut [u8],
    ) -> Result<()> {
        if field > 0 {
            return storage.write(self.hierarchy, (level, field), pieces, values);
        }
        storage.reorder(self.hierarchy, level, pieces, values);
        let (mut runs, text) = self.lines(level, pieces);
        runs.iter_mut().for_each(|run| run.at += values.len());
        runs.extend(storage.runs(self.hierarchy, level, field, pieces));
        runs.sort();
        storage.files.write_from(&runs, |run| match run.at.checked_sub(values.len()) {
            Some(at) => &text.as_bytes()[Run { at, ..*run }.span()],
            None => &values[run.span()],
        })
    }

    /// The lines before the boxes of level `n` that start in `pieces`, and where they belong.
    fn lines(&self, n: usize, pieces: &[Piece]) -> (Vec<Run>, String) {
        let (level, fabs) = (&self.hierarchy.levels[n], &self.recipe.levels[n].fabs);
        let (mut runs, mut text) = (Vec::new(), String::new());
        for &Piece { box_index, region } in pieces {
            let fab = fabs[box_index];
            if fab.usual_line && region.lo == level.stored_box(box_index).lo {
                let length = fab.line_bytes as u64;
                let extent = Extent { file: fab.file, offset: fab.offset, length };
                runs.push(Run { extent, at: text.len() });
                text += &FabLine::of(self.hierarchy, n, box_index, fab.big_endian).render();
            }
        }
        (runs, text)
    }
}

/// Writes the start of a file, whose side bytes are there already.
fn write_text(files: &Files, file: usize, text: &[u8]) -> Result<()> {
    let extent = Extent { file, offset: 0, length: text.len() as u64 };
    files.write(&[Run { extent, at: 0 }], text)
}

//! Writes a folder from a recipe.

use crate::error::{Error, Result};
use crate::extremes::Extremes;
use crate::recipe::{MultiFab, Recipe};
use crate::storage::{Extent, Files, Run};
use crate::text::{fab::FabLine, header, multifab};
use crate::tree::{self, Kind};
use amr_core::Hierarchy;
use rayon::prelude::*;
use std::path::Path;

/// Boxes whose lines one task writes.
const LINES_PER_TASK: usize = 1 << 12;

/// A plotfile being written. Values and side bytes go in through [`Recipe::storage`], in any order
/// and from any thread or process.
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

    /// Writes the text, `Header` last, and waits until everything is on the disk. `extremes` may be
    /// left out unless the recipe [needs them](Recipe::needs_extremes).
    pub fn finish(self, extremes: Option<&Extremes>) -> Result<()> {
        let Self { root, hierarchy, recipe } = self;
        let files = recipe.storage(root).files;
        let levels = || recipe.levels.iter().enumerate();
        levels().try_for_each(|(n, level)| self.write_fab_lines(&files, n, level))?;
        let is_done = |&file: &usize| {
            let is_text = file == recipe.header_file || levels().any(|l| l.1.index_file == file);
            !is_text && !matches!(recipe.entries[file].kind, Kind::Link(_))
        };
        let done = (0..files.0.len()).into_par_iter().filter(is_done);
        let write_index = |(n, level): (usize, &MultiFab)| {
            write_text(&files, level.index_file, &self.index_text(n, level, extremes))
        };
        // The text is made while the disk takes the values.
        let (synced, header) = rayon::join(
            || done.try_for_each(|file| sync(&files.0[file])),
            || {
                levels().try_for_each(write_index)?;
                Ok(recipe.header.apply(header::render(hierarchy)))
            },
        );
        write_text(&files, recipe.header_file, &synced.and(header)?)?;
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

    fn write_fab_lines(&self, files: &Files, n: usize, level: &MultiFab) -> Result<()> {
        level.fabs.par_chunks(LINES_PER_TASK).enumerate().try_for_each(|(task, fabs)| {
            let (mut text, mut runs) = (String::new(), Vec::new());
            for (b, fab) in (task * LINES_PER_TASK..).zip(fabs).filter(|(_, fab)| fab.usual_line) {
                let length = fab.line_bytes as u64;
                let extent = Extent { file: fab.file, offset: fab.offset, length };
                runs.push(Run { extent, at: text.len() });
                text += &FabLine::of(self.hierarchy, n, b, fab.big_endian).render();
            }
            runs.sort_unstable();
            files.write(&runs, text.as_bytes())
        })
    }
}

/// Writes the start of a file, whose side bytes are there already, and syncs it.
fn write_text(files: &Files, file: usize, text: &[u8]) -> Result<()> {
    let extent = Extent { file, offset: 0, length: text.len() as u64 };
    files.write(&[Run { extent, at: 0 }], text)?;
    sync(&files.0[file])
}

fn sync(path: &Path) -> Result<()> {
    std::fs::File::open(path).and_then(|file| file.sync_all()).map_err(Error::at(path))
}

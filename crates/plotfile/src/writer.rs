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
        for (n, level) in recipe.levels.iter().enumerate() {
            self.write_fab_lines(&files, n, level)?;
            let mut text = level.head.apply(level.usual_head(hierarchy, n, &recipe.entries));
            if let Some((decimals, extremes)) = level.decimals.zip(extremes) {
                let size = (level.fabs.len(), hierarchy.fields.len());
                let tables =
                    multifab::render_tables(level.version, size, extremes.level(n), decimals);
                text.extend(level.head.with_endings(tables));
            }
            text.extend(&level.tail);
            write_start(&files, level.index_file, &text)?;
        }
        let real = |file: &usize| !matches!(recipe.entries[*file].kind, Kind::Link(_));
        let others = (0..files.0.len()).into_par_iter().filter(real);
        others.filter(|&f| f != recipe.header_file).try_for_each(|f| sync(&files.0[f]))?;
        write_start(&files, recipe.header_file, &recipe.header.apply(header::render(hierarchy)))?;
        sync(&files.0[recipe.header_file])?;
        sync(root)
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

fn write_start(files: &Files, file: usize, text: &[u8]) -> Result<()> {
    let extent = Extent { file, offset: 0, length: text.len() as u64 };
    files.write(&[Run { extent, at: 0 }], text)
}

fn sync(path: &Path) -> Result<()> {
    std::fs::File::open(path).and_then(|file| file.sync_all()).map_err(Error::at(path))
}

//! Writes a folder from a recipe.

use crate::error::{Error, Result};
use crate::extremes::Extremes;
use crate::files::{Extent, Files, Run, sync};
use crate::outline::Outline;
use crate::recipe::multifab::{MeshLevel, MultiFab};
use crate::recipe::whole::{Places, Recipe};
use crate::storage::Portion;
use crate::text::header;
use crate::text::patch::Text;
use crate::tree::Kind;
use amric_core::Piece;
use rayon::prelude::*;
use std::path::Path;

/// A folder being written. It holds nothing open and is cheap to make. Between
/// [`create`](Self::create) and [`close`](Self::close), values, particles and side bytes go to
/// their [`Places`] in any order, from any thread or process.
pub struct Writer<'a> {
    root: &'a Path,
    outline: Outline<'a>,
    recipe: &'a Recipe,
}

/// Lines before boxes, and where they belong.
#[derive(Default)]
struct FabLines {
    runs: Vec<Run>,
    text: String,
}

impl<'a> Writer<'a> {
    /// A writer for the folder `root`.
    pub fn new(root: &'a Path, outline: impl Into<Outline<'a>>, recipe: &'a Recipe) -> Self {
        Self { root, outline: outline.into(), recipe }
    }

    /// Makes the folders and empty files inside the root, which is an empty folder.
    pub fn create(&self) -> Result<()> {
        self.recipe.tree.create(self.root)
    }

    /// Like [`Storage::write_values`](crate::Storage::write_values), and with the first field it writes the lines before the
    /// boxes, in the same system calls.
    pub fn write_values(
        &self,
        places: &Places,
        mesh: usize,
        portion: Portion<'_>,
        values: &mut [u8],
    ) -> Result<()> {
        let storage = &places.meshes[mesh];
        let hierarchy = self.outline.mesh(mesh);
        let Portion { level, field, pieces } = portion;
        if field > 0 {
            return storage.write_values(hierarchy, portion, values);
        }
        storage.reorder(hierarchy, level, pieces, values);
        let of = MeshLevel { hierarchy, number: level };
        let FabLines { mut runs, text } = fab_lines(&self.recipe.meshes[mesh][level], of, pieces);
        // The runs are of one imagined buffer, in which the text follows the values.
        runs.iter_mut().for_each(|run| run.at += values.len());
        runs.extend(storage.runs(hierarchy, level, field, pieces));
        runs.sort();
        storage.files.write_from(&runs, |run| match run.at.checked_sub(values.len()) {
            Some(at) => &text.as_bytes()[Run { at, ..*run }.span()],
            None => &values[run.span()],
        })
    }

    /// Writes the other text, the main `Header` last, and waits until everything is on the disk.
    /// `extremes` has an entry for each mesh that [computes them](Recipe::computes_extremes).
    pub fn close(self, extremes: &[Option<Extremes>]) -> Result<()> {
        self.close_without(&vec![false; self.recipe.entries()], extremes)
    }

    /// Closes a [part](Recipe::part) whose side bytes could not be had, and removes the files that
    /// would hold nothing else.
    pub fn close_without_side(self, extremes: &[Option<Extremes>]) -> Result<()> {
        let tree = &self.recipe.tree;
        let described = self.recipe.described().into_iter().enumerate();
        let removed: Vec<_> =
            described.map(|(n, described)| tree.is_file(n) && !described).collect();
        for file in (0..removed.len()).filter(|&file| removed[file]) {
            let path = self.root.join(tree.path(file));
            std::fs::remove_file(&path).map_err(Error::at(&path))?;
        }
        self.close_without(&removed, extremes)
    }

    fn close_without(&self, removed: &[bool], extremes: &[Option<Extremes>]) -> Result<()> {
        let files = self.recipe.tree.files(self.root);
        let main = self.recipe.header.as_ref().zip(self.outline.main);
        let (written, header) = rayon::join(
            || self.write_indexes(&files, extremes).and_then(|()| self.write_species(&files)),
            || main.map(|(header, hierarchy)| header.text(header::render(hierarchy))),
        );
        written?;
        let is_done = |&entry: &usize| {
            let is_link = matches!(self.recipe.tree.entries()[entry].kind, Kind::Link(_));
            !is_link && !removed[entry] && header.as_ref().is_none_or(|text| text.file != entry)
        };
        (0..files.count()).into_par_iter().filter(is_done).try_for_each(|f| files.sync(f))?;
        if let Some(header) = header {
            write_text(&files, &header)?;
            files.sync(header.file)?;
        }
        sync(self.root)
    }

    fn write_indexes(&self, files: &Files, extremes: &[Option<Extremes>]) -> Result<()> {
        self.recipe.meshes.par_iter().enumerate().try_for_each(|(mesh, multifabs)| {
            let hierarchy = self.outline.mesh(mesh);
            let extremes = extremes.get(mesh).and_then(Option::as_ref);
            multifabs.par_iter().enumerate().try_for_each(|(number, multifab)| {
                let of = MeshLevel { hierarchy, number };
                // Boxes without fields have their lines too.
                if hierarchy.fields.is_empty() {
                    let pieces = (0..multifab.fabs.len()).map(|b| Piece::whole(of.level(), b));
                    let lines = fab_lines(multifab, of, &pieces.collect::<Vec<_>>());
                    files.write(&lines.runs, lines.text.as_bytes())?;
                }
                let bytes = multifab.index_text(of, &self.recipe.tree, extremes);
                write_text(files, &Text { file: multifab.index_file, bytes })
            })
        })
    }

    fn write_species(&self, files: &Files) -> Result<()> {
        let all = self.recipe.species.iter().zip(&self.outline.species);
        all.flat_map(|(own, species)| own.texts(species)).try_for_each(|t| write_text(files, &t))
    }
}

/// The lines before the boxes that start in `pieces`.
fn fab_lines(multifab: &MultiFab, of: MeshLevel<'_>, pieces: &[Piece]) -> FabLines {
    let mut lines = FabLines::default();
    for &Piece { box_index, region } in pieces {
        let fab = multifab.fabs[box_index];
        if fab.usual_line && region.lo == of.level().stored_box(box_index).lo {
            let extent =
                Extent { file: fab.file, offset: fab.offset, length: fab.line_bytes as u64 };
            lines.runs.push(Run { extent, at: lines.text.len() });
            lines.text += &of.fab_line(box_index, fab.big_endian).render();
        }
    }
    lines
}

/// Writes the start of a file, whose side bytes are there already.
fn write_text(files: &Files, text: &Text) -> Result<()> {
    let extent = Extent::start_of(text.file, text.bytes.len() as u64);
    files.write(&[Run { extent, at: 0 }], &text.bytes)
}

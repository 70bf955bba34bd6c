//! Opens a folder: reads its text, and checks that its files hold what the text promises.

use crate::error::{Error, Result, UNFINISHED};
use crate::files::Extent;
use crate::recipe::{Fab, MultiFab, Recipe};
use crate::side::SideBytes;
use crate::storage::Storage;
use crate::text::fab::{self, FabLine, Format};
use crate::text::lines::Lines;
use crate::text::multifab::{self, DECIMALS, Index};
use crate::text::{header, patch::Patch};
use crate::tree::Listing;
use amric_core::{Hierarchy, Range};
use rayon::prelude::*;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// An open plotfile. It holds the text's meaning, and none of the values.
pub struct Plotfile {
    folder: Folder,
    hierarchy: Hierarchy,
    /// The recipe for restored values, without its side bytes.
    recipe: Recipe,
    storage: Storage,
    /// The length of the regenerated part of `Header`, and of each `Cell_H`'s head.
    text_bytes: Vec<u64>,
    hints: Option<Vec<Range>>,
}

struct Folder {
    root: PathBuf,
    listing: Listing,
}

impl Plotfile {
    /// Opens the plotfile at `root`.
    pub fn open(root: &Path) -> Result<Self> {
        let folder = Folder::open(root)?;
        let header_file = folder.listing.find(root, "Header".as_ref())?;
        let header_path = folder.path(header_file);
        let mut lines = Lines::open(&header_path)?;
        let header::Header { mut hierarchy, prefixes } = header::parse(&mut lines)?;
        let text = lines.take_text();
        let mut text_bytes = vec![text.len() as u64];
        let mut hints = Some(vec![Range::EMPTY; hierarchy.fields.len()]);
        let (mut levels, mut heads) = (Vec::new(), Vec::new());
        let indexes = prefixes.iter().enumerate().map(|(n, p)| folder.index(&mut hierarchy, n, p));
        let indexes = indexes.collect::<Result<Vec<_>>>()?;
        let invalid = |why| Error::content(root, format!("is not a valid plotfile: {why}"));
        hierarchy.validate().map_err(invalid)?;
        for (n, (index_file, index)) in indexes.into_iter().enumerate() {
            let fabs = folder.fabs(&mut hierarchy, n, &index)?;
            match (&mut hints, &index.tables) {
                (Some(all), Some(own)) => {
                    all.iter_mut().zip(&own.ranges).for_each(|(all, own)| *all = all.union(*own));
                }
                _ if fabs.is_empty() => {}
                _ => hints = None,
            }
            let decimals = index.tables.map(|tables| tables.decimals.unwrap_or(DECIMALS));
            let (version, head, tail) = (index.version, Patch::default(), index.tail);
            levels.push(MultiFab { index_file, version, head, decimals, tail, fabs });
            text_bytes.push(index.head.len() as u64);
            heads.push(index.head);
        }
        let patch_head = |(n, (multifab, head)): (usize, (&mut MultiFab, Vec<u8>))| {
            let usual = multifab.usual_head(&hierarchy, n, &folder.listing.entries);
            multifab.head = Patch::between(usual, &head);
        };
        let (header, ()) = rayon::join(
            || Patch::between(header::render(&hierarchy), &text),
            || levels.par_iter_mut().zip(heads).enumerate().for_each(patch_head),
        );
        let entries = folder.listing.entries.clone();
        let recipe = Recipe { entries, header_file, header, levels, side: SideBytes::default() };
        Ok(Self { storage: recipe.storage(root), folder, hierarchy, recipe, text_bytes, hints })
    }

    /// The levels, fields and geometry.
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.hierarchy
    }

    /// Where the values lie.
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// The bytes in all the folder's files.
    pub fn total_bytes(&self) -> u64 {
        self.folder.listing.sizes.iter().sum()
    }

    /// The extremes of a field as the `Cell_H` files give them. They may be wrong.
    pub fn range_hint(&self, field: usize) -> Option<Range> {
        self.hints.as_ref().map(|hints| hints[field])
    }

    /// The recipe for this folder. If values come back `exact`, so do the tables of extremes;
    /// otherwise they are to be computed afresh.
    pub fn recipe(&self, exact: bool) -> Result<Recipe> {
        let (mut recipe, sizes) = (self.recipe.clone(), &self.folder.listing.sizes);
        let start = |file, length| Extent { file, offset: 0, length };
        let mut claimed = vec![start(recipe.header_file, self.text_bytes[0])];
        for (n, multifab) in recipe.levels.iter_mut().enumerate() {
            let file = multifab.index_file;
            claimed.push(start(file, if exact { self.text_bytes[n + 1] } else { sizes[file] }));
            if exact {
                (multifab.decimals, multifab.tail) = (None, Vec::new());
            }
            claimed.extend(multifab.fabs.iter().enumerate().map(|(b, fab)| {
                let values = fab.values(&self.hierarchy.levels[n], b, self.hierarchy.fields.len());
                let offset = if fab.usual_line { fab.offset } else { values.offset };
                Extent { file: fab.file, offset, length: values.end() - offset }
            }));
        }
        recipe.side = SideBytes::unclaimed(sizes, claimed).map_err(|at| {
            let problem = format!("has two things that share byte {}", at.offset);
            Error::content(&self.folder.path(at.file), problem)
        })?;
        Ok(recipe)
    }

    /// Fails if any file has come, gone or changed since the folder was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        let Folder { root, listing } = &self.folder;
        if Listing::of(root)? == *listing {
            return Ok(());
        }
        Err(Error::content(root, format!("changed while it was read; {UNFINISHED}")))
    }
}

impl Folder {
    fn open(root: &Path) -> Result<Self> {
        if !root.metadata().map_err(Error::at(root))?.is_dir() {
            return Err(Error::content(root, "is a file, but a native plotfile is a folder"));
        }
        // Asked first, so that an unrelated folder is not walked to its depths.
        let header = root.join("Header");
        match header.symlink_metadata() {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Err(Error::content(
                root,
                "has no Header, so it is not a plotfile, or it is still being written",
            )),
            Err(cause) => Err(Error::at(&header)(cause)),
            Ok(_) => Ok(Self { root: root.into(), listing: Listing::of(root)? }),
        }
    }

    fn path(&self, file: usize) -> PathBuf {
        self.root.join(&self.listing.entries[file].path)
    }

    /// Reads the `Cell_H` of level `n`, and gives the level its boxes.
    fn index(&self, hierarchy: &mut Hierarchy, n: usize, prefix: &Path) -> Result<(usize, Index)> {
        let mut name = prefix.as_os_str().to_owned();
        name.push("_H");
        let file = self.listing.find(&self.root, name.as_ref())?;
        let (path, beside) = (self.path(file), prefix.parent().unwrap_or(prefix));
        let mut last: Option<(PathBuf, usize)> = None;
        let find = |name: &Path| match &last {
            Some((known, file)) if known.as_os_str() == name => Ok(*file),
            _ => {
                let file = self.listing.find(&self.root, &beside.join(name))?;
                Ok(last.insert((name.into(), file)).1)
            }
        };
        let shape = (hierarchy.dims, hierarchy.fields.len());
        let index =
            multifab::parse(&mut Lines::open(&path)?, shape, &mut hierarchy.levels[n], find);
        Ok((file, index?))
    }

    /// Finds the values of each box of level `n`, and gives the level its precision.
    fn fabs(&self, hierarchy: &mut Hierarchy, n: usize, index: &Index) -> Result<Vec<Fab>> {
        let first = |&place| self.probe(&mut None, hierarchy, (n, 0), place).map(|found| found.0);
        let format = match index.format {
            None => index.places.first().map(first).transpose()?,
            given => given,
        };
        let coarsest = hierarchy.levels[0].precision;
        hierarchy.levels[n].precision = format.map_or(coarsest, |format| format.precision);
        let (hierarchy, level) = (&*hierarchy, &hierarchy.levels[n]);
        let fab = |open: &mut _, (b, &(file, offset)): (usize, &(usize, u64))| {
            let (format, line_bytes, usual_line) = match index.format {
                Some(format) => (format, 0, false),
                None => self.probe(open, hierarchy, (n, b), (file, offset))?,
            };
            if format.precision != level.precision {
                let problem = format!("has box {b} in another precision than its level's first");
                return Err(Error::content(&self.path(file), problem));
            }
            let offset = offset.min(i64::MAX as u64);
            let fab = Fab { file, offset, line_bytes, usual_line, big_endian: format.big_endian };
            self.require(file, b, fab.values(level, b, hierarchy.fields.len()).end())?;
            Ok(fab)
        };
        let all: Vec<_> = index.places.par_iter().enumerate().map_init(|| None, fab).collect();
        all.into_iter().collect()
    }

    fn require(&self, file: usize, box_index: usize, end: u64) -> Result<()> {
        let size = self.listing.sizes[file];
        if end <= size {
            return Ok(());
        }
        let problem = format!("ends at byte {size}, but box {box_index} needs {end}; {UNFINISHED}");
        Err(Error::content(&self.path(file), problem))
    }

    /// Reads the line before a box: the format, the line's length, and whether it is the usual one.
    fn probe(
        &self,
        open: &mut Option<(usize, File)>,
        hierarchy: &Hierarchy,
        (n, b): (usize, usize),
        (file, offset): (usize, u64),
    ) -> Result<(Format, usize, bool)> {
        let usual = FabLine::of(hierarchy, n, b, false);
        let usual_text = usual.render();
        let mut bytes = [0; fab::LONGEST_LINE];
        let left = self.listing.sizes[file].saturating_sub(offset);
        let bytes = &mut bytes[..left.min(fab::LONGEST_LINE as u64) as usize];
        let failed = |cause| Error::at(&self.path(file))(cause);
        let (_, data) = match open.take_if(|(known, _)| *known == file) {
            Some(same) => open.insert(same),
            None => open.insert((file, File::open(self.path(file)).map_err(failed)?)),
        };
        data.read_exact_at(bytes, offset).map_err(failed)?;
        if bytes.starts_with(usual_text.as_bytes()) {
            return Ok((usual.format, usual_text.len(), true));
        }
        let line = bytes.iter().position(|&byte| byte == b'\n').map(|end| &bytes[..=end]);
        let found = line.and_then(|line| Some((line, FabLine::parse(line, hierarchy.dims)?)));
        let problem = match found {
            Some((line, found)) if found == FabLine { format: found.format, ..usual } => {
                return Ok((found.format, line.len(), found.render().as_bytes() == line));
            }
            Some(_) => "describes other cells or fields than its index lists",
            None => {
                self.require(file, b, offset.saturating_add(usual_text.len() as u64))?;
                "has no line of a FAB in an IEEE format"
            }
        };
        Err(Error::content(&self.path(file), format!("{problem} at byte {offset}, for box {b}")))
    }
}

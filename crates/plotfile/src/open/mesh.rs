//! Opens the main mesh, which `Header` describes, and extra meshes, which are lone MultiFabs.

use super::fabs;
use super::listing::Listing;
use crate::error::{Error, Result};
use crate::files::Extent;
use crate::recipe::multifab::{Fab, MeshLevel, MultiFab};
use crate::storage::{Portion, Storage};
use crate::text::header::{self, Header};
use crate::text::index::{self, Index};
use crate::text::lines::Lines;
use crate::text::patch::{Patch, TextFile};
use crate::text::tables::DECIMALS;
use amric_core::{Hierarchy, IndexBox, Level, Precision, Range};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A mesh of an open folder. It holds the text's meaning, and none of the values.
pub struct Mesh {
    /// The path of an extra mesh without `_H`, such as `Level_0/Nu_nd`. The main mesh's is empty.
    pub name: String,
    /// The levels, fields and geometry. An extra mesh has one level, fields named `component_0` and
    /// so on, cells of size 1, and the hull of its boxes as its domain.
    pub hierarchy: Hierarchy,
    storage: Storage,
    /// The number that each field has in the files, if they hold other fields too.
    pub(super) stored_fields: Option<Vec<usize>>,
    pub(super) header: Option<OpenHeader>,
    pub(super) levels: Vec<OpenLevel>,
}

pub(super) struct OpenHeader {
    pub text: TextFile,
    /// The length of the regenerated part.
    pub bytes: u64,
}

pub(super) struct OpenLevel {
    /// The MultiFab for values that do not come back exact.
    pub multifab: MultiFab,
    head_bytes: u64,
    listed_ranges: Option<Vec<Range>>,
}

/// A level's index file, read.
struct IndexFile {
    file: usize,
    index: Index,
}

impl Mesh {
    /// Fills `values` with a portion.
    pub fn read(&self, portion: Portion<'_>, values: &mut [u8]) -> Result<()> {
        let field = self.stored_field(portion.field);
        self.storage.read_values(&self.hierarchy, Portion { field, ..portion }, values)
    }

    pub(super) fn stored_field(&self, field: usize) -> usize {
        self.stored_fields.as_ref().map_or(field, |stored| stored[field])
    }

    /// The extremes of a field on a level as its index file gives them. They may be wrong.
    pub fn listed_range(&self, level: usize, field: usize) -> Option<Range> {
        self.levels[level].listed_ranges.as_ref().map(|ranges| ranges[self.stored_field(field)])
    }

    /// The [listed](Self::listed_range) extremes over all levels, if every level with boxes has them.
    pub fn range_hint(&self, field: usize) -> Option<Range> {
        let mut filled =
            (0..self.levels.len()).filter(|&n| !self.levels[n].multifab.fabs.is_empty());
        filled.try_fold(Range::EMPTY, |all, n| Some(all.union(self.listed_range(n, field)?)))
    }

    pub(super) fn open_main(listing: &Listing) -> Result<Self> {
        let file = listing.find("Header".as_ref())?;
        let mut lines = Lines::open(listing.files.path(file))?;
        let Header { mut hierarchy, prefixes } = header::parse(&mut lines)?;
        let text = lines.take_text();
        let indexes = prefixes.iter().map(|prefix| read_index(listing, prefix, Some(&hierarchy)));
        let mut indexes = indexes.collect::<Result<Vec<_>>>()?;
        for (level, read) in hierarchy.levels.iter_mut().zip(&mut indexes) {
            give_boxes(level, &mut read.index);
        }
        let invalid =
            |why| Error::content(&listing.root, format!("is not a valid plotfile: {why}"));
        hierarchy.validate().map_err(invalid)?;
        let fabs = locate_fabs(listing, &mut hierarchy, &indexes)?;
        let (patch, levels) = rayon::join(
            || Patch::between(header::render(&hierarchy), &text),
            || open_levels(listing, &hierarchy, indexes, fabs),
        );
        let header = Some(OpenHeader { text: TextFile { file, patch }, bytes: text.len() as u64 });
        let storage = storage(listing, &levels);
        Ok(Self { name: String::new(), hierarchy, storage, stored_fields: None, header, levels })
    }

    /// Opens the MultiFab whose index file is `prefix` and `_H`. One without values is no mesh.
    pub(super) fn open_extra(listing: &Listing, prefix: &Path) -> Result<Option<Self>> {
        let mut read = read_index(listing, prefix, None)?;
        let hull = read.index.boxes.iter().copied().reduce(|a, b| a.hull(&b));
        let Some(domain) = hull.filter(|_| read.index.fields > 0) else { return Ok(None) };
        let mut hierarchy = lone_hierarchy(&read.index, domain);
        give_boxes(&mut hierarchy.levels[0], &mut read.index);
        let path = listing.files.path(read.file);
        let invalid = |why| Error::content(path, format!("is not a valid MultiFab: {why}"));
        hierarchy.validate().map_err(invalid)?;
        let indexes = vec![read];
        let fabs = locate_fabs(listing, &mut hierarchy, &indexes)?;
        let levels = open_levels(listing, &hierarchy, indexes, fabs);
        let name = prefix.to_string_lossy().into_owned();
        let mesh = Self {
            name,
            hierarchy,
            storage: storage(listing, &levels),
            stored_fields: None,
            header: None,
            levels,
        };
        listing.check_disjoint(mesh.claims(listing, false))?;
        Ok(Some(mesh))
    }

    /// The index file of the coarsest level, which no other mesh has.
    pub(super) fn first_index_file(&self) -> usize {
        self.levels[0].multifab.index_file
    }

    /// Every file that holds text or values.
    pub(super) fn files(&self) -> impl Iterator<Item = usize> {
        let of_levels = self.levels.iter().flat_map(|level| level.multifab.files());
        of_levels.chain(self.header.as_ref().map(|header| header.text.file))
    }

    /// If values come back `exact`, so do the tables of extremes, as side bytes. Otherwise they are
    /// to be computed afresh, as they always are when fields are left out.
    pub(super) fn multifabs(&self, exact: bool) -> Vec<MultiFab> {
        let mut multifabs: Vec<_> = self.levels.iter().map(|l| l.multifab.clone()).collect();
        for multifab in multifabs.iter_mut().filter(|_| exact && self.stored_fields.is_none()) {
            multifab.decimals = None;
            multifab.tail.clear();
        }
        multifabs
    }

    /// The bytes that the values and the [MultiFabs](Self::multifabs) give back.
    pub(super) fn claims(&self, listing: &Listing, exact: bool) -> Vec<Extent> {
        if self.stored_fields.is_some() {
            let files: BTreeSet<_> = self.files().collect();
            return files.into_iter().map(|f| Extent::start_of(f, listing.sizes[f])).collect();
        }
        let header = self.header.iter().map(|h| Extent::start_of(h.text.file, h.bytes));
        let mut claims: Vec<_> = header.collect();
        for (level, of) in self.levels.iter().zip(MeshLevel::all(&self.hierarchy)) {
            let file = level.multifab.index_file;
            let length = if exact { level.head_bytes } else { listing.sizes[file] };
            claims.push(Extent::start_of(file, length));
            claims.extend(level.multifab.fab_extents(of));
        }
        claims
    }
}

/// The path of the index file of the MultiFab at `prefix`.
pub(super) fn index_path(prefix: &Path) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push("_H");
    path.into()
}

fn read_index(listing: &Listing, prefix: &Path, header: Option<&Hierarchy>) -> Result<IndexFile> {
    let file = listing.find(&index_path(prefix))?;
    let beside = listing.tree.path(file).parent().unwrap_or("".as_ref());
    let mut last: Option<(PathBuf, usize)> = None;
    let find = |name: &Path| match &last {
        Some((known, file)) if known.as_os_str() == name => Ok(*file),
        _ => Ok(last.insert((name.into(), listing.find(&beside.join(name))?)).1),
    };
    let index = index::parse(&mut Lines::open(listing.files.path(file))?, header, find)?;
    Ok(IndexFile { file, index })
}

fn give_boxes(level: &mut Level, index: &mut Index) {
    level.boxes = std::mem::take(&mut index.boxes);
    level.ghost = index.ghost;
    level.nodal = index.nodal;
}

/// The hierarchy of a MultiFab that no `Header` gives a geometry, as yet without boxes.
fn lone_hierarchy(index: &Index, domain: IndexBox) -> Hierarchy {
    let level = Level {
        domain,
        boxes: Vec::new(),
        ghost: [0; 3],
        nodal: [false; 3],
        precision: Precision::F64,
        cell_size: [1.0; 3],
        step: 0,
    };
    Hierarchy {
        dims: index.dims,
        fields: (0..index.fields).map(|n| format!("component_{n}")).collect(),
        time: 0.0,
        prob_lo: domain.lo.map(|face| face as f64),
        prob_hi: domain.hi.map(|cell| (cell + 1) as f64),
        coordinate_system: 0,
        levels: vec![level],
    }
}

/// Finds the boxes of each level in their files, and gives the level its precision.
fn locate_fabs(
    listing: &Listing,
    hierarchy: &mut Hierarchy,
    indexes: &[IndexFile],
) -> Result<Vec<Vec<Fab>>> {
    let level = |(number, read): (usize, &IndexFile)| {
        let own = fabs::precision(listing, MeshLevel { hierarchy, number }, &read.index)?;
        hierarchy.levels[number].precision = own.unwrap_or(hierarchy.levels[0].precision);
        fabs::locate(listing, MeshLevel { hierarchy, number }, &read.index)
    };
    indexes.iter().enumerate().map(level).collect()
}

fn open_levels(
    listing: &Listing,
    hierarchy: &Hierarchy,
    indexes: Vec<IndexFile>,
    fabs: Vec<Vec<Fab>>,
) -> Vec<OpenLevel> {
    let levels = indexes.into_par_iter().zip(fabs).enumerate();
    let levels = levels.map(|(number, (IndexFile { file, index }, fabs))| {
        let mut multifab = MultiFab {
            index_file: file,
            version: index.version,
            head: Patch::default(),
            decimals: index.tables.as_ref().map(|tables| tables.decimals.unwrap_or(DECIMALS)),
            tail: index.tail,
            fabs,
        };
        let usual = multifab.usual_head(MeshLevel { hierarchy, number }, &listing.tree);
        multifab.head = Patch::between(usual, &index.head);
        let listed_ranges = index.tables.map(|tables| tables.ranges);
        OpenLevel { multifab, head_bytes: index.head.len() as u64, listed_ranges }
    });
    levels.collect()
}

fn storage(listing: &Listing, levels: &[OpenLevel]) -> Storage {
    let levels = levels.iter().map(|level| level.multifab.map()).collect();
    Storage { files: listing.files.clone(), levels }
}

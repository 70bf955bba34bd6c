//! All that it takes, besides values and side bytes, to write a folder again.

use crate::files::{Extent, Files};
use crate::side::SideBytes;
use crate::storage::{LevelMap, Place, Storage};
use crate::text::fab::{self, FabLine};
use crate::text::multifab::{self, DECIMALS, MAX_DECIMALS, Version};
use crate::text::patch::Patch;
use crate::tree::{self, Entry, Kind};
use amric_core::limits::MAX_RAW_BYTES;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Hierarchy, Level};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// A data file of a new plotfile takes no more boxes once it holds this many bytes.
const FULL_FILE: u64 = 1 << 30;

/// The shape of a plotfile's folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    /// Everything in the folder. A file is known by its place here.
    pub(crate) entries: Vec<Entry>,
    pub(crate) header_file: usize,
    pub(crate) header: Patch,
    pub(crate) levels: Vec<MultiFab>,
    pub(crate) side: SideBytes,
}

/// The files of one level.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MultiFab {
    pub index_file: usize,
    pub version: Version,
    pub head: Patch,
    /// The decimals of the tables of extremes, if those are computed from the restored values.
    pub decimals: Option<usize>,
    pub tail: Vec<u8>,
    pub fabs: Vec<Fab>,
}

/// The bytes of one box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fab {
    pub file: usize,
    /// Where its line starts, or its values if it has none.
    pub offset: u64,
    pub line_bytes: usize,
    /// Whether the line is the one that amric writes. Any other is among the side bytes.
    pub usual_line: bool,
    pub big_endian: bool,
}

impl Fab {
    /// Where the values lie.
    pub fn values(&self, level: &Level, box_index: usize, fields: usize) -> Extent {
        let length = level.stored_box(box_index).cells() * fields * level.precision.bytes();
        let offset = self.offset + self.line_bytes as u64;
        Extent { file: self.file, offset, length: length as u64 }
    }
}

impl MultiFab {
    /// The head of `Cell_H` before it is patched.
    pub fn usual_head(&self, hierarchy: &Hierarchy, level: usize, entries: &[Entry]) -> String {
        let name = |file: usize| entries[file].path.file_name().unwrap_or_default();
        let places = self.fabs.iter().map(|fab| (name(fab.file).to_string_lossy(), fab.offset));
        multifab::render_head(hierarchy, &hierarchy.levels[level], self.version, places)
    }
}

fn add(entries: &mut Vec<Entry>, path: impl Into<PathBuf>, kind: Kind) -> usize {
    entries.push(Entry { path: path.into(), kind });
    entries.len() - 1
}

impl Recipe {
    /// The folder that AMReX writes for a hierarchy by default.
    pub fn standard(hierarchy: &Hierarchy) -> Self {
        let mut entries = Vec::new();
        let header_file = add(&mut entries, "Header", Kind::File);
        let multifab = |(n, level): (usize, &Level)| {
            add(&mut entries, format!("Level_{n}"), Kind::Folder);
            let index_file = add(&mut entries, format!("Level_{n}/Cell_H"), Kind::File);
            let (mut file, mut offset) = (index_file, FULL_FILE);
            let place = |b| {
                if offset >= FULL_FILE {
                    let name = format!("Level_{n}/Cell_D_{:05}", file - index_file);
                    (file, offset) = (add(&mut entries, name, Kind::File), 0);
                }
                let line_bytes = FabLine::of(hierarchy, n, b, false).render().len();
                let fab = Fab { file, offset, line_bytes, usual_line: true, big_endian: false };
                offset = fab.values(level, b, hierarchy.fields.len()).end();
                fab
            };
            let fabs = (0..level.boxes.len()).map(place).collect();
            let (version, head, tail) = (Version::FabLines, Patch::default(), b"\n".to_vec());
            MultiFab { index_file, version, head, decimals: Some(DECIMALS), tail, fabs }
        };
        let levels = hierarchy.levels.iter().enumerate().map(multifab).collect();
        Self { entries, header_file, header: Patch::default(), levels, side: SideBytes::default() }
    }

    /// Adds the files beside the `Header` of `original` that describe its run, such as `job_info`.
    /// Returns the number that each entry of `original` has here, if it was added.
    pub fn adopt_notes(&mut self, original: &Self) -> Vec<Option<usize>> {
        let data = original
            .levels
            .iter()
            .flat_map(|level| level.fabs.iter().map(|fab| fab.file).chain([level.index_file]));
        let data: HashSet<_> = data.collect();
        let taken: HashSet<_> = self.entries.iter().map(|entry| entry.path.clone()).collect();
        let adopt = |(number, entry): (usize, &Entry)| {
            let is_note = entry.is_file() && entry.path.iter().count() == 1;
            let free = !data.contains(&number) && !taken.contains(&entry.path);
            (is_note && free).then(|| add(&mut self.entries, &entry.path, entry.kind.clone()))
        };
        original.entries.iter().enumerate().map(adopt).collect()
    }

    /// The number of files, folders and links.
    pub fn entries(&self) -> usize {
        self.entries.len()
    }

    /// Whether values are to come back exact, so that all text is kept as it was.
    pub fn is_exact(&self) -> bool {
        self.levels.iter().all(|level| level.decimals.is_none() && level.tail.is_empty())
    }

    /// A file that shows that `other` is the recipe of another folder, if it is.
    pub fn first_difference<'a>(&'a self, other: &'a Self) -> Option<&'a Path> {
        let missing = |from: &'a Self, all: &'a Self| {
            let present: HashMap<_, _> = from.entries.iter().map(|e| (&e.path, &e.kind)).collect();
            all.entries.iter().find(|entry| present.get(&entry.path) != Some(&&entry.kind))
        };
        if let Some(entry) = missing(self, other).or_else(|| missing(other, self)) {
            return Some(&entry.path);
        }
        let levels = self.levels.iter().zip(&other.levels);
        let level = levels.filter(|(a, b)| a != b).map(|(level, _)| level.index_file).next();
        let header = (self.header != other.header).then_some(self.header_file);
        let file = header.or(level).or_else(|| self.side.first_difference(&other.side))?;
        Some(&self.entries[file].path)
    }

    /// The bytes that the recipe does not describe.
    pub fn side(&self) -> &SideBytes {
        &self.side
    }

    /// Whether writing the folder takes the extremes of the values.
    pub fn needs_extremes(&self) -> bool {
        self.levels.iter().any(|level| level.decimals.is_some())
    }

    /// Where the values lie, if the folder is at `root`.
    pub fn storage(&self, root: &Path) -> Storage {
        let place = |fab: &Fab| Place {
            file: fab.file,
            offset: fab.offset + fab.line_bytes as u64,
            big_endian: fab.big_endian,
        };
        let map = |level: &MultiFab| LevelMap {
            boxes: level.fabs.iter().map(place).collect(),
            field_starts: None,
        };
        let files = Files(self.entries.iter().map(|entry| root.join(&entry.path)).collect());
        Storage { files, levels: self.levels.iter().map(map).collect() }
    }

    /// Appends the stored form.
    pub fn write(&self, hierarchy: &Hierarchy, out: &mut Vec<u8>) {
        tree::write(&self.entries, out);
        out.put_varint(self.header_file as u64);
        self.header.write(out);
        let mut ends = vec![0; self.entries.len()];
        for (multifab, level) in self.levels.iter().zip(&hierarchy.levels) {
            out.put_varint(multifab.index_file as u64);
            out.push(multifab.version as u8);
            multifab.head.write(out);
            out.put_varint(multifab.decimals.unwrap_or(0) as u64);
            out.put_block(&multifab.tail);
            let mut last = multifab.index_file;
            for fab in &multifab.fabs {
                out.put_signed(fab.file as i64 - std::mem::replace(&mut last, fab.file) as i64);
            }
            for (b, fab) in multifab.fabs.iter().enumerate() {
                let line = if fab.usual_line { 0 } else { fab.line_bytes as u64 + 1 };
                out.put_varint(line * 2 + u64::from(fab.big_endian));
                out.put_signed(fab.offset as i64 - ends[fab.file] as i64);
                ends[fab.file] = fab.values(level, b, hierarchy.fields.len()).end();
            }
        }
        self.side.write(out);
    }

    /// Reads the stored form of the recipe for a valid hierarchy.
    pub fn read(input: &mut Reader<'_>, hierarchy: &Hierarchy) -> Result<Self, Malformed> {
        let entries = tree::read(input)?;
        let is_file = |number: usize| entries.get(number).is_some_and(Entry::is_file);
        let file = |number: Option<usize>| {
            number.filter(|&n| is_file(n)).ok_or(Malformed("data belongs to no file"))
        };
        let header_file = file(input.varint()?.try_into().ok())?;
        let header = Patch::read(input)?;
        let mut ends = vec![0u64; entries.len()];
        let mut levels = Vec::new();
        for (n, level) in hierarchy.levels.iter().enumerate() {
            let index_file = file(input.varint()?.try_into().ok())?;
            let version = Version::from_number(input.byte()?);
            let version = version.ok_or(Malformed("a MultiFab has no known version"))?;
            let head = Patch::read(input)?;
            let decimals = Some(input.at_most(MAX_DECIMALS)?).filter(|&decimals| decimals > 0);
            let tail = input.block()?.to_vec();
            let mut files = vec![index_file];
            for b in 0..level.boxes.len() {
                files.push(file(files[b].checked_add_signed(input.signed()? as isize))?);
            }
            let mut fabs = Vec::with_capacity(level.boxes.len());
            for (b, &file) in files[1..].iter().enumerate() {
                let flags = input.at_most(2 * fab::LONGEST_LINE + 3)?;
                let (odd_line, big_endian) = ((flags / 2).checked_sub(1), flags % 2 == 1);
                let usual = || FabLine::of(hierarchy, n, b, big_endian).render().len();
                let (line_bytes, usual_line) = (odd_line.unwrap_or_else(usual), odd_line.is_none());
                let offset = ends[file].checked_add_signed(input.signed()?);
                let offset = offset.filter(|&offset| offset <= MAX_RAW_BYTES);
                let offset = offset.ok_or(Malformed("a box lies outside its file"))?;
                fabs.push(Fab { file, offset, line_bytes, usual_line, big_endian });
                ends[file] = fabs[b].values(level, b, hierarchy.fields.len()).end();
            }
            levels.push(MultiFab { index_file, version, head, decimals, tail, fabs });
        }
        let side = SideBytes::read(input, is_file)?;
        Ok(Self { entries, header_file, header, levels, side })
    }
}

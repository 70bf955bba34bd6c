//! The files of one MultiFab: a level of the main mesh, or an extra mesh.

use crate::extremes::Extremes;
use crate::files::Extent;
use crate::storage::{LevelMap, Place};
use crate::text::fab::{self, FabLine, Format};
use crate::text::index::{self, FabOnDisk, Version};
use crate::text::patch::Patch;
use crate::text::tables::{self, DECIMALS, MAX_DECIMALS, TableShape};
use crate::tree::{FULL_FILE, Kind, Tree};
use amric_core::limits::MAX_RAW_BYTES;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Hierarchy, Level};

/// The level of a mesh that one MultiFab holds.
#[derive(Clone, Copy)]
pub struct MeshLevel<'a> {
    pub hierarchy: &'a Hierarchy,
    pub number: usize,
}

impl<'a> MeshLevel<'a> {
    pub fn all(hierarchy: &'a Hierarchy) -> impl Iterator<Item = Self> {
        (0..hierarchy.levels.len()).map(move |number| Self { hierarchy, number })
    }

    pub fn level(self) -> &'a Level {
        &self.hierarchy.levels[self.number]
    }

    /// The line that AMReX writes before a box.
    pub fn fab_line(self, box_index: usize, big_endian: bool) -> FabLine {
        FabLine::of(self.hierarchy, self.number, box_index, big_endian)
    }
}

/// An index file, such as `Cell_H`, and the FABs that it lists.
#[derive(Clone, Debug, PartialEq)]
pub struct MultiFab {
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
pub struct Fab {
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
    pub fn values(&self, of: MeshLevel<'_>, box_index: usize) -> Extent {
        let values = of.level().stored_box(box_index).cells() * of.hierarchy.fields.len();
        let length = (values * of.level().precision.bytes()) as u64;
        Extent { file: self.file, offset: self.offset + self.line_bytes as u64, length }
    }
}

impl MultiFab {
    /// Adds to `tree` the files that AMReX writes for a level by default.
    pub fn standard(of: MeshLevel<'_>, tree: &mut Tree) -> Self {
        let prefix = format!("Level_{}/Cell", of.number);
        let index_file = tree.add(format!("{prefix}_H").as_ref(), Kind::File);
        let mut file = index_file;
        let mut offset = FULL_FILE;
        let place = |b| {
            if offset >= FULL_FILE {
                file =
                    tree.add(format!("{prefix}_D_{:05}", file - index_file).as_ref(), Kind::File);
                offset = 0;
            }
            let line_bytes = of.fab_line(b, false).render().len();
            let fab = Fab { file, offset, line_bytes, usual_line: true, big_endian: false };
            offset = fab.values(of, b).end();
            fab
        };
        Self {
            index_file,
            version: Version::FabLines,
            head: Patch::default(),
            decimals: Some(DECIMALS),
            tail: b"\n".to_vec(),
            fabs: (0..of.level().boxes.len()).map(place).collect(),
        }
    }

    /// Whether all text after the head is left to the side bytes, as it is for exact values.
    pub fn is_exact(&self) -> bool {
        self.decimals.is_none() && self.tail.is_empty()
    }

    /// Makes all text after the head independent of side bytes, with tables of extremes computed.
    pub fn compute_tail(&mut self, of: MeshLevel<'_>) {
        self.decimals = (self.version != Version::Bare).then_some(DECIMALS);
        let big_endian = self.fabs.first().is_some_and(|fab| fab.big_endian);
        let descriptor = Format { precision: of.level().precision, big_endian }.descriptor();
        let tail = match self.version {
            Version::FabLines => "\n".into(),
            Version::Bare | Version::BoxExtremes => format!("\n{descriptor}\n"),
            Version::LevelExtremes => format!("{descriptor}\n"),
        };
        self.tail = self.head.with_endings(tail);
    }

    /// Gives each box the usual line, if it has one, and puts it right after the last box in its
    /// file. `ends` says for each file where that is.
    pub fn repack(&mut self, of: MeshLevel<'_>, ends: &mut [u64]) {
        self.head = self.head.endings_only();
        for (b, fab) in self.fabs.iter_mut().enumerate() {
            if self.version == Version::FabLines {
                fab.usual_line = true;
                fab.line_bytes = of.fab_line(b, fab.big_endian).render().len();
            }
            fab.offset = ends[fab.file];
            ends[fab.file] = fab.values(of, b).end();
        }
    }

    /// Gives the files the numbers that they have in another tree.
    pub fn renumber(&mut self, mut number: impl FnMut(usize) -> usize) {
        self.index_file = number(self.index_file);
        self.fabs.iter_mut().for_each(|fab| fab.file = number(fab.file));
    }

    /// The index file and the file of each box.
    pub fn files(&self) -> impl Iterator<Item = usize> {
        self.fabs.iter().map(|fab| fab.file).chain([self.index_file])
    }

    /// The values of each box, with the line before them if that is regenerated.
    pub fn fab_extents(&self, of: MeshLevel<'_>) -> impl Iterator<Item = Extent> {
        self.fabs.iter().enumerate().map(move |(b, fab)| {
            let values = fab.values(of, b);
            let offset = if fab.usual_line { fab.offset } else { values.offset };
            Extent { file: fab.file, offset, length: values.end() - offset }
        })
    }

    pub fn map(&self) -> LevelMap {
        let place = |fab: &Fab| Place {
            file: fab.file,
            offset: fab.offset + fab.line_bytes as u64,
            big_endian: fab.big_endian,
        };
        LevelMap { boxes: self.fabs.iter().map(place).collect(), field_starts: None }
    }

    /// The head of the index file before it is patched.
    pub fn usual_head(&self, of: MeshLevel<'_>, tree: &Tree) -> String {
        let on_disk = |fab: &Fab| FabOnDisk {
            file: tree.path(fab.file).file_name().unwrap_or_default().to_string_lossy(),
            offset: fab.offset,
        };
        index::render_head(of.hierarchy, of.level(), self.version, self.fabs.iter().map(on_disk))
    }

    /// All that is regenerated of the index file. `extremes` are those of the restored mesh.
    pub fn index_text(
        &self,
        of: MeshLevel<'_>,
        tree: &Tree,
        extremes: Option<&Extremes>,
    ) -> Vec<u8> {
        let mut text = self.head.apply(self.usual_head(of, tree));
        if let Some((decimals, extremes)) = self.decimals.zip(extremes) {
            let shape = TableShape {
                per_box: self.version.has_box_extremes(),
                boxes: self.fabs.len(),
                fields: of.hierarchy.fields.len(),
            };
            let tables = tables::render(shape, extremes.level(of.number), decimals);
            text.extend(self.head.with_endings(tables));
        }
        text.extend(&self.tail);
        text
    }

    /// Appends the stored form. `ends` says for each file where the last box stored so far ends;
    /// the next usually starts there, so only the gap is stored.
    pub fn write(&self, of: MeshLevel<'_>, ends: &mut [u64], out: &mut Vec<u8>) {
        out.put_varint(self.index_file as u64);
        out.push(self.version as u8);
        self.head.write(out);
        out.put_varint(self.decimals.unwrap_or(0) as u64);
        out.put_block(&self.tail);
        let mut last = self.index_file;
        for fab in &self.fabs {
            out.put_signed(fab.file as i64 - last as i64);
            last = fab.file;
        }
        for (b, fab) in self.fabs.iter().enumerate() {
            let line = if fab.usual_line { 0 } else { fab.line_bytes as u64 + 1 };
            out.put_varint(line * 2 + u64::from(fab.big_endian));
            out.put_signed(fab.offset as i64 - ends[fab.file] as i64);
            ends[fab.file] = fab.values(of, b).end();
        }
    }

    /// The reverse of [`write`](Self::write).
    pub fn read(
        input: &mut Reader<'_>,
        of: MeshLevel<'_>,
        tree: &Tree,
        ends: &mut [u64],
    ) -> Result<Self, Malformed> {
        let index_file = tree.read_file(input)?;
        let version = Version::from_number(input.byte()?);
        let version = version.ok_or(Malformed("a MultiFab has no known version"))?;
        let head = Patch::read(input)?;
        let decimals = Some(input.at_most(MAX_DECIMALS)?).filter(|&decimals| decimals > 0);
        let tail = input.block()?.to_vec();
        let mut last = index_file;
        let files = of.level().boxes.iter().map(|_| tree.read_next_file(input, &mut last));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        let mut fabs = Vec::with_capacity(files.len());
        for (b, file) in files.into_iter().enumerate() {
            let flags = input.at_most(2 * fab::LONGEST_LINE + 3)?;
            let big_endian = flags % 2 == 1;
            let odd_line = (flags / 2).checked_sub(1);
            let line_bytes = odd_line.unwrap_or_else(|| of.fab_line(b, big_endian).render().len());
            let offset = ends[file].checked_add_signed(input.signed()?);
            let offset = offset.filter(|&offset| offset <= MAX_RAW_BYTES);
            let offset = offset.ok_or(Malformed("a box lies outside its file"))?;
            fabs.push(Fab { file, offset, line_bytes, usual_line: odd_line.is_none(), big_endian });
            ends[file] = fabs[b].values(of, b).end();
        }
        Ok(Self { index_file, version, head, decimals, tail, fabs })
    }
}

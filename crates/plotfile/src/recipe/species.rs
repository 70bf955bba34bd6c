//! The files of one species: its `Header`, and on each level a `Particle_H` and `DATA` files.

use crate::files::{Extent, Files};
use crate::rows::{GridPlace, ParticleStorage};
use crate::text::particles::{self, GridOnDisk};
use crate::text::patch::{Patch, Text, TextFile};
use crate::tree::{FULL_FILE, Kind, Tree};
use amric_core::limits::MAX_RAW_BYTES;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Species, SpeciesLevel};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

/// How to write the folder of a species.
#[derive(Clone, Debug, PartialEq)]
pub struct SpeciesFiles {
    pub header_file: usize,
    /// `Header` is patched in two parts, so that BoxLib's shorter preamble does not put every line
    /// of the table out of step.
    pub preamble: Patch,
    pub table: Patch,
    pub levels: Vec<LevelFiles>,
}

/// The files of one level of a species.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelFiles {
    /// `Particle_H`, if it lists the boxes.
    pub box_list: Option<TextFile>,
    pub grids: Vec<GridOnDisk>,
    /// The file of each `DATA` number that has particles.
    pub data_files: BTreeMap<u32, usize>,
}

impl SpeciesFiles {
    /// Adds to `tree` the files that AMReX writes for a species from one rank.
    pub fn standard(species: &Species, tree: &mut Tree) -> Self {
        let folder = Path::new(if species.name == "." { "" } else { &species.name });
        let header_file = tree.add(&folder.join("Header"), Kind::File);
        let level = |(n, level)| {
            LevelFiles::standard(species, level, &folder.join(format!("Level_{n}")), tree)
        };
        let levels = species.levels.iter().enumerate().map(level).collect();
        Self { header_file, preamble: Patch::default(), table: Patch::default(), levels }
    }

    /// Every file that holds text or particles.
    pub fn files(&self) -> impl Iterator<Item = usize> {
        let box_lists = self.levels.iter().flat_map(|level| &level.box_list).map(|list| list.file);
        let data_files = self.levels.iter().flat_map(|level| level.data_files.values().copied());
        box_lists.chain(data_files).chain([self.header_file])
    }

    /// Gives the files the numbers that they have in another tree.
    pub fn renumber(&mut self, mut number: impl FnMut(usize) -> usize) {
        self.header_file = number(self.header_file);
        for level in &mut self.levels {
            let box_list = level.box_list.iter_mut().map(|list| &mut list.file);
            box_list.chain(level.data_files.values_mut()).for_each(|file| *file = number(*file));
        }
    }

    /// The bytes of each grid that has particles.
    pub fn grid_extents(&self, species: &Species) -> impl Iterator<Item = Extent> {
        self.levels.iter().zip(&species.levels).flat_map(move |(files, level)| {
            let filled = files.grids.iter().zip(&level.counts).filter(|(_, count)| **count > 0);
            filled.map(move |(grid, &count)| Extent {
                file: files.data_files[&grid.number],
                offset: grid.offset,
                length: species.bytes_of(count),
            })
        })
    }

    pub fn storage(&self, files: Files) -> ParticleStorage {
        let places = |level: &LevelFiles| {
            // An empty grid may have no file, and none is ever opened for it.
            let file = |number| level.data_files.get(number).copied().unwrap_or(self.header_file);
            let grids = level.grids.iter();
            grids.map(|grid| GridPlace { file: file(&grid.number), offset: grid.offset }).collect()
        };
        ParticleStorage { files, levels: self.levels.iter().map(places).collect() }
    }

    /// The table of `Header` before it is patched.
    pub fn usual_table(&self, species: &Species) -> String {
        particles::render_table(species, self.levels.iter().flat_map(|level| &level.grids))
    }

    /// All regenerated text, `Header` last.
    pub fn texts(&self, species: &Species) -> Vec<Text> {
        let box_list = |(files, level): (&LevelFiles, &SpeciesLevel)| {
            Some(files.box_list.as_ref()?.text(particles::render_boxes(&level.boxes, species.dims)))
        };
        let mut bytes = self.preamble.apply(particles::render_preamble(species));
        bytes.extend(self.table.apply(self.usual_table(species)));
        let header = Text { file: self.header_file, bytes };
        self.levels.iter().zip(&species.levels).filter_map(box_list).chain([header]).collect()
    }

    /// Appends the stored form.
    pub fn write(&self, species: &Species, out: &mut Vec<u8>) {
        out.put_varint(self.header_file as u64);
        self.preamble.write(out);
        self.table.write(out);
        let mut last_file = self.header_file;
        for (files, level) in self.levels.iter().zip(&species.levels) {
            out.push(files.box_list.is_some().into());
            files.box_list.iter().for_each(|list| list.write(out));
            files.write_grids(species, level, out);
            for &file in files.data_files.values() {
                out.put_signed(file as i64 - last_file as i64);
                last_file = file;
            }
        }
    }

    /// The reverse of [`write`](Self::write).
    pub fn read(input: &mut Reader<'_>, species: &Species, tree: &Tree) -> Result<Self, Malformed> {
        let header_file = tree.read_file(input)?;
        let preamble = Patch::read(input)?;
        let table = Patch::read(input)?;
        let mut last_file = header_file;
        let mut levels = Vec::new();
        for level in &species.levels {
            let listed = input.at_most(1)? == 1;
            let box_list = listed.then(|| TextFile::read(input, tree)).transpose()?;
            let grids = read_grids(input, species, level)?;
            let filled = grids.iter().zip(&level.counts).filter(|(_, count)| **count > 0);
            let mut data_files: BTreeMap<_, _> = filled.map(|(grid, _)| (grid.number, 0)).collect();
            for file in data_files.values_mut() {
                *file = tree.read_next_file(input, &mut last_file)?;
            }
            levels.push(LevelFiles { box_list, grids, data_files });
        }
        Ok(Self { header_file, preamble, table, levels })
    }
}

impl LevelFiles {
    fn standard(species: &Species, level: &SpeciesLevel, folder: &Path, tree: &mut Tree) -> Self {
        let mut files = Self::default();
        if !level.boxes.is_empty() {
            let file = tree.add(&folder.join("Particle_H"), Kind::File);
            files.box_list = Some(TextFile { file, patch: Patch::default() });
        }
        let mut next = GridOnDisk { number: 0, offset: 0 };
        for &count in &level.counts {
            if next.offset >= FULL_FILE {
                next = GridOnDisk { number: next.number + 1, offset: 0 };
            }
            if count > 0 {
                let add = || tree.add(&folder.join(format!("DATA_{:05}", next.number)), Kind::File);
                files.data_files.entry(next.number).or_insert_with(add);
            }
            files.grids.push(next);
            next.offset += species.bytes_of(count);
        }
        files
    }

    /// A grid usually starts where the last one in its file ended, so only the gap is stored.
    fn write_grids(&self, species: &Species, level: &SpeciesLevel, out: &mut Vec<u8>) {
        let mut last = 0;
        for grid in &self.grids {
            out.put_signed(i64::from(grid.number) - i64::from(last));
            last = grid.number;
        }
        let mut ends = HashMap::new();
        for (grid, &count) in self.grids.iter().zip(&level.counts) {
            let end = ends.entry(grid.number).or_insert(0);
            out.put_signed(grid.offset as i64 - *end as i64);
            if count > 0 {
                *end = grid.offset + species.bytes_of(count);
            }
        }
    }
}

fn read_grids(
    input: &mut Reader<'_>,
    species: &Species,
    level: &SpeciesLevel,
) -> Result<Vec<GridOnDisk>, Malformed> {
    let mut grids = Vec::with_capacity(level.counts.len());
    let mut number = 0;
    for _ in &level.counts {
        let next = i64::from(number).checked_add(input.signed()?).and_then(|n| n.try_into().ok());
        number = next.ok_or(Malformed("a grid's file has no valid number"))?;
        grids.push(GridOnDisk { number, offset: 0 });
    }
    let mut ends = HashMap::new();
    for (grid, &count) in grids.iter_mut().zip(&level.counts) {
        let end = ends.entry(grid.number).or_insert(0u64);
        let offset = end.checked_add_signed(input.signed()?).filter(|&at| at <= MAX_RAW_BYTES);
        grid.offset = offset.ok_or(Malformed("a grid lies outside its file"))?;
        if count > 0 {
            *end = grid.offset + species.bytes_of(count);
        }
    }
    Ok(grids)
}

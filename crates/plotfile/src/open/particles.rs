//! Opens the folder of a species.

use super::listing::Listing;
use crate::error::{Error, Result, UNFINISHED};
use crate::files::Extent;
use crate::recipe::species::{LevelFiles, SpeciesFiles};
use crate::rows::ParticleStorage;
use crate::text::lines::Lines;
use crate::text::particles::{self, GridOnDisk, Integers, SpeciesHeader};
use crate::text::patch::{Patch, TextFile};
use amric_core::{GridSpan, Identity, Precision, Species, SpeciesLevel};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

/// A species of an open folder. It holds the text's meaning, and none of the particles.
pub struct Particles {
    /// The components and grids.
    pub species: Species,
    /// Where the particles lie.
    pub storage: ParticleStorage,
    pub(super) files: SpeciesFiles,
    /// The text that is regenerated.
    texts: Vec<Extent>,
}

/// The name of the species in `folder`.
pub(super) fn species_name(folder: &Path) -> String {
    if folder == "" { ".".into() } else { folder.to_string_lossy().into_owned() }
}

impl Particles {
    /// Opens the species in `folder`, which is relative to the listed one.
    pub(super) fn open(listing: &Listing, folder: &Path) -> Result<Self> {
        let header_file = listing.find(&folder.join("Header"))?;
        let header_path = listing.files.path(header_file);
        let mut lines = Lines::open(header_path)?;
        let SpeciesHeader { mut species, integers, grids, preamble, table } =
            particles::parse_header(&mut lines, species_name(folder))?;
        let invalid = |why| Error::content(header_path, format!("is not valid: {why}"));
        species.validate().map_err(invalid)?;
        let mut texts = vec![Extent::start_of(header_file, (preamble.len() + table.len()) as u64)];
        let mut levels = Vec::new();
        for (n, (level, grids)) in species.levels.iter_mut().zip(grids).enumerate() {
            let folder = folder.join(format!("Level_{n}"));
            let data_files = find_data_files(listing, &folder, level, &grids)?;
            let box_list = read_boxes(listing, &folder, species.dims, level, &mut texts)?;
            levels.push(LevelFiles { box_list, grids, data_files });
        }
        check_box_lists(listing, folder, &levels)?;
        let mut files = SpeciesFiles {
            header_file,
            preamble: Patch::default(),
            table: Patch::default(),
            levels,
        };
        if !has_integers(listing, &species, &files, integers) {
            species = without_integers(species);
        }
        files.preamble = Patch::between(particles::render_preamble(&species), &preamble);
        files.table = Patch::between(files.usual_table(&species), &table);
        let opened = Self { storage: files.storage(listing.files.clone()), species, files, texts };
        opened.check_sizes(listing)?;
        // An offset that has lost its last digits points into another grid.
        listing.check_disjoint(opened.claims()).map_err(|overlap| match table.last() {
            Some(b'\n') => overlap,
            _ => Error::incomplete(header_path, format!("ends inside its last line; {UNFINISHED}")),
        })?;
        if opened.seems_big_endian()? {
            return Err(Error::content(header_path, "describes particles that are big-endian"));
        }
        Ok(opened)
    }

    /// The bytes that the particles and the recipe give back.
    pub(super) fn claims(&self) -> Vec<Extent> {
        self.files.grid_extents(&self.species).chain(self.texts.iter().copied()).collect()
    }

    /// All of each grid that has particles, in the order of [`SpeciesFiles::grid_extents`].
    fn filled_grids(&self) -> impl Iterator<Item = GridSpan> {
        self.species.levels.iter().enumerate().flat_map(|(level, grids)| {
            let filled = grids.counts.iter().enumerate().filter(|(_, count)| **count > 0);
            filled.map(move |(grid, &count)| GridSpan {
                level,
                grid,
                first: 0,
                count: count as usize,
            })
        })
    }

    fn check_sizes(&self, listing: &Listing) -> Result<()> {
        self.files.grid_extents(&self.species).zip(self.filled_grids()).try_for_each(
            |(at, span)| listing.require(at.file, at.end(), || format!("grid {}", span.grid)),
        )
    }

    /// Nothing records the byte order, and a bound on misread values would ruin them. So some
    /// particles are read both ways. Swapping bytes gives a position a random exponent, or none if
    /// it is round, and turns a small id into a huge one.
    fn seems_big_endian(&self) -> Result<bool> {
        const GRIDS: usize = 4;
        const PARTICLES: usize = 32;
        let species = &self.species;
        let mut integers = Vec::new();
        let mut reals = Vec::new();
        for whole in self.filled_grids().take(GRIDS) {
            let count = whole.count.min(PARTICLES);
            let mut rows = vec![0; species.bytes_of(count as u64) as usize];
            self.storage.read(species, &[GridSpan { count, ..whole }], &mut rows)?;
            reals.extend(rows.drain(count * species.integer_row_bytes()..));
            integers.extend(rows);
        }
        let as_read = Oddities::of(species, &integers, &reals);
        integers.chunks_mut(size_of::<i32>()).for_each(<[u8]>::reverse);
        reals.chunks_mut(species.precision.bytes()).for_each(<[u8]>::reverse);
        Ok(Oddities::of(species, &integers, &reals) < as_read)
    }
}

/// How unlikely some rows are. Positions decide, and identities break a tie.
#[derive(PartialEq, PartialOrd)]
struct Oddities {
    positions: usize,
    identities: usize,
}

impl Oddities {
    fn of(species: &Species, integers: &[u8], reals: &[u8]) -> Self {
        // From below a nucleus in metres to beyond the universe in centimetres.
        const LIKELY_SIZES: std::ops::Range<f64> = 1e-20..1e30;
        let is_odd = |position: f64| position != 0.0 && !LIKELY_SIZES.contains(&position.abs());
        let odd_axes = |row: &[u8]| match species.precision {
            Precision::F32 => {
                let axes = row.as_chunks().0[..species.dims].iter();
                axes.filter(|&&axis| is_odd(f32::from_le_bytes(axis).into())).count()
            }
            Precision::F64 => {
                let axes = row.as_chunks().0[..species.dims].iter();
                axes.filter(|&&axis| is_odd(f64::from_le_bytes(axis))).count()
            }
        };
        // The last byte of a first integer is its top one. It is 0 in a small id, and holds only
        // the bit "valid" in a packed one.
        let usual_top = if species.identity == Identity::Packed { 0x80 } else { 0 };
        let integer_rows = integers.chunks(species.integer_row_bytes().max(1));
        Self {
            positions: reals.chunks(species.real_row_bytes()).map(odd_axes).sum(),
            identities: integer_rows.filter(|row| row[3] != usual_top).count(),
        }
    }
}

/// The file of each `DATA` number that has particles. Those of empty grids may be gone.
fn find_data_files(
    listing: &Listing,
    folder: &Path,
    level: &SpeciesLevel,
    grids: &[GridOnDisk],
) -> Result<BTreeMap<u32, usize>> {
    let mut files = BTreeMap::new();
    for (grid, _) in grids.iter().zip(&level.counts).filter(|(_, count)| **count > 0) {
        if let Entry::Vacant(vacant) = files.entry(grid.number) {
            let find =
                |digits| listing.find(&folder.join(format!("DATA_{:0digits$}", grid.number)));
            vacant.insert(find(5).or_else(|missing| find(4).map_err(|_| missing))?);
        }
    }
    Ok(files)
}

/// Gives a level its boxes, and adds their text to `texts`. A `Particle_H` that is whole but makes
/// no sense stays side bytes.
fn read_boxes(
    listing: &Listing,
    folder: &Path,
    dims: usize,
    level: &mut SpeciesLevel,
    texts: &mut Vec<Extent>,
) -> Result<Option<TextFile>> {
    let Ok(file) = listing.find(&folder.join("Particle_H")) else { return Ok(None) };
    let mut lines = Lines::open(listing.files.path(file))?;
    level.boxes = match particles::parse_boxes(&mut lines, dims) {
        Err(Error::Content { incomplete: false, .. }) => return Ok(None),
        other => other?,
    };
    if !level.is_valid(dims) {
        level.boxes.clear();
        return Ok(None);
    }
    let text = lines.take_text();
    texts.push(Extent::start_of(file, text.len() as u64));
    let patch = Patch::between(particles::render_boxes(&level.boxes, dims), &text);
    Ok(Some(TextFile { file, patch }))
}

/// Old folders have no `Particle_H`; but if one level has it, so has each level with particles.
fn check_box_lists(listing: &Listing, folder: &Path, levels: &[LevelFiles]) -> Result<()> {
    if levels.iter().all(|level| level.box_list.is_none()) {
        return Ok(());
    }
    let mut filled = (0..levels.len()).filter(|&n| !levels[n].data_files.is_empty());
    filled.try_for_each(|n| listing.find(&folder.join(format!("Level_{n}/Particle_H"))).map(drop))
}

fn without_integers(species: Species) -> Species {
    Species { identity: Identity::Absent, integers: Vec::new(), ..species }
}

/// Whether rows of integers are stored. If `Header` leaves that in doubt, the answer is the one
/// under which more grids end just where the next one starts, or where their file does.
fn has_integers(
    listing: &Listing,
    species: &Species,
    files: &SpeciesFiles,
    said: Integers,
) -> bool {
    if said == Integers::Stored {
        return true;
    }
    let snug_grids = |species: &Species| {
        let mut grids: Vec<_> = files.grid_extents(species).collect();
        grids.sort_unstable();
        let room = |n: usize| match grids.get(n + 1) {
            Some(next) if next.file == grids[n].file => next.offset,
            _ => listing.sizes[grids[n].file],
        };
        (0..grids.len()).filter(|&n| grids[n].end() == room(n)).count()
    };
    let with = snug_grids(species);
    let without = snug_grids(&without_integers(species.clone()));
    with > without || (with == without && said == Integers::Unsaid)
}

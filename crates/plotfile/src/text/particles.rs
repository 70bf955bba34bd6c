//! The text of a species: its `Header`, which is a preamble on the components and then a table of
//! the grids, and each level's `Particle_H`.

use super::box_list;
use super::lines::Lines;
use super::words::{numbers, put_integer};
use crate::error::Result;
use amric_core::limits::{MAX_BOXES, MAX_COMPONENTS, MAX_LEVELS, MAX_RAW_BYTES};
use amric_core::{Identity, IndexBox, Precision, Species, SpeciesLevel};

/// How the first line of a species' `Header` starts.
pub const VERSION_START: &str = "Version_";

/// Where a grid starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridOnDisk {
    /// The number in the name of its `DATA` file.
    pub number: u32,
    pub offset: u64,
}

/// What a `Header` says of the rows of integers. Where it leaves them in doubt, sizes must tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integers {
    /// They are there.
    Stored,
    /// BoxLib wrote them or not, and did not say which.
    Unsaid,
    /// The flag is 0. That once meant that there are none, but AMReX's restart reads them anyway.
    Denied,
}

/// What the `Header` of a species says.
pub struct SpeciesHeader {
    /// The species if its integers are stored. It has no boxes yet, and is not yet validated.
    pub species: Species,
    pub integers: Integers,
    /// The grids of each level.
    pub grids: Vec<Vec<GridOnDisk>>,
    pub preamble: Vec<u8>,
    pub table: Vec<u8>,
}

/// What the first line says.
struct Version {
    /// Whether it is BoxLib's, which has no names and no flag.
    boxlib: bool,
    identity: Identity,
    precision: Precision,
}

impl Version {
    fn parse(line: &str) -> Option<Self> {
        let (major, rest) = line.strip_prefix(VERSION_START)?.split_once("_Dot_")?;
        let (minor, suffix) = rest.split_once('_').unwrap_or((rest, "double"));
        let identity = match (major, minor) {
            ("One", "Zero" | "One") | ("Two", "Zero") => Identity::Plain,
            ("Two", "One") => Identity::Packed,
            _ => return None,
        };
        let precision = match suffix {
            "single" => Precision::F32,
            "double" => Precision::F64,
            _ => return None,
        };
        Some(Self { boxlib: major == "One", identity, precision })
    }
}

/// Reads up to the last grid. Whatever follows is left.
pub fn parse_header(lines: &mut Lines<'_>, name: String) -> Result<SpeciesHeader> {
    let Version { boxlib, identity, precision } =
        lines.parse("a version of particle files that amric knows", Version::parse)?;
    let dims = lines.dims()?;
    let real_count = lines.count("real components", MAX_COMPONENTS)?;
    let (reals, integers, stored);
    if boxlib {
        // These are the names that yt gives.
        reals = (0..real_count).map(|n| format!("real_comp{n}")).collect();
        integers = ["cell_x", "cell_y", "cell_z"][..dims].iter().map(|&n| n.into()).collect();
        stored = Integers::Unsaid;
    } else {
        reals = lines.names(real_count, "a real component's name")?;
        let integer_count = lines.count("integer components", MAX_COMPONENTS)?;
        integers = lines.names(integer_count, "an integer component's name")?;
        let flag: i64 = lines.number("whether integers are stored")?;
        stored = if flag == 0 { Integers::Denied } else { Integers::Stored };
    }
    let preamble = lines.take_text();
    lines.number::<i64>("the number of particles")?;
    let next_id = lines.number("the next id")?;
    let finest: usize = lines.number("the finest level")?;
    let level_count = lines.limited(finest.saturating_add(1), "levels", MAX_LEVELS)?;
    let sizes = (0..level_count).map(|_| lines.count("grids on a level", MAX_BOXES));
    let mut levels = Vec::new();
    let mut grids = Vec::new();
    for size in sizes.collect::<Result<Vec<_>>>()? {
        let row = |_| lines.parse("the file, count and offset of a grid", parse_row);
        let (counts, on_disk) = (0..size).map(row).collect::<Result<_>>()?;
        levels.push(SpeciesLevel { counts, boxes: Vec::new() });
        grids.push(on_disk);
    }
    let species = Species { name, dims, precision, identity, reals, integers, next_id, levels };
    Ok(SpeciesHeader { species, integers: stored, grids, preamble, table: lines.take_text() })
}

/// The count and place of a grid.
fn parse_row(line: &str) -> Option<(u64, GridOnDisk)> {
    let [number, count, offset] = numbers::<i64>(line)?[..] else { return None };
    let count = u64::try_from(count).ok()?;
    let offset = u64::try_from(offset).ok().filter(|&offset| offset <= MAX_RAW_BYTES);
    match u32::try_from(number).ok().zip(offset) {
        Some((number, offset)) => Some((count, GridOnDisk { number, offset })),
        // The place of an empty grid means nothing, and the patch keeps its text.
        None => (count == 0).then_some((0, GridOnDisk { number: 0, offset: 0 })),
    }
}

/// Reads a `Particle_H`.
pub fn parse_boxes(lines: &mut Lines<'_>, dims: usize) -> Result<Vec<IndexBox>> {
    Ok(box_list::parse(lines, Some(dims))?.boxes)
}

// Archives store only how a text differs from the following three, so they must never change.

/// The lines that AMReX writes before the number of particles.
pub fn render_preamble(species: &Species) -> String {
    let minor = if species.identity == Identity::Packed { "One" } else { "Zero" };
    let suffix = if species.precision == Precision::F32 { "single" } else { "double" };
    let mut text = format!("{VERSION_START}Two_Dot_{minor}_{suffix}\n{}\n", species.dims);
    for names in [&species.reals, &species.integers] {
        text += &format!("{}\n", names.len());
        text.extend(names.iter().map(|name| name.replace('\n', " ") + "\n"));
    }
    text + if species.identity == Identity::Absent { "0\n" } else { "1\n" }
}

/// The rest of `Header`, given the grids of all levels in turn.
pub fn render_table<'a>(species: &Species, grids: impl Iterator<Item = &'a GridOnDisk>) -> String {
    let finest = species.levels.len() - 1;
    let mut text = format!("{}\n{}\n{finest}\n", species.particles(), species.next_id);
    text.extend(species.levels.iter().map(|level| format!("{}\n", level.counts.len())));
    for (grid, &count) in grids.zip(species.levels.iter().flat_map(|level| &level.counts)) {
        for (number, after) in [(grid.number.into(), ' '), (count, ' '), (grid.offset, '\n')] {
            put_integer(&mut text, number);
            text.push(after);
        }
    }
    text
}

/// A `Particle_H`.
pub fn render_boxes(boxes: &[IndexBox], dims: usize) -> String {
    let mut text = String::new();
    box_list::put(&mut text, boxes, [false; 3], dims);
    text
}

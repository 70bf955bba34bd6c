//! The index file of a MultiFab, such as `Cell_H`: a head that lists the boxes and their files,
//! tables of extremes, and a tail.

use super::box_list;
use super::fab::Format;
use super::lines::Lines;
use super::tables::{self, TableShape, Tables};
use super::words::{numbers, per_axis, put_integer, put_tuple};
use crate::error::Result;
use amric_core::limits::MAX_FIELDS;
use amric_core::{Hierarchy, IndexBox, Level, Point};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The four layouts of a MultiFab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// A line of text before each box, and extremes per box.
    FabLines = 1,
    /// Neither.
    Bare = 2,
    /// Extremes per box.
    BoxExtremes = 3,
    /// Extremes per level.
    LevelExtremes = 4,
}

impl Version {
    pub fn from_number(number: u8) -> Option<Self> {
        let all = [Self::FabLines, Self::Bare, Self::BoxExtremes, Self::LevelExtremes];
        all.into_iter().find(|version| *version as u8 == number)
    }

    /// Whether tables of extremes, if there are any, have a row for each box.
    pub fn has_box_extremes(self) -> bool {
        self != Self::LevelExtremes
    }
}

/// Where a box's bytes start. The file is known by its name in the text, and by number once found.
#[derive(Clone, Copy)]
pub struct FabOnDisk<F = usize> {
    pub file: F,
    pub offset: u64,
}

/// What an index file says.
pub struct Index {
    pub version: Version,
    pub dims: usize,
    pub fields: usize,
    pub ghost: Point,
    pub nodal: [bool; 3],
    pub boxes: Vec<IndexBox>,
    pub fabs: Vec<FabOnDisk>,
    /// The text up to the last box's file.
    pub head: Vec<u8>,
    /// The tables, if the version has them and they hold numbers.
    pub tables: Option<Tables>,
    /// The text after the tables.
    pub tail: Vec<u8>,
    /// How values are written, unless each box says.
    pub format: Option<Format>,
}

/// Reads a whole index file, which must agree with `header` if it is of a level that a `Header`
/// describes. `find` gives the number of a named file.
pub fn parse(
    lines: &mut Lines<'_>,
    header: Option<&Hierarchy>,
    mut find: impl FnMut(&Path) -> Result<usize>,
) -> Result<Index> {
    let version =
        lines.parse("a version from 1 to 4", |l| Version::from_number(l.parse().ok()?))?;
    lines.filled("how the boxes are shared among files")?;
    let fields = match header.map(|header| header.fields.len()) {
        Some(listed) => {
            let what = format!("the {listed} fields that Header lists");
            lines.parse(&what, |line| line.parse().ok().filter(|&fields| fields == listed))?
        }
        None => lines.count("fields", MAX_FIELDS)?,
    };
    let widths: Vec<i32> = lines.parse("the number of ghost cells", numbers)?;
    let list = box_list::parse(lines, header.map(|header| header.dims))?;
    let dims = list.dims.unwrap_or(1);
    let widths = if widths.len() == 1 { widths.repeat(dims) } else { widths };
    let ghost = per_axis(&widths, dims, 0);
    let ghost = ghost.ok_or_else(|| lines.error("does not give the ghost cells of each axis"))?;
    let count = list.boxes.len();
    lines.parse("the number of boxes again", |line| (line.parse() == Ok(count)).then_some(()))?;
    let fabs = (0..count).map(|_| fab_on_disk(lines, &mut find)).collect::<Result<_>>()?;
    let head = lines.take_text();
    let tabled = version != Version::Bare && count > 0 && fields > 0;
    let shape = TableShape { per_box: version.has_box_extremes(), boxes: count, fields };
    let tables = tabled.then(|| tables::parse(lines, shape)).transpose()?;
    let tail = lines.rest()?;
    let format = (version != Version::FabLines).then(|| format(lines, &tail)).transpose()?;
    let ghost = ghost.map(i64::from);
    let box_list::BoxList { boxes, nodal, .. } = list;
    Ok(Index { version, dims, fields, ghost, nodal, boxes, fabs, head, tables, tail, format })
}

fn fab_on_disk(
    lines: &mut Lines<'_>,
    find: &mut impl FnMut(&Path) -> Result<usize>,
) -> Result<FabOnDisk> {
    const WHAT: &str = "the file and offset of a box";
    let parsed = lines.filled(WHAT)?.strip_prefix(b"FabOnDisk:").and_then(|rest| {
        let (name, offset) = rest.split_at(rest.iter().rposition(u8::is_ascii_whitespace)?);
        let offset = str::from_utf8(offset).ok()?.trim().parse().ok()?;
        Some(FabOnDisk { file: OsStr::from_bytes(name.trim_ascii()), offset })
    });
    match parsed {
        Some(FabOnDisk { file, offset }) => Ok(FabOnDisk { file: find(file.as_ref())?, offset }),
        None => Err(lines.unexpected(WHAT)),
    }
}

fn format(lines: &Lines<'_>, tail: &[u8]) -> Result<Format> {
    let found = String::from_utf8_lossy(tail).lines().find_map(Format::parse);
    let problem = "does not end by naming an IEEE format for its values";
    found.map(|(format, _)| format).ok_or_else(|| lines.cut(problem))
}

/// The head as AMReX writes it. Archives store only how a head differs from it, so it must never
/// change.
pub fn render_head<'a>(
    hierarchy: &Hierarchy,
    level: &Level,
    version: Version,
    fabs: impl Iterator<Item = FabOnDisk<Cow<'a, str>>>,
) -> String {
    let dims = hierarchy.dims;
    let mut text = format!("{}\n1\n{}\n", version as u8, hierarchy.fields.len());
    if level.ghost[..dims].iter().all(|&width| width == level.ghost[0]) {
        put_integer(&mut text, level.ghost[0]);
    } else {
        put_tuple(&mut text, level.ghost, dims);
    }
    text.push('\n');
    box_list::put(&mut text, &level.boxes, level.nodal, dims);
    text += &format!("{}\n", level.boxes.len());
    for fab in fabs {
        text.extend(["FabOnDisk: ", &fab.file, " "]);
        put_integer(&mut text, fab.offset);
        text.push('\n');
    }
    text
}

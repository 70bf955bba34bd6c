//! `Cell_H`: a head that lists a level's boxes and their files, tables of extremes, and a tail.

use super::fab::Format;
use super::lines::Lines;
use super::words::{BoxText, numbers, per_axis, put_integer, put_scientific, put_tuple};
use crate::error::Result;
use amric_core::limits::MAX_BOXES;
use amric_core::{Hierarchy, Level, Range};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The decimals that AMReX prints in its tables today.
pub const DECIMALS: usize = 17;
/// The most decimals that a table is written with.
pub const MAX_DECIMALS: usize = 40;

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
}

/// What a `Cell_H` says, besides what goes into its [`Level`].
pub struct Index {
    pub version: Version,
    /// Each box's file and offset.
    pub places: Vec<(usize, u64)>,
    /// The text up to the last box's file.
    pub head: Vec<u8>,
    /// The tables, if the version has them and they hold numbers.
    pub tables: Option<Tables>,
    /// The text after the tables.
    pub tail: Vec<u8>,
    /// How values are written, unless each box says.
    pub format: Option<Format>,
}

/// What the tables of extremes come to.
pub struct Tables {
    /// The extremes of each field.
    pub ranges: Vec<Range>,
    /// How many decimals they are printed with.
    pub decimals: Option<usize>,
}

/// Reads a whole `Cell_H` into `level` and an index. `find` gives the number of a named file.
pub fn parse(
    lines: &mut Lines<'_>,
    (dims, fields): (usize, usize),
    level: &mut Level,
    mut find: impl FnMut(&Path) -> Result<usize>,
) -> Result<Index> {
    let version =
        lines.parse("a version from 1 to 4", |l| Version::from_number(l.parse().ok()?))?;
    lines.filled("how the boxes are shared among files")?;
    let what = format!("the {fields} fields that Header lists");
    lines.parse(&what, |line| (line.parse() == Ok(fields)).then_some(()))?;
    level.ghost = lines.parse("the number of ghost cells", |line| {
        let widths = numbers::<i32>(line)?;
        let widths = if widths.len() == 1 { widths.repeat(dims) } else { widths };
        Some(per_axis(&widths, dims, 0)?.map(i64::from))
    })?;
    let count = lines.parse("the number of boxes", |line| numbers(line)?.first().copied())?;
    for n in 0..lines.limited(count, "boxes", MAX_BOXES)? {
        let read = lines.parse("a box", |line| BoxText::from_numbers(&numbers(line)?, dims))?;
        if n > 0 && read.nodal != level.nodal {
            return Err(lines.unexpected("a box of the same index type as the first"));
        }
        level.nodal = read.nodal;
        level.boxes.push(read.region);
    }
    lines.parse("the end of the boxes", |line| (line == ")").then_some(()))?;
    lines.parse("the number of boxes again", |line| (line.parse() == Ok(count)).then_some(()))?;
    let places = (0..count).map(|_| place(lines, &mut find)).collect::<Result<_>>()?;
    let head = lines.take_text();
    let tabled = version != Version::Bare && count > 0 && fields > 0;
    let tables = tabled.then(|| tables(lines, version, count, fields)).transpose()?;
    let tail = lines.rest()?;
    let format = (version != Version::FabLines).then(|| format(lines, &tail)).transpose()?;
    Ok(Index { version, places, head, tables, tail, format })
}

fn place(
    lines: &mut Lines<'_>,
    find: &mut impl FnMut(&Path) -> Result<usize>,
) -> Result<(usize, u64)> {
    const WHAT: &str = "the file and offset of a box";
    let parsed = lines.filled(WHAT)?.strip_prefix(b"FabOnDisk:").and_then(|rest| {
        let (name, offset) = rest.split_at(rest.iter().rposition(u8::is_ascii_whitespace)?);
        Some((name.trim_ascii(), str::from_utf8(offset).ok()?.trim().parse().ok()?))
    });
    match parsed {
        Some((name, offset)) => Ok((find(OsStr::from_bytes(name).as_ref())?, offset)),
        None => Err(lines.unexpected(WHAT)),
    }
}

fn tables(lines: &mut Lines<'_>, version: Version, boxes: usize, fields: usize) -> Result<Tables> {
    let mut tables = Tables { ranges: vec![Range::EMPTY; fields], decimals: None };
    let per_box = version != Version::LevelExtremes;
    for maxima in [false, true] {
        if per_box {
            let size = |line: &str| (numbers::<usize>(line)? == [boxes, fields]).then_some(());
            lines.parse("the size of a table of extremes", size)?;
        }
        for _ in 0..if per_box { boxes } else { 1 } {
            lines.parse("a row of extremes", |line| tables.take_row(line, maxima))?;
            lines.take_text();
        }
    }
    Ok(tables)
}

impl Tables {
    fn take_row(&mut self, line: &str, maxima: bool) -> Option<()> {
        let mut words = line.split(',');
        for range in &mut self.ranges {
            let word = words.next().filter(|word| !word.is_empty())?.trim();
            let decimals = || Some(word.split_once('.')?.1.find('e')?.clamp(16, MAX_DECIMALS));
            self.decimals = self.decimals.or_else(decimals);
            // The tables are only a hint, so a word that is no number is passed over.
            let value = word.parse().unwrap_or(f64::NAN);
            if maxima {
                range.max = range.max.max(value);
            } else {
                range.min = range.min.min(value);
            }
        }
        Some(())
    }
}

fn format(lines: &Lines<'_>, tail: &[u8]) -> Result<Format> {
    let found = String::from_utf8_lossy(tail).lines().find_map(Format::parse);
    let problem =
        "does not end by naming an IEEE format for its values; is it still being written?";
    found.map(|(format, _)| format).ok_or_else(|| lines.error(problem))
}

/// The head as AMReX writes it, given each box's file name and offset. Archives store only how a
/// head differs from it, so it must never change.
pub fn render_head<'a>(
    hierarchy: &Hierarchy,
    level: &Level,
    version: Version,
    places: impl Iterator<Item = (Cow<'a, str>, u64)>,
) -> String {
    let (dims, fields, count) = (hierarchy.dims, hierarchy.fields.len(), level.boxes.len());
    let mut text = format!("{}\n1\n{fields}\n", version as u8);
    if level.ghost[..dims].iter().all(|&width| width == level.ghost[0]) {
        put_integer(&mut text, level.ghost[0]);
    } else {
        put_tuple(&mut text, level.ghost, dims);
    }
    text += &format!("\n({count} 0\n");
    for &region in &level.boxes {
        BoxText { region, nodal: level.nodal, dims }.put(&mut text);
        text.push('\n');
    }
    text += &format!(")\n{count}\n");
    for (name, offset) in places {
        text.extend(["FabOnDisk: ", &name, " "]);
        put_integer(&mut text, offset);
        text.push('\n');
    }
    text
}

/// The tables for `extremes`, which lists every field of each box in turn.
pub fn render_tables(
    version: Version,
    (boxes, fields): (usize, usize),
    extremes: &[Range],
    decimals: usize,
) -> String {
    // A box of nothing but NaN keeps the values that AMReX starts its search from.
    const UNSEEN: Range = Range { min: f64::MAX, max: f64::MIN };
    let add_row = |mut text: String, ranges: &[Range], side: fn(Range) -> f64| {
        for &range in ranges {
            put_scientific(
                &mut text,
                side(if range.is_empty() { UNSEEN } else { range }),
                decimals,
            );
            text.push(',');
        }
        text + "\n"
    };
    let sides: [fn(Range) -> f64; 2] = [|range| range.min, |range| range.max];
    if version == Version::LevelExtremes {
        let over_boxes =
            |f| extremes[f..].iter().step_by(fields).copied().fold(Range::EMPTY, Range::union);
        let ranges: Vec<_> = (0..fields).map(over_boxes).collect();
        return sides.into_iter().fold("\n".into(), |text, side| add_row(text, &ranges, side));
    }
    let table = |side| {
        let rows = (0..boxes).into_par_iter().map(|b| &extremes[b * fields..][..fields]);
        let rows = rows.fold(String::new, |text, ranges| add_row(text, ranges, side));
        format!("\n{boxes},{fields}\n") + &rows.collect::<String>()
    };
    sides.map(table).concat()
}

//! `Header`: the fields, the geometry, and where each level's MultiFab is.

use super::lines::Lines;
use super::words::{BoxText, general, numbers, per_axis};
use crate::error::Result;
use amric_core::limits::{MAX_BOXES, MAX_FIELDS, MAX_LEVELS};
use amric_core::{Hierarchy, Level, Precision};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// What `Header` says.
pub struct Header {
    /// Its levels have no boxes yet; each MultiFab lists them.
    pub hierarchy: Hierarchy,
    /// Each level's MultiFab, such as `Level_0/Cell`.
    pub prefixes: Vec<PathBuf>,
}

/// Reads up to the end of the last level. Whatever follows is left.
pub fn parse(lines: &mut Lines<'_>) -> Result<Header> {
    let hierarchy = parse_geometry(lines)?;
    lines.filled("the boundary width")?;
    let prefixes = hierarchy.levels.iter().map(|_| prefix(lines, hierarchy.dims));
    Ok(Header { prefixes: prefixes.collect::<Result<_>>()?, hierarchy })
}

/// Reads the lines that come before the boxes, and so are few.
pub fn parse_geometry(lines: &mut Lines<'_>) -> Result<Hierarchy> {
    lines.next("its first line")?;
    let count = lines.number("the number of fields that a plotfile has there")?;
    let fields = lines.names(lines.limited(count, "fields", MAX_FIELDS)?, "a field's name")?;
    let dims = lines.dims()?;
    let time = lines.number("the time")?;
    let finest: usize = lines.number("the finest level")?;
    let count = lines.limited(finest.saturating_add(1), "levels", MAX_LEVELS)?;
    let point = |fill| move |line: &str| per_axis(&numbers(line)?, dims, fill);
    let prob_lo = lines.parse("the domain's lower corner", point(0.0))?;
    let prob_hi = lines.parse("the domain's upper corner", point(1.0))?;
    let mut levels = domains(lines, dims, count)?;
    let steps = |line: &str| numbers::<i64>(line).filter(|steps| steps.len() >= count);
    let steps = lines.parse("the step of each level", steps)?;
    for (level, step) in levels.iter_mut().zip(steps) {
        level.step = step;
        level.cell_size = lines.parse("a level's cell size", point(1.0))?;
    }
    let coordinate_system = lines.number("the coordinate system")?;
    Ok(Hierarchy { dims, fields, time, prob_lo, prob_hi, coordinate_system, levels })
}

/// Skips the ratios, which give only x and may be too many, and reads the domains that imply them.
fn domains(lines: &mut Lines<'_>, dims: usize, count: usize) -> Result<Vec<Level>> {
    const WHAT: &str = "the domain of each level";
    if !lines.filled(WHAT)?.starts_with(b"(") {
        lines.filled(WHAT)?;
    }
    let level = |numbers: &[i32]| {
        Some(Level {
            domain: BoxText::from_numbers(numbers, dims)?.region,
            boxes: Vec::new(),
            ghost: [0; 3],
            nodal: [false; 3],
            precision: Precision::F64,
            cell_size: [1.0; 3],
            step: 0,
        })
    };
    let all = str::from_utf8(lines.current()).ok().and_then(numbers);
    let levels =
        all.and_then(|all| all.get(..count * 3 * dims)?.chunks(3 * dims).map(level).collect());
    levels.ok_or_else(|| lines.unexpected(WHAT))
}

fn prefix(lines: &mut Lines<'_>, dims: usize) -> Result<PathBuf> {
    let boxes = |line: &str| line.split_ascii_whitespace().nth(1)?.parse().ok();
    let boxes = lines.parse("a level's number, box count and time", boxes)?;
    lines.limited(boxes, "boxes", MAX_BOXES)?;
    lines.filled("a level's step")?;
    for _ in 0..boxes * dims {
        lines.filled("the extent of a box")?;
    }
    Ok(OsStr::from_bytes(lines.filled("the path of a level's data")?).into())
}

/// The text of a valid `Header` with `count` fields, listing only the `kept` ones.
pub fn with_fields(text: &[u8], count: usize, kept: &[usize]) -> Vec<u8> {
    let mut lines = text.split_inclusive(|&byte| byte == b'\n');
    let mut shorter = lines.next().unwrap_or_default().to_vec();
    let old_count = lines.find(|line| !line.trim_ascii().is_empty()).unwrap_or_default();
    let ending = if old_count.ends_with(b"\r\n") { "\r\n" } else { "\n" };
    shorter.extend(format!("{}{ending}", kept.len()).bytes());
    let names: Vec<_> = lines.by_ref().take(count).collect();
    shorter
        .extend(kept.iter().filter_map(|&field| names.get(field).copied()).chain(lines).flatten());
    shorter
}

fn spaced(words: impl Iterator<Item = impl ToString>) -> String {
    words.map(|word| word.to_string() + " ").collect::<String>() + "\n"
}

/// The text that AMReX writes for a hierarchy. Archives store only how a `Header` differs from
/// it, so it must never change.
pub fn render(hierarchy: &Hierarchy) -> String {
    render_rounded(hierarchy, 17)
}

/// The same with so many significant `digits` in each float.
pub fn render_rounded(hierarchy: &Hierarchy, digits: usize) -> String {
    let general = |value| general(value, digits);
    let Hierarchy { dims, ref fields, ref levels, .. } = *hierarchy;
    let (time, finest) = (general(hierarchy.time), levels.len() - 1);
    let point = |p: &[f64; 3]| spaced(p[..dims].iter().map(|&x| general(x)));
    let mut text = format!("HyperCLaw-V1.1\n{}\n", fields.len());
    text.extend(fields.iter().map(|name| name.replace('\n', " ") + "\n"));
    text += &format!("{dims}\n{time}\n{finest}\n");
    text.extend([&hierarchy.prob_lo, &hierarchy.prob_hi].map(point));
    text += &spaced((0..finest).map(|n| hierarchy.ratio(n).map_or(1, |ratio| ratio[0])));
    for level in levels {
        BoxText { region: level.domain, nodal: [false; 3], dims }.put(&mut text);
        text.push(' ');
    }
    text.push('\n');
    text += &spaced(levels.iter().map(|level| level.step));
    text.extend(levels.iter().map(|level| point(&level.cell_size)));
    text += &format!("{}\n0\n", hierarchy.coordinate_system);
    for (n, level) in levels.iter().enumerate() {
        text += &format!("{n} {} {time}\n{}\n", level.boxes.len(), level.step);
        // Boxes share few extents, and printing a float is slow.
        let mut known: [BTreeMap<_, String>; 3] = Default::default();
        for (b, a) in level.boxes.iter().flat_map(|b| (0..dims).map(move |a| (b, a))) {
            let faces = [b.lo[a], b.hi[a] + i64::from(!level.nodal[a])];
            let position = |face: i64| {
                let cells = (face - level.domain.lo[a]) as f64;
                general(hierarchy.prob_lo[a] + level.cell_size[a] * cells)
            };
            let line = || faces.map(position).join(" ") + "\n";
            text += known[a].entry(faces).or_insert_with(line).as_str();
        }
        text += &format!("Level_{n}/Cell\n");
    }
    text
}

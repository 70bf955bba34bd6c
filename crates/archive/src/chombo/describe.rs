//! Everything in a Chombo plotfile but the values.

use crate::h5::{self, Record, put_record, put_scalar, put_table, put_text};
use amric_core::{Hierarchy, IndexBox, Level};
use amric_plotfile::{LevelMap, Place};
use hdf5::{File, Group, Result};

/// The values of a level: box after box, field after field, x fastest.
pub const DATA: &str = "data:datatype=0";
/// Where each box starts among the values.
pub const OFFSETS: &str = "data:offsets=0";

/// The group of a level.
pub fn level_name(level: usize) -> String {
    format!("level_{level}")
}

/// Each of `prefixes` followed by the letter of each axis.
fn record(prefixes: &[&str], letters: &str, dims: usize) -> Record {
    let names = |prefix| letters.chars().take(dims).map(move |axis| format!("{prefix}{axis}"));
    Record(prefixes.iter().flat_map(names).collect())
}

/// The corners of a box.
pub fn box_record(dims: usize) -> Record {
    record(&["lo_", "hi_"], "ijk", dims)
}

/// An integer for each axis, named after `prefix`.
pub fn point_record(prefix: &str, dims: usize) -> Record {
    record(&[prefix], "ijk", dims)
}

/// A real for each axis.
pub fn vector_record(dims: usize) -> Record {
    record(&[""], "xyz", dims)
}

/// Why the layout cannot hold a hierarchy, if it cannot.
pub fn obstacle(hierarchy: &Hierarchy) -> Option<&'static str> {
    let levels = shown_levels(hierarchy);
    if hierarchy.fields.is_empty() || levels.iter().any(|level| level.boxes.is_empty()) {
        Some("it has no fields, or no boxes on a level that matters")
    } else if levels.iter().any(|level| level.nodal != [false; 3]) {
        Some("its values lie on nodes, faces or edges")
    } else if (1..levels.len()).any(|fine| hierarchy.averaging_ratio(fine - 1).is_none()) {
        Some("its levels do not refine one domain by whole ratios")
    } else {
        None
    }
}

/// The levels that are written. Readers stumble on empty ones at the top.
pub fn shown_levels(hierarchy: &Hierarchy) -> &[Level] {
    let finest = hierarchy.levels.iter().rposition(|level| !level.boxes.is_empty());
    &hierarchy.levels[..=finest.unwrap_or(0)]
}

/// Where each box starts among a level's values, and then their number.
fn offsets(level: &Level, fields: usize) -> Vec<i64> {
    let ends = (0..level.boxes.len()).scan(0, |end, b| {
        *end += (level.stored_box(b).cells() * fields) as i64;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// The map of a level whose values start at byte `start` of file 0.
pub fn level_map(level: &Level, fields: usize, start: u64) -> LevelMap {
    let width = level.precision.bytes() as u64;
    let place =
        |&first: &i64| Place { file: 0, offset: start + first as u64 * width, big_endian: false };
    let boxes = offsets(level, fields)[..level.boxes.len()].iter().map(place).collect();
    LevelMap { boxes, field_starts: None }
}

/// For whom a file is described.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// Also Chombo's own library and amric, which ask for more attributes.
    Anyone,
    /// yt, ParaView and VisIt. In an archive, every attribute counts against the ratio.
    Viewers,
}

/// Describes a hierarchy that has no [`obstacle`]. `add_data` puts the values of each shown level
/// into its group.
///
/// A group gets its members before its attributes: HDF5 grows a header in place only while nothing
/// follows it in the file.
pub fn describe(
    file: &File,
    hierarchy: &Hierarchy,
    audience: Audience,
    mut add_data: impl FnMut(usize, &Group) -> Result<()>,
) -> Result<()> {
    let (levels, dims) = (shown_levels(hierarchy), hierarchy.dims);
    let global = h5::create_group(file, "Chombo_global")?;
    put_scalar(&global, "SpaceDim", dims as i32)?;
    if audience == Audience::Anyone {
        put_scalar(&global, "testReal", 0.0)?;
    }
    for n in 0..levels.len() {
        let group = h5::create_group(file, &level_name(n))?;
        add_data(n, &group)?;
        describe_boxes(&group, hierarchy, n, audience)?;
        describe_level(&group, hierarchy, n, audience)?;
    }
    put_scalar(file, "num_levels", levels.len() as i32)?;
    put_scalar(file, "num_components", hierarchy.fields.len() as i32)?;
    put_scalar(file, "time", hierarchy.time)?;
    put_scalar(file, "iteration", levels[0].step as i32)?;
    if hierarchy.coordinate_system != 0 {
        put_scalar(file, "coordinate_system", hierarchy.coordinate_system)?;
    }
    // Readers take this for the position of index 0, wherever the domain starts.
    let before = |a: usize| levels[0].domain.lo[a] as f64 * levels[0].cell_size[a];
    let origin = [0, 1, 2].map(|a| hierarchy.prob_lo[a] - before(a));
    if origin != [0.0; 3] {
        put_record(file, "prob_lo", &vector_record(dims), &origin)?;
    }
    let mut names = hierarchy.fields.iter().enumerate();
    names.try_for_each(|(field, name)| put_text(file, &format!("component_{field}"), name))
}

fn corners(boxes: &[IndexBox], dims: usize) -> Vec<i32> {
    let points = boxes.iter().flat_map(|b| [b.lo, b.hi]);
    points.flat_map(|point| point.into_iter().take(dims)).map(|index| index as i32).collect()
}

fn describe_boxes(group: &Group, all: &Hierarchy, n: usize, audience: Audience) -> Result<()> {
    let (level, dims, fields) = (&all.levels[n], all.dims, all.fields.len());
    put_table(group, "boxes", &box_record(dims), &corners(&level.boxes, dims))?;
    put_table(group, OFFSETS, &Record(Vec::new()), &offsets(level, fields))?;
    // yt fails in two dimensions unless the first level says that it has no ghost cells.
    if audience == Audience::Viewers && level.ghost == [0; 3] && (n, dims) != (0, 2) {
        return Ok(());
    }
    let about_data = h5::create_group(group, "data_attributes")?;
    let (point, ghost) = (point_record("intvect", dims), level.ghost.map(|width| width as i32));
    put_record(&about_data, "outputGhost", &point, &ghost)?;
    if audience == Audience::Anyone {
        put_record(&about_data, "ghost", &point, &ghost)?;
        put_scalar(&about_data, "comps", fields as i32)?;
        put_text(&about_data, "objectType", "FArrayBox")?;
    }
    Ok(())
}

fn describe_level(group: &Group, all: &Hierarchy, n: usize, audience: Audience) -> Result<()> {
    let (level, dims) = (&all.levels[n], all.dims);
    // yt divides by the ratio of the coarsest level even if there is no other.
    let ratio = all.ratio(n).unwrap_or([2; 3]).map(|ratio| ratio as i32);
    put_scalar(group, "dx", level.cell_size[0])?;
    put_scalar(group, "ref_ratio", ratio[0])?;
    if level.cell_size[..dims].iter().any(|&size| size != level.cell_size[0]) {
        put_record(group, "vec_dx", &vector_record(dims), &level.cell_size)?;
    }
    if ratio[..dims].iter().any(|&along| along != ratio[0]) {
        put_record(group, "vec_ref_ratio", &point_record("intvect", dims), &ratio)?;
    }
    if audience == Audience::Anyone || n == 0 {
        put_record(group, "prob_domain", &box_record(dims), &corners(&[level.domain], dims))?;
    }
    if audience == Audience::Anyone {
        put_scalar(group, "dt", 0.0)?;
        put_scalar(group, "time", all.time)?;
        put_scalar(group, "steps", level.step as i32)?;
    }
    Ok(())
}

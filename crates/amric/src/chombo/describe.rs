//! Everything in a Chombo plotfile but the values.

use crate::h5::{self, Record, put_record, put_scalar, put_table, put_text};
use amr_core::{Hierarchy, IndexBox, Level};
use hdf5::{File, Group, Result};
use plotfile::{LevelMap, Place};

/// The values of a level: box after box, field after field, x fastest.
pub const DATA: &str = "data:datatype=0";
/// Where each box starts among the values.
pub const OFFSETS: &str = "data:offsets=0";

pub fn level_name(level: usize) -> String {
    format!("level_{level}")
}

/// Each of `prefixes` followed by the letter of each axis.
fn record(prefixes: &[&str], letters: &str, dims: usize) -> Record {
    let names = |prefix| letters.chars().take(dims).map(move |axis| format!("{prefix}{axis}"));
    Record(prefixes.iter().flat_map(names).collect())
}

pub fn box_record(dims: usize) -> Record {
    record(&["lo_", "hi_"], "ijk", dims)
}

pub fn point_record(prefix: &str, dims: usize) -> Record {
    record(&[prefix], "ijk", dims)
}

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

/// Describes a hierarchy that has no [`obstacle`], and returns the group of each shown level.
pub fn describe(file: &File, hierarchy: &Hierarchy) -> Result<Vec<Group>> {
    let (levels, dims) = (shown_levels(hierarchy), hierarchy.dims);
    let global = h5::create_group(file, "Chombo_global")?;
    put_scalar(&global, "SpaceDim", dims as i32)?;
    put_scalar(&global, "testReal", 0.0)?;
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
    put_record(file, "prob_lo", &vector_record(dims), &origin)?;
    for (field, name) in hierarchy.fields.iter().enumerate() {
        put_text(file, &format!("component_{field}"), name)?;
    }
    (0..levels.len()).map(|level| describe_level(file, hierarchy, level)).collect()
}

fn describe_level(file: &File, hierarchy: &Hierarchy, n: usize) -> Result<Group> {
    let (level, dims, fields) = (&hierarchy.levels[n], hierarchy.dims, hierarchy.fields.len());
    let group = h5::create_group(file, &level_name(n))?;
    let corners = |b: &IndexBox| [b.lo, b.hi].into_iter().flat_map(|p| p.into_iter().take(dims));
    let numbers =
        |boxes: &[IndexBox]| boxes.iter().flat_map(corners).map(|i| i as i32).collect::<Vec<_>>();
    // yt divides by the ratio of the coarsest level even if there is no other.
    let ratio = hierarchy.ratio(n).unwrap_or([2; 3]).map(|ratio| ratio as i32);
    let point = point_record("intvect", dims);
    put_scalar(&group, "dx", level.cell_size[0])?;
    put_scalar(&group, "dt", 0.0)?;
    put_scalar(&group, "time", hierarchy.time)?;
    put_scalar(&group, "ref_ratio", ratio[0])?;
    put_record(&group, "prob_domain", &box_record(dims), &numbers(&[level.domain]))?;
    if level.cell_size[..dims].iter().any(|&size| size != level.cell_size[0]) {
        put_record(&group, "vec_dx", &vector_record(dims), &level.cell_size)?;
    }
    if ratio[..dims].iter().any(|&along| along != ratio[0]) {
        put_record(&group, "vec_ref_ratio", &point, &ratio)?;
    }
    put_table((&group, "boxes"), &box_record(dims), &numbers(&level.boxes))?;
    put_table((&group, OFFSETS), &Record(Vec::new()), &offsets(level, fields))?;
    let about_data = h5::create_group(&group, "data_attributes")?;
    put_scalar(&about_data, "comps", fields as i32)?;
    put_text(&about_data, "objectType", "FArrayBox")?;
    for name in ["ghost", "outputGhost"] {
        put_record(&about_data, name, &point, &level.ghost.map(|width| width as i32))?;
    }
    Ok(group)
}

//! What the attributes and tables of an AMReX or Chombo HDF5 plotfile say.

use amric_archive::chombo::{OFFSETS, Pluto, box_record, level_name, point_record, vector_record};
use amric_archive::h5;
use amric_core::limits::{MAX_BOXES, MAX_FIELDS, MAX_LEVELS};
use amric_core::{Hierarchy, IndexBox, Level, Precision};
use hdf5::datatype::ByteOrder;
use hdf5::types::{FloatSize, TypeDescriptor};
use hdf5::{Dataset, File, Group, H5Type, LinkType, Location, Result};
use std::array::from_fn;
use std::ops::RangeInclusive;

/// The datasets that hold one level's values.
pub struct LevelData {
    /// One for all fields, or one for each.
    pub datasets: Vec<Dataset>,
    /// The element at which each box starts.
    pub firsts: Vec<u64>,
    pub big_endian: bool,
}

pub fn data_name(field: usize) -> String {
    format!("data:datatype={field}")
}

/// The numbers of an attribute, or none if it is absent. AMReX writes even one as an array.
fn numbers<T: H5Type>(at: &Location, name: &str) -> Result<Vec<T>> {
    at.attr(name).map_or(Ok(Vec::new()), |attribute| attribute.read_raw())
}

fn number<T: H5Type>(at: &Location, name: &str) -> Result<Option<T>> {
    Ok(numbers(at, name)?.into_iter().next())
}

fn count(at: &Location, name: &str, allowed: RangeInclusive<usize>) -> Result<usize> {
    let found = number::<i64>(at, name)?.ok_or_else(|| format!("it has no attribute {name}"))?;
    let within = usize::try_from(found).ok().filter(|count| allowed.contains(count));
    let (least, most) = allowed.into_inner();
    Ok(within.ok_or_else(|| format!("{name} is {found}, but must be {least} to {most}"))?)
}

fn padded<T: Copy>(values: &[T], fill: T) -> [T; 3] {
    from_fn(|a| values.get(a).copied().unwrap_or(fill))
}

fn index_box(corners: &[i32]) -> IndexBox {
    let (lo, hi) = corners.split_at(corners.len() / 2);
    IndexBox::new(padded(lo, 0).map(i64::from), padded(hi, 0).map(i64::from))
}

/// Refuses a member that is missing, or is a link that could leave the file.
fn own<'a>(group: &Group, name: &'a str) -> Result<&'a str> {
    match h5::members(group)?.get(name) {
        Some(LinkType::Hard) => Ok(name),
        _ => Err(format!("{} holds no {name}", group.name()).into()),
    }
}

fn dataset(group: &Group, name: &str) -> Result<Dataset> {
    let dataset = h5::open_cached(group, own(group, name)?)?;
    let problem = if dataset.ndim() != 1 || !h5::is_self_contained(&dataset)? {
        "is not a list that lies in this file".into()
    } else if !h5::is_written(&dataset)? {
        "has not all been written; is the file still being written?".into()
    } else if let Some(id) = h5::missing_filter(&dataset)? {
        format!("needs HDF5 filter {id}; set HDF5_PLUGIN_PATH to the folder of its plugin")
    } else {
        return Ok(dataset);
    };
    Err(format!("{} {problem}", dataset.name()).into())
}

pub fn read(file: &File) -> Result<(Hierarchy, Vec<LevelData>)> {
    let dims = count(&*file.group(own(file, "Chombo_global")?)?, "SpaceDim", 1..=3)?;
    let name = |field| h5::text(&file.attr(&format!("component_{field}"))?);
    let fields = (0..count(file, "num_components", 0..=MAX_FIELDS)?).map(name);
    let fields = fields.collect::<Result<Vec<_>>>()?;
    let group = |level| file.group(own(file, &level_name(level))?);
    let groups = (0..count(file, "num_levels", 1..=MAX_LEVELS)?).map(group);
    let groups = groups.collect::<Result<Vec<_>>>()?;
    let step = number(file, "iteration")?.unwrap_or(0);
    let levels = groups.iter().map(|group| level(group, (dims, fields.len()), step));
    let (levels, data): (Vec<_>, _) = levels.collect::<Result<_>>()?;
    let (prob_lo, prob_hi) = corners(file, &groups[0], &levels[0], dims)?;
    let time = number(file, "time")?.or(number(&groups[0], "time")?).unwrap_or(0.0);
    let pluto = Pluto::read(&groups[0]).coordinate_system(dims);
    let coordinate_system = number(file, "coordinate_system")?.or(pluto).unwrap_or(0);
    Ok((Hierarchy { dims, fields, time, prob_lo, prob_hi, coordinate_system, levels }, data))
}

/// The path of the first object that belongs to no plotfile's layout.
pub fn other_member(file: &File, levels: &[LevelData]) -> Result<Option<String>> {
    const IN_LEVEL: [&str; 5] = ["boxes", "boxcenter", "data_attributes", "Processors", OFFSETS];
    let level_names: Vec<_> = (0..levels.len()).map(level_name).collect();
    let is_other = |name: &String| name != "Chombo_global" && !level_names.contains(name);
    if let Some(name) = h5::members(file)?.into_keys().find(is_other) {
        return Ok(Some(format!("/{name}")));
    }
    for (level, data) in level_names.iter().zip(levels) {
        let values: Vec<_> = (0..data.datasets.len()).map(data_name).collect();
        let is_other = |name: &String| !IN_LEVEL.contains(&&name[..]) && !values.contains(name);
        if let Some(name) = h5::members(&file.group(level)?)?.into_keys().find(is_other) {
            return Ok(Some(format!("/{level}/{name}")));
        }
    }
    Ok(None)
}

fn corners(file: &File, group: &Group, level: &Level, dims: usize) -> Result<([f64; 3], [f64; 3])> {
    let (lo, hi) = (numbers(group, "prob_lo")?, numbers(group, "prob_hi")?);
    if lo.len() == dims && hi.len() == dims {
        return Ok((padded(&lo, 0.0), padded(&hi, 1.0)));
    }
    // Chombo's is a record, and some codes give an array.
    let origin = file
        .attr("prob_lo")
        .and_then(|given| h5::record(&given, &vector_record(dims)).or_else(|_| given.read_raw()));
    let origin = origin.map_or(Pluto::read(group).origin(), |given| padded(&given, 0.0));
    let origin: [f64; 3] = from_fn(|a| if a < dims { origin[a] } else { 0.0 });
    let position = |a: usize, index: i64| origin[a] + level.cell_size[a] * index as f64;
    let IndexBox { lo, hi } = level.domain;
    Ok((from_fn(|a| position(a, lo[a])), from_fn(|a| position(a, hi[a] + 1))))
}

fn cell_size(group: &Group, dims: usize) -> Result<[f64; 3]> {
    let sizes = match (numbers(group, "Vec_dx")?, group.attr("vec_dx")) {
        (sizes, _) if sizes.len() == dims => sizes,
        (_, Ok(sizes)) => h5::record(&sizes, &vector_record(dims))?,
        _ => {
            let dx = number(group, "dx")?.ok_or("a level has no cell size")?;
            Pluto::read(group).cell_size(dx)[..dims].into()
        }
    };
    Ok(padded(&sizes, 1.0))
}

fn level(group: &Group, (dims, fields): (usize, usize), step: i64) -> Result<(Level, LevelData)> {
    let boxes = h5::table(&dataset(group, "boxes")?, &box_record(dims), MAX_BOXES)?;
    // AMReX strips ghost cells whatever its `ngrow` says, and marks nodal axes box by box.
    let mut ghost = Vec::new();
    let members = h5::members(group)?;
    if members.contains_key("data_attributes")
        && let Ok(widths) = group.group(own(group, "data_attributes")?)?.attr("outputGhost")
    {
        ghost = h5::record::<i32>(&widths, &point_record("intvect", dims))?;
    }
    let centring =
        members.contains_key("boxcenter").then(|| dataset(group, "boxcenter")).transpose()?;
    let nodal = centring.map(|table| h5::table::<i32>(&table, &point_record("", dims), MAX_BOXES));
    let nodal = nodal.transpose()?.unwrap_or_default();
    let apart = fields > 1 && members.contains_key(&data_name(1));
    let datasets = (0..if apart { fields } else { 1 }).map(|f| dataset(group, &data_name(f)));
    let datasets = datasets.collect::<Result<Vec<_>>>()?;
    let (precision, big_endian) = element(&datasets)?;
    let level = Level {
        domain: index_box(&h5::record(&group.attr("prob_domain")?, &box_record(dims))?),
        boxes: boxes.chunks(2 * dims).map(index_box).collect(),
        ghost: padded(&ghost, 0).map(i64::from),
        nodal: padded(&nodal[..dims.min(nodal.len())], 0).map(|node| node != 0),
        precision,
        cell_size: cell_size(group, dims)?,
        step: number(group, "steps")?.unwrap_or(step),
    };
    let firsts = firsts(group, &level, if apart { 1 } else { fields }, &datasets)?;
    Ok((level, LevelData { datasets, firsts, big_endian }))
}

fn element(datasets: &[Dataset]) -> Result<(Precision, bool)> {
    let element = datasets[0].dtype()?;
    let precision = match element.to_descriptor()? {
        TypeDescriptor::Float(FloatSize::U4) => Precision::F32,
        TypeDescriptor::Float(FloatSize::U8) => Precision::F64,
        other => return Err(format!("its values are {other}, not 32- or 64-bit floats").into()),
    };
    if !datasets.iter().all(|dataset| dataset.dtype().is_ok_and(|own| own == element)) {
        return Err("the fields of one level differ in type".into());
    }
    Ok((precision, element.byte_order() == ByteOrder::BigEndian))
}

/// Where each box starts in datasets that hold `fields` fields each, and nothing else.
fn firsts(group: &Group, level: &Level, fields: usize, datasets: &[Dataset]) -> Result<Vec<u64>> {
    let offsets = dataset(group, OFFSETS)?;
    let mut offsets: Vec<u64> =
        if offsets.size() == level.boxes.len() + 1 { offsets.read_raw()? } else { Vec::new() };
    let fits = |(b, pair): (usize, &[u64])| {
        let size = level.stored_box(b).cells().saturating_mul(fields);
        pair[1].checked_sub(pair[0]) == Some(size as u64)
    };
    if !offsets.windows(2).enumerate().all(fits)
        || offsets.first() != Some(&0)
        || offsets.pop().is_none_or(|end| datasets.iter().any(|d| d.size() as u64 != end))
    {
        return Err(format!("the values of {} do not fit its boxes", group.name()).into());
    }
    Ok(offsets)
}

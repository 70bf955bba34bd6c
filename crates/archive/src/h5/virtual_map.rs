//! Virtual datasets of one axis.

use super::data;
use super::raw::{c_name, call};
use amric_core::{Precision, with_real};
use hdf5::dataset::DatasetCreate;
use hdf5::{Dataset, Dataspace, Datatype, Group, Result};
use hdf5_sys::h5p::H5Pset_virtual;
use hdf5_sys::h5s::{H5S_seloper_t, H5Sselect_hyperslab};

/// Runs of equal length at equal distances.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blocks {
    pub start: u64,
    pub length: u64,
    pub stride: u64,
    pub count: u64,
}

impl Blocks {
    pub fn one(start: u64, length: u64) -> Self {
        Self { start, length, stride: length, count: 1 }
    }
}

/// Consecutive elements of the source, and where they appear, in rising order.
#[derive(Debug)]
pub struct Mapping {
    pub source_start: u64,
    pub shown_at: Vec<Blocks>,
}

fn select(length: usize, all: &[Blocks]) -> Result<Dataspace> {
    let space = Dataspace::try_new(length)?;
    for (n, Blocks { start, length, stride, count }) in all.iter().enumerate() {
        let how = if n == 0 { H5S_seloper_t::H5S_SELECT_SET } else { H5S_seloper_t::H5S_SELECT_OR };
        // SAFETY: the space has one axis, so each pointer is to one number.
        unsafe { call!(H5Sselect_hyperslab(space.id(), how, start, stride, count, length))? };
    }
    Ok(space)
}

/// A dataset of `length` values that shows parts of another.
pub struct Virtual<'a> {
    pub precision: Precision,
    pub length: usize,
    pub source: &'a Dataset,
    /// Where readers look for the source. If they do not find it, they see NaN.
    pub source_file: &'a [u8],
    pub mappings: &'a [Mapping],
}

pub fn create_virtual(group: &Group, name: &str, shown: Virtual<'_>) -> Result<()> {
    let Virtual { precision, length, source, source_file, mappings } = shown;
    let mut how = DatasetCreate::build();
    with_real!(precision, T => how.obj_track_times(false).fill_value(T::NAN));
    let how = how.finish()?;
    // HDF5 takes the name for a format, in which % is special.
    let file =
        c_name(source_file.split(|&byte| byte == b'%').collect::<Vec<_>>().join(&b"%%"[..]))?;
    let (path, source_length) = (c_name(source.name())?, source.size());
    for mapping in mappings {
        let count = mapping.shown_at.iter().map(|blocks| blocks.length * blocks.count).sum();
        let from = select(source_length, &[Blocks::one(mapping.source_start, count)])?;
        let to = select(length, &mapping.shown_at)?;
        // SAFETY: the ids are borrowed from live objects, and the names end in NUL.
        unsafe {
            call!(H5Pset_virtual(how.id(), to.id(), file.as_ptr(), path.as_ptr(), from.id()))?
        };
    }
    data::create(
        group,
        name,
        &with_real!(precision, T => Datatype::from_type::<T>())?,
        length,
        &how,
    )
    .map(drop)
}

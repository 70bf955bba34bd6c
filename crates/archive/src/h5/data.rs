//! Datasets of values: ready-made chunks, reserved space and runs of elements.

use super::raw::{c_name, call};
use amric_core::{Precision, with_real};
use h5z_amric::{FILTER_CLASS, FILTER_ID, FilterClass, PREPARED_CLASS, Parameters};
use hdf5::dataset::{AllocTime, DatasetAccess, DatasetCreate, FillTime, Layout};
use hdf5::{Dataset, Dataspace, Datatype, Group, Result, from_id};
use hdf5_sys::h5::herr_t;
use hdf5_sys::h5d::{self, H5Dcreate2, H5Dopen2};
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::{H5P_DEFAULT, H5Pget_filter2, H5Pget_nfilters, H5Pset_dset_no_attrs_hint};
use hdf5_sys::h5z::{H5Zfilter_avail, H5Zregister};
use std::ptr::null_mut;

unsafe extern "C" {
    /// Unlike the calls that hdf5-rust binds, it does not walk through all chunks.
    fn H5Dget_chunk_storage_size(dataset: hid_t, offset: *const u64, size: *mut u64) -> herr_t;
}

/// Creates a dataset of `length` elements along one axis, with no room set aside for attributes.
pub(super) fn create(
    group: &Group,
    name: &str,
    element: &Datatype,
    length: usize,
    how: &DatasetCreate,
) -> Result<Dataset> {
    let (name, space) = (c_name(name)?, Dataspace::try_new(length)?);
    let (group, element, space, how) = (group.id(), element.id(), space.id(), how.id());
    // SAFETY: the ids are borrowed from live objects, the name ends in NUL, and the new id is ours.
    unsafe {
        call!(H5Pset_dset_no_attrs_hint(how, 1))?;
        from_id(call!(H5Dcreate2(
            group,
            name.as_ptr(),
            element,
            space,
            H5P_DEFAULT,
            how,
            H5P_DEFAULT
        ))?)
    }
}

/// Creates a contiguous dataset whose bytes have their place in the file, and are not written.
pub fn create_plain(
    group: &Group,
    name: &str,
    element: &Datatype,
    length: usize,
) -> Result<Dataset> {
    let mut how = DatasetCreate::build();
    how.obj_track_times(false).alloc_time(Some(AllocTime::Early)).fill_time(FillTime::Never);
    create(group, name, element, length, &how.finish()?)
}

/// Where the bytes of a [plain](create_plain) dataset start in the file.
pub fn address(dataset: &Dataset) -> Result<u64> {
    Ok(dataset.offset().ok_or("a dataset has no place in the file")?)
}

/// Creates a dataset behind the amric filter, for `count` chunks of up to `chunk` values.
pub fn create_chunked(
    group: &Group,
    name: &str,
    precision: Precision,
    chunk: usize,
    count: usize,
) -> Result<Dataset> {
    // Reading ignores the bound, and a tool that filters the values again adds no error.
    let parameters = Parameters::new(amric_kernels::Bound::Lossless);
    let values =
        parameters.dataset_values(precision, &[chunk as u64]).map_err(|e| e.to_string())?;
    let element = with_real!(precision, T => Datatype::from_type::<T>())?;
    // SAFETY: a class is a static with the layout of `H5Z_class2_t`, which HDF5 copies.
    let register = |class: &'static FilterClass| unsafe {
        call!(H5Zregister(std::ptr::from_ref(class).cast()))
    };
    // The whole filter cannot see into an HDF5 that is linked privately, so this dataset is made
    // with the other. A program that shares our HDF5 must then find the whole one, as in the plugin.
    hdf5::sync::sync(|| {
        register(&PREPARED_CLASS)?;
        let mut how = DatasetCreate::build();
        how.obj_track_times(false).chunk(chunk).add_filter(FILTER_ID, &values);
        let created =
            how.finish().and_then(|how| create(group, name, &element, chunk * count, &how));
        register(&FILTER_CLASS).and(created)
    })
}

/// Stores the chunk that starts at element `first`, as it is.
pub fn write_chunk(dataset: &Dataset, first: u64, bytes: &[u8]) -> Result<()> {
    let (id, start) = (dataset.id(), bytes.as_ptr().cast());
    // SAFETY: `create_chunked` made the dataset, so it has one axis; `bytes` has the length given.
    unsafe { call!(h5d::H5Dwrite_chunk(id, H5P_DEFAULT, 0, &first, bytes.len(), start)).map(drop) }
}

/// The stored bytes of the chunk that starts at element `first`, if there are at most `limit`.
pub fn read_chunk(dataset: &Dataset, first: u64, limit: u64) -> Result<Vec<u8>> {
    // As many coordinates as a dataset can have, whatever this one claims.
    let (id, mut offset, mut size, mut skipped) = (dataset.id(), [0; 33], 0, 0);
    offset[0] = first;
    // SAFETY: `offset` is long enough for any dataset, and `size` is a valid place to write.
    unsafe { call!(H5Dget_chunk_storage_size(id, offset.as_ptr(), &mut size))? };
    if !(1..=limit).contains(&size) {
        return Err("a chunk is missing, or larger than its file".into());
    }
    let mut bytes = vec![0u8; size as usize];
    let (at, into) = (offset.as_ptr(), bytes.as_mut_ptr().cast());
    // SAFETY: the file is open only to read, so the chunk still has the size of `bytes`.
    unsafe {
        #[cfg(not(hdf5_2))]
        call!(h5d::H5Dread_chunk(id, H5P_DEFAULT, at, &mut skipped, into))?;
        #[cfg(hdf5_2)]
        call!(h5d::H5Dread_chunk2(id, H5P_DEFAULT, at, &mut skipped, into, &mut bytes.len()))?;
    }
    Ok(bytes)
}

/// Whether all of a dataset's bytes are in its own file.
pub fn is_self_contained(dataset: &Dataset) -> Result<bool> {
    let how = dataset.dcpl()?;
    Ok(how.get_layout()? != Layout::Virtual && how.get_external()?.is_empty())
}

/// Whether the file holds all of a dataset of one axis. HDF5 reads what it lacks as a fill value.
pub fn is_written(dataset: &Dataset) -> Result<bool> {
    let (size, stored) = (dataset.size() as u64, dataset.storage_size());
    let complete = match dataset.chunk().as_deref() {
        _ if size == 0 => true,
        Some(&[chunk]) if chunk > 0 => {
            dataset.num_chunks().is_some_and(|count| count as u64 >= size.div_ceil(chunk as u64))
        }
        _ => stored >= size.saturating_mul(dataset.dtype()?.size() as u64),
    };
    Ok(complete && stored <= dataset.file()?.size())
}

/// The id of a filter that a dataset needs and that HDF5 cannot find.
pub fn missing_filter(dataset: &Dataset) -> Result<Option<i32>> {
    let how = dataset.dcpl()?;
    // SAFETY: the id is borrowed from a live object, and null stands for what is not wanted.
    unsafe {
        for n in 0..call!(H5Pget_nfilters(how.id()))? as u32 {
            let (word, size, text) = (null_mut(), null_mut(), null_mut());
            let id = call!(H5Pget_filter2(how.id(), n, word, size, word, 0, text, word))?;
            if !call!(H5Zfilter_avail(id)).is_ok_and(|found| found > 0) {
                return Ok(Some(id));
            }
        }
    }
    Ok(None)
}

/// Opens a dataset with a cache of at least two of its chunks, so that none is inflated per box.
pub fn open_cached(group: &Group, name: &str) -> Result<Dataset> {
    const SLOTS: usize = 521;
    let shape = group.dataset(name)?.chunk().unwrap_or_default();
    let chunk = shape.into_iter().fold(1, usize::saturating_mul);
    let bytes = chunk.saturating_mul(2 * size_of::<f64>()).max(1 << 20);
    let (how, name) =
        (DatasetAccess::build().chunk_cache(SLOTS, bytes, 0.75).finish()?, c_name(name)?);
    // SAFETY: the ids are borrowed from live objects, the name ends in NUL, and the new id is ours.
    unsafe { from_id(call!(H5Dopen2(group.id(), name.as_ptr(), how.id()))?) }
}

/// Fills `bytes` with the elements from `first` on, in the dataset's own type.
pub fn read_elements(dataset: &Dataset, first: usize, bytes: &mut [u8]) -> Result<()> {
    let element = dataset.dtype()?;
    let count = bytes.len() / element.size();
    let (memory, file) =
        (Dataspace::try_new(count)?, dataset.space()?.select(first..first + count)?);
    let (id, into) = (dataset.id(), bytes.as_mut_ptr().cast());
    // SAFETY: `bytes` holds the `count` elements that the memory space describes.
    unsafe {
        call!(h5d::H5Dread(id, element.id(), memory.id(), file.id(), H5P_DEFAULT, into)).map(drop)
    }
}

//! Where HDF5 has put a chunk.

use super::data::write_chunk;
use super::raw::call;
use hdf5::{Dataset, File, Result};
use hdf5_sys::h5d::H5Dget_chunk_info_by_coord;

/// Like [`write_chunk`], and returns the chunk's address. Nothing else may write meanwhile.
pub fn write_located(file: &File, dataset: &Dataset, first: u64, bytes: &[u8]) -> Result<u64> {
    let end = file.size();
    write_chunk(dataset, first, bytes)?;
    // Asking HDF5 takes time in proportion to the number of chunks, so it is left for the few that
    // fill a hole or come with a table.
    if file.size() == end + bytes.len() as u64 {
        return Ok(end);
    }
    let (id, mut skipped, mut address, mut size) = (dataset.id(), 0, 0, 0);
    // SAFETY: `create_chunked` made the dataset, so it has one axis, and the rest are valid places.
    unsafe {
        call!(H5Dget_chunk_info_by_coord(id, &first, &mut skipped, &mut address, &mut size))?
    };
    Ok(address)
}

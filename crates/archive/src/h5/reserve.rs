//! Chunks that get their place in the file now, and their bytes later from another process.
//!
//! HDF5 has no call for that, so the chunk is written through a driver (`reserve.c`) that drops the
//! bytes and notes where they would have gone. The file is an ordinary one.

use super::data::write_chunk;
use super::file::creation;
use super::raw::{c_name, call};
use hdf5::{Dataset, File, Result, from_id};
use hdf5_sys::h5::herr_t;
use hdf5_sys::h5f::{H5F_ACC_EXCL, H5Fcreate};
use hdf5_sys::h5i::hid_t;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

unsafe extern "C" {
    fn amric_h5_use_reserving_driver(access: hid_t) -> herr_t;
    fn amric_h5_drop_writes_from(bytes: *const u8) -> u64;
}

/// Like [`create`](super::create), for a file in which chunks can be reserved.
pub fn create_reserving(path: &Path) -> Result<File> {
    let (mut options, name) = (creation(), c_name(path.as_os_str().as_bytes())?);
    let (access, create) = (options.fapl().finish()?, options.fcpl().finish()?);
    // SAFETY: the ids are borrowed from live objects, the name ends in NUL, and the new id is ours.
    unsafe {
        call!(amric_h5_use_reserving_driver(access.id()))?;
        from_id(call!(H5Fcreate(name.as_ptr(), H5F_ACC_EXCL, create.id(), access.id()))?)
    }
}

/// Gives the chunk that starts at element `first` its `length` bytes, and returns their address.
pub fn reserve_chunk(dataset: &Dataset, first: u64, length: usize) -> Result<u64> {
    let sentinel = vec![0; length];
    // SAFETY: the pointer is only compared, and HDF5's lock is held around both calls.
    let watch = |bytes| unsafe { amric_h5_drop_writes_from(bytes) };
    hdf5::sync::sync(|| {
        watch(sentinel.as_ptr());
        let written = write_chunk(dataset, first, &sentinel);
        match watch(std::ptr::null()) {
            u64::MAX => written.and(Err("this release of HDF5 cannot reserve a chunk".into())),
            address => written.map(|()| address),
        }
    })
}

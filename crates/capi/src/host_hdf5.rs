//! Leaving the program's HDF5 as it was found. hdf5-rust acts as if the library were its own: on
//! first use it cancels HDF5's clean-up at exit, and turns off its printing of errors.

use hdf5_sys::LOCK;
use hdf5_sys::h5::H5open;
use hdf5_sys::h5e::{H5E_DEFAULT, H5E_auto2_t, H5Eget_auto2, H5Eset_auto2};
use std::ffi::c_void;
use std::ptr::null_mut;

/// The program's printer of errors, which is off for as long as this lives. Every C function that
/// may reach HDF5 holds one.
pub struct Visit {
    printer: H5E_auto2_t,
    data: *mut c_void,
}

impl Visit {
    pub fn start() -> Self {
        let (_lock, mut visit) = (LOCK.lock(), Self { printer: None, data: null_mut() });
        // SAFETY: the results have their places, and the lock keeps amric's other threads out.
        unsafe {
            // This arranges the clean-up at exit, after which it can no longer be cancelled.
            H5open();
            H5Eget_auto2(H5E_DEFAULT, &mut visit.printer, &mut visit.data);
            H5Eset_auto2(H5E_DEFAULT, None, null_mut());
        }
        visit
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        // Unless HDF5 is thread-safe, all threads share one printer. A visit that began during
        // another then found none, and must not undo what the first puts back.
        if self.printer.is_some() {
            let _lock = LOCK.lock();
            // SAFETY: HDF5 gave out this very pair.
            unsafe { H5Eset_auto2(H5E_DEFAULT, self.printer, self.data) };
        }
    }
}

//! Values that the caller copies out on request.

use crate::status::usage;
use amric::internal::Fetch;
use amric::{IndexBox, Result};
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, PoisonError};

/// Copies one field of a box, on `cells` (six numbers), to `values` with no gaps, and returns 0.
/// Any other result fails the write. `field` counts from the first that was given with `user`.
/// Calls come from amric's threads, but never two at once.
pub type amric_read_values = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        field: usize,
        cells: *const i64,
        values: *mut c_void,
    ) -> c_int,
>;

/// Few runtimes of GPUs like to be called from several threads at once.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[derive(Debug)]
pub struct BoxReader {
    read: unsafe extern "C" fn(*mut c_void, usize, *const i64, *mut c_void) -> c_int,
    user: *mut c_void,
}

// SAFETY: the header says that the function is called from other threads, and amric does nothing
// else with `user`.
unsafe impl Sync for BoxReader {}
// SAFETY: as above.
unsafe impl Send for BoxReader {}

impl BoxReader {
    /// The function must keep to the comment on its type.
    pub unsafe fn new(read: amric_read_values, user: *mut c_void) -> Result<Self> {
        Ok(Self { read: read.ok_or_else(|| usage("read is NULL"))?, user })
    }
}

impl Fetch for BoxReader {
    fn fetch(
        &self,
        field: usize,
        cells: IndexBox,
        into: &mut [u8],
    ) -> std::result::Result<(), String> {
        let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let (corners, into) = ([cells.lo, cells.hi], into.as_mut_ptr().cast());
        // SAFETY: promised to `new`, and `into` has room for the cells.
        match unsafe { (self.read)(self.user, field, corners.as_ptr().cast(), into) } {
            0 => Ok(()),
            code => Err(format!("the function that reads its values returned {code}")),
        }
    }
}

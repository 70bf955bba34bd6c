//! The C boundary: what HDF5 calls, and the buffers that it passes. No panic crosses it.

use crate::dataset::Dataset;
use crate::error::Error;
use crate::fill::Fill;
use crate::filter::Filter;
use crate::host::{Host, Id};
use crate::parameters::Parameters;
use crate::words::{FILTER_ID, USER_WORDS};
use amric_kernels::with_default_floats;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

/// `H5Z_CLASS_T_VERS`.
const CLASS_VERSION: c_int = 1;
/// `H5Z_FLAG_REVERSE`.
const READING: c_uint = 0x100;

type Prepare = extern "C" fn(Id, Id, Id) -> c_int;
type Apply = unsafe extern "C" fn(
    c_uint,
    usize,
    *const c_uint,
    usize,
    *mut usize,
    *mut *mut c_void,
) -> usize;

/// HDF5's `H5Z_class2_t`.
#[repr(C)]
pub struct FilterClass {
    version: c_int,
    id: c_int,
    encoder_present: c_uint,
    decoder_present: c_uint,
    name: *const c_char,
    can_apply: Option<Prepare>,
    set_local: Option<Prepare>,
    filter: Apply,
}

// SAFETY: the only pointer is to a constant string.
unsafe impl Sync for FilterClass {}

const fn class(set_local: Option<Prepare>) -> FilterClass {
    FilterClass {
        version: CLASS_VERSION,
        id: FILTER_ID,
        encoder_present: 1,
        decoder_present: 1,
        name: c"amric".as_ptr(),
        // HDF5 ignores its answer for an optional filter, as h5py's are, so `set_local` refuses.
        can_apply: None,
        set_local,
        filter: apply,
    }
}

/// The filter, for `H5Zregister`. When a dataset is created, it looks up functions of the calling
/// HDF5 library by name.
pub static FILTER_CLASS: FilterClass = class(Some(set_local));

/// A filter that never looks at a new dataset, and so serves an HDF5 whose symbols are hidden.
/// Whoever creates one passes [`Parameters::dataset_values`] to `H5Pset_filter`, and then registers
/// [`FILTER_CLASS`] for the rest of the program.
pub static PREPARED_CLASS: FilterClass = class(None);

/// Not thread-local, because HDF5 flushes open files at exit, after those are gone.
static FILTER: Mutex<Option<Filter>> = Mutex::new(None);

/// Runs `work`, and reports its error or panic to HDF5.
fn guarded<R>(work: impl FnOnce() -> Result<R, Error>) -> Option<R> {
    let work = || with_default_floats(work);
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Error::Internal));
    let report = |error: &Error| {
        let message = format!("amric: {error}");
        if Host::find().push_error(&message).is_err() {
            // Printing panics if stderr is closed, and then there is nowhere left to report to.
            let _ = catch_unwind(|| eprintln!("{message}"));
        }
    };
    result.inspect_err(report).ok()
}

/// Checks a new dataset, and completes its `cd_values`.
extern "C" fn set_local(properties: Id, datatype: Id, _space: Id) -> c_int {
    let complete = || {
        let host = Host::find();
        let (flags, values) = host.filter(properties)?;
        let mut parameters = Parameters::from_values(&values)?;
        if values.len() > USER_WORDS {
            // These were copied from another dataset, whose padding says nothing about this one's.
            parameters.real_values = 0;
        }
        let dataset = host.dataset(properties, datatype)?;
        let fill = match (host.fill(properties)?, Fill::from_values(&values)?) {
            // The words may know what the writer keeps from HDF5.
            (Fill::Untold, given @ Fill::Value(_)) => given,
            (own, _) => own,
        };
        let values = [parameters.complete(&dataset)?, fill.words()].concat();
        host.set_filter(properties, flags, &values)
    };
    guarded(complete).map_or(-1, |()| 0)
}

/// HDF5's `H5Z_func_t`: returns the length of the new `*buffer`, or 0 with nothing changed.
///
/// # Safety
/// `words` points to `word_count` words, and `*buffer` to `length` bytes from `malloc`.
unsafe extern "C" fn apply(
    flags: c_uint,
    word_count: usize,
    words: *const c_uint,
    length: usize,
    capacity: *mut usize,
    buffer: *mut *mut c_void,
) -> usize {
    // SAFETY: the caller's promise.
    let (words, input) = unsafe { (slice(words, word_count), slice((*buffer).cast(), length)) };
    let Some(output) = guarded(|| transform(flags, words, input)) else { return 0 };
    // SAFETY: the old buffer came from `malloc` and is no longer borrowed; HDF5 frees the new one.
    unsafe {
        libc::free(buffer.replace(output.as_mut_ptr().cast()));
        *capacity = output.len();
    }
    output.len()
}

fn transform(flags: c_uint, words: &[u32], input: &[u8]) -> Result<&'static mut [u8], Error> {
    let dataset = Dataset::from_values(words)?;
    let mut slot = FILTER.lock().unwrap_or_else(PoisonError::into_inner);
    // Taken out, so that a panic drops it and the next call starts afresh.
    let mut filter = slot.take().unwrap_or_default();
    let output = if flags & READING != 0 {
        filter.decode(&dataset, input, |values| {
            let output = padded_copy(values, dataset.bytes())?;
            dataset.reorder(&mut output[..values.len()]);
            Ok(output)
        })
    } else {
        let (parameters, fill) = (Parameters::from_values(words)?, Fill::from_values(words)?);
        let chunk = filter.encode(&parameters, &dataset, fill, input);
        chunk.map(|chunk| padded_copy(&chunk, chunk.len()))
    };
    *slot = Some(filter);
    output?
}

/// `length` bytes from `malloc`, for HDF5 to free: `start`, then zeros.
fn padded_copy(start: &[u8], length: usize) -> Result<&'static mut [u8], Error> {
    let padding = length.checked_sub(start.len()).ok_or(Error::Internal)?;
    // SAFETY: the block is new and `length` bytes long, and all of it is written before use.
    unsafe {
        let block = libc::malloc(length).cast::<u8>();
        if block.is_null() {
            return Err(Error::Memory(length));
        }
        block.copy_from_nonoverlapping(start.as_ptr(), start.len());
        block.add(start.len()).write_bytes(0, padding);
        Ok(std::slice::from_raw_parts_mut(block, length))
    }
}

/// # Safety
/// `start` is null or points to `length` items that outlive the slice.
unsafe fn slice<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

#[cfg(test)]
mod tests;

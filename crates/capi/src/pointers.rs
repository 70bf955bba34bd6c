//! The caller's pointers as references. Each function checks what can be checked, and trusts the
//! rest of the header's contract: the memory is there, and nothing else changes it during the call.

use crate::status::{amric_status, status, usage};
use amric::Result;
use amric::internal::guarded;
use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

fn check<T>(pointer: *const T, count: usize, name: &str) -> Result<()> {
    let fits = count.checked_mul(size_of::<T>()).is_some_and(|bytes| bytes <= isize::MAX as usize);
    match (pointer.is_null(), pointer.is_aligned(), fits) {
        (true, ..) => Err(usage(format!("{name} is NULL"))),
        (_, false, _) => Err(usage(format!("{name} is not aligned"))),
        (.., false) => Err(usage(format!("{name} is larger than memory"))),
        _ => Ok(()),
    }
}

/// `count` items. With none, the pointer may be anything.
pub unsafe fn items<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: checked here, and promised by the caller.
    check(pointer, count, name).map(|()| unsafe { std::slice::from_raw_parts(pointer, count) })
}

pub unsafe fn items_mut<'a, T>(pointer: *mut T, count: usize, name: &str) -> Result<&'a mut [T]> {
    // SAFETY: checked here, and promised by the caller.
    check(pointer, count, name).map(|()| unsafe { std::slice::from_raw_parts_mut(pointer, count) })
}

pub unsafe fn one<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: checked here, and promised by the caller.
    check(pointer, 1, name).map(|()| unsafe { &*pointer })
}

pub unsafe fn one_mut<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: checked here, and promised by the caller.
    check(pointer, 1, name).map(|()| unsafe { &mut *pointer })
}

/// A point or a shape.
pub unsafe fn triple<T: Copy>(pointer: *const T, name: &str) -> Result<[T; 3]> {
    // SAFETY: promised by the caller.
    unsafe { one(pointer.cast(), name).copied() }
}

/// Stores a result, unless the caller passed NULL because it does not want it.
pub unsafe fn give<T: Copy>(pointer: *mut T, value: T) {
    if !pointer.is_null() {
        // SAFETY: promised by the caller.
        unsafe { pointer.write_unaligned(value) };
    }
}

unsafe fn bytes<'a>(pointer: *const c_char, name: &str) -> Result<&'a [u8]> {
    // SAFETY: the caller has promised a string that ends in NUL.
    check(pointer, 1, name).map(|()| unsafe { CStr::from_ptr(pointer) }.to_bytes())
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: promised by the caller.
    let bytes = unsafe { bytes(pointer, name) }?;
    str::from_utf8(bytes).map_err(|_| usage(format!("{name} is not UTF-8")))
}

pub unsafe fn file_path<'a>(pointer: *const c_char) -> Result<&'a Path> {
    // SAFETY: promised by the caller.
    unsafe { bytes(pointer, "path") }.map(|bytes| OsStr::from_bytes(bytes).as_ref())
}

/// Hands the caller a new handle, or NULL if `make` fails.
pub unsafe fn create<T>(out: *mut *mut T, make: impl FnOnce() -> Result<T>) -> amric_status {
    status(|| {
        // SAFETY: promised by the caller.
        unsafe { give(out, std::ptr::null_mut()) };
        // It comes before the check, since other ranks may be waiting in it.
        let handle = make()?;
        check(out, 1, "the place for the result")?;
        // SAFETY: as above.
        unsafe { give(out, Box::into_raw(Box::new(handle))) };
        Ok(())
    })
}

/// Frees what [`create`] made. NULL is ignored.
pub unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: the caller has promised a handle from `create` that is not used again.
        let handle = unsafe { Box::from_raw(handle) };
        // There is no way to report a panic here, but it must not reach C.
        let _ = guarded(|| {
            drop(handle);
            Ok(())
        });
    }
}

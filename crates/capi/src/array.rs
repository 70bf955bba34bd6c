//! One array to bytes in memory, and back.

use crate::context::{amric_context, working};
use crate::options::amric_options;
use crate::pointers::{create, free, give, items, items_mut, one, triple};
use crate::status::{amric_status, status, usage};
use crate::values::{Given, amric_memory, amric_type, precision, type_of};
use amric::IndexBox;
use amric::internal::{CompressedArray, compress_array};
use amric_core::{limits::MAX_INDEX, with_real};
use std::ffi::c_void;

/// Bytes that the library owns.
pub struct amric_buffer(Vec<u8>);

/// Compresses one array, on this rank alone. Its shape has 1 for each axis that it lacks. `values`,
/// `strides` and `memory` are as in amric_snapshot_add_box, with four strides or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_array_compress(
    context: *mut amric_context,
    options: *const amric_options,
    value_type: amric_type,
    shape: *const usize,
    values: *const c_void,
    strides: *const usize,
    memory: amric_memory,
    compressed: *mut *mut amric_buffer,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe {
        create(compressed, || {
            let (context, options) = (working(context)?, one(options, "options")?);
            let shape = triple(shape, "shape")?;
            if !shape.iter().all(|side| (1..=MAX_INDEX as usize).contains(side)) {
                return Err(usage(format!("the shape {shape:?} is empty or too large")));
            }
            let (cells, precision) = (IndexBox::with_shape([0; 3], shape), precision(value_type)?);
            let values = Given { first: values, strides, memory }.values(cells, precision, 1)?;
            compress_array(&mut context.engine, cells, precision, values, &options.0)
                .map(amric_buffer)
        })
    }
}

/// Tells the type and shape of a compressed array. Either result may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_array_describe(
    bytes: *const c_void,
    size: usize,
    value_type: *mut amric_type,
    shape: *mut usize,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let array = CompressedArray::open(items(bytes.cast(), size, "bytes")?)?;
        give(value_type, type_of(array.precision));
        give(shape.cast(), array.cells.shape());
        Ok(())
    })
}

/// Restores an array, with no gaps, into host memory with room for `capacity` values of its type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_array_restore(
    bytes: *const c_void,
    size: usize,
    value_type: amric_type,
    values: *mut c_void,
    capacity: usize,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let array = CompressedArray::open(items(bytes.cast(), size, "bytes")?)?;
        with_real!(precision(value_type)?, T => {
            array.restore(items_mut(values.cast::<T>(), capacity, "values")?)
        })
    })
}

/// The bytes of a buffer, which last as long as it does, or NULL for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_buffer_data(buffer: *const amric_buffer) -> *const c_void {
    // SAFETY: the header's contract.
    unsafe { one(buffer, "buffer") }.map_or(std::ptr::null(), |buffer| buffer.0.as_ptr().cast())
}

/// The number of bytes in a buffer, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_buffer_size(buffer: *const amric_buffer) -> usize {
    // SAFETY: the header's contract.
    unsafe { one(buffer, "buffer") }.map_or(0, |buffer| buffer.0.len())
}

/// Frees a buffer. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_buffer_free(buffer: *mut amric_buffer) {
    // SAFETY: the header's contract.
    unsafe { free(buffer) }
}

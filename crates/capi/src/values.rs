//! The caller's arrays of values, in host or device memory.

use crate::pointers::{items, one};
use crate::status::usage;
use amric::{BoxValues, IndexBox, Precision, Result};
use amric_core::with_real;
use std::ffi::{c_int, c_void};

/// The type of values.
pub type amric_type = c_int;

/// float.
pub const AMRIC_F32: amric_type = 32;
/// double.
pub const AMRIC_F64: amric_type = 64;

/// Where values lie.
pub type amric_memory = c_int;

/// In memory that the CPU can read.
pub const AMRIC_HOST_MEMORY: amric_memory = 0;
/// In the memory of the context's CUDA device. amric waits for all work there before it reads.
pub const AMRIC_DEVICE_MEMORY: amric_memory = 1;

pub fn precision(kind: amric_type) -> Result<Precision> {
    match kind {
        AMRIC_F32 => Ok(Precision::F32),
        AMRIC_F64 => Ok(Precision::F64),
        _ => Err(usage(format!("{kind} is not AMRIC_F32 or AMRIC_F64"))),
    }
}

pub fn type_of(precision: Precision) -> amric_type {
    8 * precision.bytes() as amric_type
}

/// Values as C describes them.
pub struct Given {
    pub first: *const c_void,
    /// Four strides, or NULL for no gaps.
    pub strides: *const usize,
    pub memory: amric_memory,
}

impl Given {
    /// The values of this many `fields` on `cells`. They must outlive their use.
    pub unsafe fn values(
        self,
        cells: IndexBox,
        precision: Precision,
        fields: usize,
    ) -> Result<BoxValues<'static>> {
        let ([nx, ny, nz], Self { first, strides, memory }) = (cells.shape(), self);
        let strides = match strides.is_null() {
            true => [1, nx, nx.saturating_mul(ny), cells.cells()],
            // SAFETY: promised by the caller.
            false => *unsafe { one(strides.cast::<[usize; 4]>(), "strides") }?,
        };
        let reach =
            |(count, stride): (usize, usize)| count.saturating_sub(1).saturating_mul(stride);
        let reaches = [nx, ny, nz, fields].into_iter().zip(strides).map(reach);
        let count = reaches.fold(1, usize::saturating_add);
        // SAFETY: the caller has promised values as far as the strides reach, left unchanged.
        let values = unsafe {
            match memory {
                AMRIC_HOST_MEMORY => with_real!(precision, T => {
                    BoxValues::host(cells, items(first.cast::<T>(), count, "values")?)
                }),
                AMRIC_DEVICE_MEMORY if first.is_null() => return Err(usage("values is NULL")),
                AMRIC_DEVICE_MEMORY => BoxValues::device(cells, precision, first as u64),
                _ => return Err(usage(format!("{memory} is no kind of memory"))),
            }
        };
        Ok(values.with_strides(strides))
    }
}

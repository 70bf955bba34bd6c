//! The CUDA source of the `fast` codec, and the type of each kernel's tasks.

mod declare;
mod records;

pub(crate) use declare::Ptr;
pub(crate) use records::*;

use crate::driver::{self, Compiled};
use crate::error::Result;
use std::ffi::CStr;
use std::marker::PhantomData;

/// The source files by name, each after those that it uses.
pub const SOURCES: [(&str, &str); 6] = [
    ("common.cu", include_str!("common.cu")),
    ("cells.cu", include_str!("cells.cu")),
    ("quantize.cu", include_str!("quantize.cu")),
    ("residuals.cu", include_str!("residuals.cu")),
    ("huffman.cu", include_str!("huffman.cu")),
    ("restore.cu", include_str!("restore.cu")),
];

/// Compiles the kernels for a compute capability, such as 90 for 9.0. This needs no GPU.
pub fn compile(capability: u32) -> Result<Compiled> {
    let files = SOURCES.map(|(name, text)| format!("#line 1 \"{name}\"\n{text}")).concat();
    driver::compile(&[declare::PRELUDE, &constants(), RECORDS, &files].concat(), capability)
}

/// A kernel that works on tasks of type `T`.
pub(crate) struct Kernel<T>(pub(crate) &'static CStr, PhantomData<T>);

const fn kernel<T>(name: &'static CStr) -> Kernel<T> {
    Kernel(name, PhantomData)
}

pub(crate) const FETCH: &CStr = c"fetch";
pub(crate) const PREFIX_SUMS: Kernel<Row> = kernel(c"prefix_sums");
pub(crate) const SURVEY: Kernel<Reading> = kernel(c"survey");
pub(crate) const PICK: Kernel<Reading> = kernel(c"pick");
pub(crate) const GATHER: Kernel<Gathering> = kernel(c"gather");
pub(crate) const QUANTIZE: Kernel<Encoding> = kernel(c"quantize");
pub(crate) const SUM_ERRORS: Kernel<Encoding> = kernel(c"sum_errors");
pub(crate) const PREDICT: Kernel<Encoding> = kernel(c"predict");
pub(crate) const COMPACT: Kernel<Encoding> = kernel(c"compact");
pub(crate) const LIST_RUNS: Kernel<Encoding> = kernel(c"list_runs");
pub(crate) const LIST_WIDE: Kernel<Encoding> = kernel(c"list_wide");
pub(crate) const MEASURE: Kernel<Stream> = kernel(c"measure");
pub(crate) const PACK: Kernel<Stream> = kernel(c"pack");
pub(crate) const UNPACK: Kernel<Stream> = kernel(c"unpack");
pub(crate) const LOCATE: Kernel<Decoding> = kernel(c"locate");
pub(crate) const EXPAND: Kernel<Decoding> = kernel(c"expand");
pub(crate) const SUM_XY: Kernel<Decoding> = kernel(c"sum_xy");
pub(crate) const SUM_Z: Kernel<Decoding> = kernel(c"sum_z");
pub(crate) const PATCH: Kernel<Decoding> = kernel(c"patch");

//! The vector layer that all kernels share.
//!
//! [`dispatch`] compiles a kernel for each instruction set, and runs the one that an [`Isa`] names.
//! A kernel computes in sixteen lanes of 32 bits ([`Floats`], [`Ints`]), or in any vector of
//! `fearless_simd`, or is a plain loop. Every operation is exactly rounded and none is fused, so the
//! instruction set never changes a result.

mod exact;
mod isa;
mod operations;
mod plain;
mod prefetch;
mod row;
mod shuffle;
#[cfg(test)]
mod tests;
mod vectors;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use crate::{apart, dispatch};
pub use exact::{ROUNDER, greater, hold, lesser, load_pair};
#[doc(hidden)]
pub use fearless_simd::dispatch as dispatch_level;
pub use isa::{Isa, align_stack, run_apart};
pub use operations::{InstructionSet, Portable};
pub use prefetch::{AHEAD, prefetch, prefetch_far};
pub use row::{Groups, LANES, LaneSet, Move, NO_SLOT, Row, Slots, Square};
pub use shuffle::{compress, expand, fetch, gather, transpose};
pub use vectors::{Floats, Ints, Mask, Select, Spread};

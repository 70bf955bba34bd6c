//! Rounding, comparing and widening in ways that give the same bits on every device.

use amric_core::{Precision, Real};
use fearless_simd::prelude::*;

/// 1.5 * 2^52. Adding it rounds a number below 2^51 to an integer, and leaves that in the low bits.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// Two vectors of `f64` from as many values as a vector of `f32` has lanes.
#[inline(always)]
pub fn load_pair<S: Simd, T: Real>(simd: S, values: &[T]) -> [S::f64s; 2] {
    match T::PRECISION {
        Precision::F32 => S::f32s::from_slice(simd, bytemuck::cast_slice(values)).widen().into(),
        Precision::F64 => {
            let (low, high) = bytemuck::cast_slice(values).split_at(S::f64s::LEN);
            [S::f64s::from_slice(simd, low), S::f64s::from_slice(simd, high)]
        }
    }
}

/// `a > b ? a : b` in each lane, so `b` if either is NaN. That is one instruction on x86, while
/// the maximum of other processors treats NaN and zeros in ways of its own.
#[inline(always)]
pub fn greater<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if cfg!(target_arch = "x86_64") { a.max(b) } else { a.simd_gt(b).select(a, b) }
}

/// `a < b ? a : b` in each lane; see [`greater`].
#[inline(always)]
pub fn lesser<S: Simd, V: SimdFloat<S>>(a: V, b: V) -> V {
    if cfg!(target_arch = "x86_64") { a.min(b) } else { a.simd_lt(b).select(a, b) }
}

/// `value` held between `low` and `high`, by comparisons that every device makes alike.
#[inline(always)]
pub fn hold(value: f64, low: f64, high: f64) -> f64 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

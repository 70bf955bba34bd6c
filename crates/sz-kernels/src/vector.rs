//! What the vector kernels share: the choice of instruction set, loads, and reused buffers.

use amr_core::{Precision, Real};
use fearless_simd::Level;
use fearless_simd::prelude::*;

/// 1.5 * 2^52. Adding it rounds a number below 2^51 to an integer, and leaves that in the low bits.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// The instruction set that kernels run on; by default the machine's best. It never affects bytes.
#[derive(Clone, Copy, Debug)]
pub struct Isa(pub(crate) Level);

impl Default for Isa {
    fn default() -> Self {
        Self(Level::new())
    }
}

impl Isa {
    /// Every instruction set that this machine has, the best first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            Some(Level::baseline()),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(best)];
        levels.into_iter().flatten().map(Self).collect()
    }
}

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

/// Values to look ahead by, so that memory is fetched while the kernels compute.
pub const AHEAD: usize = 512;

/// Asks for the cache lines of `count` values from `values[at]` on, which need not exist.
#[inline(always)]
pub fn prefetch<T>(values: &[T], at: usize, count: usize) {
    const LINE: usize = 64;
    for offset in (0..count * size_of::<T>()).step_by(LINE) {
        let line = values.as_ptr().wrapping_add(at).cast::<i8>().wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has SSE, and a prefetch of any address is only a hint.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line);
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = line;
    }
}

/// The first `length` items of a buffer that never shrinks. They hold whatever was left there.
#[inline]
pub fn room<T: Copy + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    if buffer.len() < length {
        buffer.resize(length, T::default());
    }
    &mut buffer[..length]
}

/// A reused buffer for values of either precision.
#[derive(Default)]
pub struct Reals(Vec<f64>);

impl Reals {
    /// See [`room`].
    #[inline]
    pub fn room<T: Real>(&mut self, length: usize) -> &mut [T] {
        let words = room(&mut self.0, (length * size_of::<T>()).div_ceil(size_of::<f64>()));
        &mut bytemuck::cast_slice_mut(words)[..length]
    }
}

/// `value` held between `low` and `high`, by comparisons that every device makes alike.
#[inline(always)]
pub fn hold(value: f64, low: f64, high: f64) -> f64 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

//! What the vector kernels share: the choice of instruction set, loads, and reused buffers.

use amric_core::{Precision, Real};
use fearless_simd::Level;
use fearless_simd::prelude::*;

/// 1.5 * 2^52. Adding it rounds a number below 2^51 to an integer, and leaves that in the low bits.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// The instruction set that kernels run on; by default the machine's best. It never affects bytes.
#[derive(Clone, Copy, Debug)]
pub struct Isa {
    pub(crate) level: Level,
    /// Whether `balanced` may use AVX-512, which it can on more processors than `level` knows.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub(crate) widest: bool,
}

impl Default for Isa {
    fn default() -> Self {
        Self { level: Level::new(), widest: true }
    }
}

impl Isa {
    /// Every instruction set that this machine has, the best first.
    pub fn available() -> Vec<Self> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            Some(Level::baseline()),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels: [Option<Level>; 0] = [];
        let narrower = levels.into_iter().flatten().map(|level| Self { level, widest: false });
        std::iter::once(Self::default()).chain(narrower).collect()
    }
}

/// Makes the compiler align the caller's frame, so that no spilled vector straddles cache lines.
#[inline(always)]
pub fn align_stack() {
    #[repr(align(64))]
    struct Line(#[expect(dead_code)] u8);
    let line = std::mem::MaybeUninit::<Line>::uninit();
    std::hint::black_box(&line);
}

/// Evaluates `$body` with `$simd` naming the instruction set of `$level`, and compiled for it.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {
        fearless_simd::dispatch!($level, $simd => {
            $crate::vector::align_stack();
            $body
        })
    };
}
pub(crate) use dispatch;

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

/// Asks for the item `ahead` places after `item`, which need not exist, but only as far as the
/// second cache.
#[inline(always)]
pub fn prefetch_far<T>(item: &T, ahead: usize) {
    let line = std::ptr::from_ref(item).wrapping_add(ahead).cast::<i8>();
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as in `prefetch`.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(line);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = line;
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

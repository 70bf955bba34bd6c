//! The arithmetic on sixteen lanes, as one table: each operation in portable vectors and in AVX-512.
//!
//! The portable vectors use AVX-512 only from Ice Lake on. Many clusters have the two generations
//! before it, where sixteen lanes in two halves are slower.

use super::exact::{greater, lesser};
use super::row::{LANES, LaneSet};
use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};
#[cfg(target_arch = "x86_64")]
use {bytemuck::cast, fearless_simd::Avx2, std::arch::x86_64::*};

/// An instruction set whose sixteen lanes are portable vectors.
#[derive(Clone, Copy, Debug)]
pub struct Portable<S>(pub S);

/// Proof that the processor has AVX-512 as Skylake had it.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy, Debug)]
pub struct Avx512(Avx2);

#[cfg(target_arch = "x86_64")]
impl Avx512 {
    pub(super) fn detect(avx2: Avx2) -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq");
        found.then_some(Self(avx2))
    }
}

/// Unsafe code trusts [`InstructionSet::AVX512`], so no other type may claim it.
mod sealed {
    pub trait Sealed {}
}

impl<S> sealed::Sealed for Portable<S> {}
#[cfg(target_arch = "x86_64")]
impl sealed::Sealed for Avx512 {}

macro_rules! operations {
    (
        $simd:ident;
        $($name:ident($($argument:ident: $kind:ty),*) -> $result:ty = $portable:expr, $avx512:expr;)*
    ) => {
        /// Proof that the processor has an instruction set. Kernels are generic over it, and compute
        /// with [`Floats`](super::Floats) and [`Ints`](super::Ints), or with [`Self::portable`].
        pub trait InstructionSet: Copy + sealed::Sealed {
            /// The same proof in the terms of `fearless_simd`.
            type Portable: Simd;
            /// A vector of floats.
            type F: Copy;
            /// A vector of integers.
            type I: Copy;
            /// A vector of truth values.
            type M: Copy;
            /// Whether the lanes are AVX-512's, which a value of this type then proves to exist.
            const AVX512: bool;

            /// The token for vectors of other lengths and types of lane, such as `f64`.
            fn portable(self) -> Self::Portable;
            /// Runs `body`, compiled for this instruction set.
            fn run<R>(self, body: impl FnOnce() -> R) -> R;
            $(#[doc(hidden)] fn $name(self, $($argument: $kind),*) -> $result;)*
        }

        impl<S: Simd> InstructionSet for Portable<S> {
            type Portable = S;
            type F = f32x16<S>;
            type I = i32x16<S>;
            type M = mask32x16<S>;
            const AVX512: bool = false;

            #[inline(always)]
            fn portable(self) -> S {
                self.0
            }

            #[inline(always)]
            fn run<R>(self, body: impl FnOnce() -> R) -> R {
                self.0.vectorize(body)
            }

            $(#[inline(always)]
            fn $name(self, $($argument: $kind),*) -> $result {
                #[allow(unused_variables)]
                let $simd = self.0;
                $portable
            })*
        }

        #[cfg(target_arch = "x86_64")]
        impl InstructionSet for Avx512 {
            type Portable = Avx2;
            type F = __m512;
            type I = __m512i;
            type M = __mmask16;
            const AVX512: bool = true;

            #[inline(always)]
            fn portable(self) -> Avx2 {
                self.0
            }

            #[inline(always)]
            fn run<R>(self, body: impl FnOnce() -> R) -> R {
                // With all of the AVX2 level, so that its kernels can be inlined.
                #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq")]
                #[target_feature(enable = "bmi1,bmi2,cmpxchg16b,fxsr,lzcnt,movbe,popcnt,xsave")]
                fn with_avx512<R>(body: impl FnOnce() -> R) -> R {
                    body()
                }
                // SAFETY: `detect` has found AVX-512, and the AVX2 level includes the others.
                unsafe { with_avx512(body) }
            }

            $(#[inline(always)]
            #[allow(unused_unsafe)]
            fn $name(self, $($argument: $kind),*) -> $result {
                // SAFETY: `self` proves that the instructions exist, and none takes a pointer.
                unsafe { $avx512 }
            })*
        }
    };
}

operations! {
    simd;
    floats(a: &[f32; LANES]) -> Self::F = f32x16::load_array_ref(simd, a), cast(*a);
    ints(a: &[i32; LANES]) -> Self::I = i32x16::load_array_ref(simd, a), cast(*a);
    mask(a: LaneSet) -> Self::M = mask32x16::from_bitmask(simd, a.into()), a;
    splat_f(a: f32) -> Self::F = f32x16::splat(simd, a), _mm512_set1_ps(a);
    splat_i(a: i32) -> Self::I = i32x16::splat(simd, a), _mm512_set1_epi32(a);
    array_f(a: Self::F) -> [f32; LANES] = a.to_array(), cast(a);
    array_i(a: Self::I) -> [i32; LANES] = a.to_array(), cast(a);
    lanes(a: Self::M) -> LaneSet = a.to_bitmask() as LaneSet, a;
    any(a: Self::M) -> bool = a.any_true(), a != 0;

    bits(a: Self::F) -> Self::I = a.bitcast(), cast(a);
    truncate(a: Self::F) -> Self::I = a.to_int(), _mm512_cvttps_epi32(a);
    float(a: Self::I) -> Self::F = a.to_float(), _mm512_cvtepi32_ps(a);
    reverse(a: Self::I) -> Self::I = a.reverse(), _mm512_permutexvar_epi32(
        _mm512_set_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), a);

    add_f(a: Self::F, b: Self::F) -> Self::F = a + b, _mm512_add_ps(a, b);
    sub_f(a: Self::F, b: Self::F) -> Self::F = a - b, _mm512_sub_ps(a, b);
    mul_f(a: Self::F, b: Self::F) -> Self::F = a * b, _mm512_mul_ps(a, b);
    div_f(a: Self::F, b: Self::F) -> Self::F = a / b, _mm512_div_ps(a, b);
    abs_f(a: Self::F) -> Self::F = a.abs(), _mm512_abs_ps(a);
    // These two give `a` if it is NaN or equals `b`, as a comparison does on any machine.
    min_f(a: Self::F, b: Self::F) -> Self::F = lesser(b, a), _mm512_min_ps(b, a);
    max_f(a: Self::F, b: Self::F) -> Self::F = greater(b, a), _mm512_max_ps(b, a);
    is_number(a: Self::F) -> Self::M = a.simd_eq(a), _mm512_cmp_ps_mask::<_CMP_ORD_Q>(a, a);
    above_f(a: Self::F, b: Self::F) -> Self::M = a.simd_gt(b), _mm512_cmp_ps_mask::<_CMP_GT_OQ>(a, b);
    select_f(m: Self::M, a: Self::F, b: Self::F) -> Self::F = m.select(a, b), _mm512_mask_blend_ps(m, b, a);

    zip_low(a: Self::F, b: Self::F) -> Self::F = a.zip_low(b), _mm512_permutex2var_ps(
        a, cast([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23]), b);
    zip_high(a: Self::F, b: Self::F) -> Self::F = a.zip_high(b), _mm512_permutex2var_ps(
        a, cast([8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31]), b);
    unzip_low(a: Self::F, b: Self::F) -> Self::F = a.unzip_low(b), _mm512_permutex2var_ps(
        a, cast([0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30]), b);
    unzip_high(a: Self::F, b: Self::F) -> Self::F = a.unzip_high(b), _mm512_permutex2var_ps(
        a, cast([1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31]), b);

    add_i(a: Self::I, b: Self::I) -> Self::I = a + b, _mm512_add_epi32(a, b);
    sub_i(a: Self::I, b: Self::I) -> Self::I = a - b, _mm512_sub_epi32(a, b);
    mul_i(a: Self::I, b: Self::I) -> Self::I = a * b, _mm512_mullo_epi32(a, b);
    and_i(a: Self::I, b: Self::I) -> Self::I = a & b, _mm512_and_si512(a, b);
    or_i(a: Self::I, b: Self::I) -> Self::I = a | b, _mm512_or_si512(a, b);
    min_i(a: Self::I, b: Self::I) -> Self::I = a.min(b), _mm512_min_epi32(a, b);
    max_i(a: Self::I, b: Self::I) -> Self::I = a.max(b), _mm512_max_epi32(a, b);
    // Every shift is by less than 32.
    left(a: Self::I, by: u32) -> Self::I = a << by, _mm512_sllv_epi32(a, _mm512_set1_epi32(by as i32));
    right(a: Self::I, by: u32) -> Self::I = a >> by, _mm512_srav_epi32(a, _mm512_set1_epi32(by as i32));
    left_each(a: Self::I, by: Self::I) -> Self::I = a << by, _mm512_sllv_epi32(a, by);
    right_each(a: Self::I, by: Self::I) -> Self::I = a >> by, _mm512_srav_epi32(a, by);
    above_i(a: Self::I, b: Self::I) -> Self::M = a.simd_gt(b), _mm512_cmpgt_epi32_mask(a, b);
    select_i(m: Self::M, a: Self::I, b: Self::I) -> Self::I = m.select(a, b), _mm512_mask_blend_epi32(m, b, a);

    and_m(a: Self::M, b: Self::M) -> Self::M = a & b, a & b;
    or_m(a: Self::M, b: Self::M) -> Self::M = a | b, a | b;
}

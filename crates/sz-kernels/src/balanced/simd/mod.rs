//! Rows of sixteen lanes, the dispatcher, and the operations that portable vectors lack. Each of
//! those has a plain form, which defines it, and faster forms for x86.

pub mod plain;
#[cfg(target_arch = "x86_64")]
mod x86;

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};

/// Blocks that are coded side by side. It is a part of the format, whatever the vector width.
pub const LANES: usize = 16;
/// In place of a slot: there is no such block.
pub const NO_SLOT: u32 = u32::MAX;

pub type Floats<S> = f32x16<S>;
pub type Ints<S> = i32x16<S>;
pub type Mask<S> = mask32x16<S>;
/// One bit for each lane.
pub type LaneSet = u16;
/// A slot (group × [`LANES`] + lane) for each lane.
pub type Slots = [u32; LANES];

/// One number for each lane, on a cache line of its own.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Row(pub [f32; LANES]);

// SAFETY: a `Row` is sixteen `f32`s, which fill its 64 bytes.
unsafe impl bytemuck::Zeroable for Row {}
// SAFETY: as above; there is no padding, and every bit pattern is valid.
unsafe impl bytemuck::Pod for Row {}

impl Row {
    pub const ZERO: Self = Self([0.0; LANES]);
    /// NaN stands for a cell that the chunk does not hold.
    pub const MISSING: Self = Self([f32::NAN; LANES]);

    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S) -> Floats<S> {
        Floats::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, values: Floats<S>) {
        values.store_array(&mut self.0);
    }
}

/// Evaluates `$body` in a function of its own, compiled for the instruction set of `$simd`.
/// A hot loop then has the registers to itself.
macro_rules! apart {
    ($simd:expr, $body:expr) => {{
        #[inline(never)]
        fn call<S: fearless_simd::Simd, R>(simd: S, body: impl FnOnce() -> R) -> R {
            simd.vectorize(body)
        }
        call(
            $simd,
            #[inline(always)]
            || $body,
        )
    }};
}
pub(super) use apart;

/// Evaluates `$body` with `$simd` naming the instruction set of `$level`. On x86 everything below
/// AVX2 shares one copy of the code.
macro_rules! on_simd {
    ($level:expr, $simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = if let Some($simd) = $level.as_avx512() {
            $crate::balanced::simd::apart!($simd, $body)
        } else if let Some($simd) = $level.as_avx2() {
            $crate::balanced::simd::apart!($simd, $body)
        } else {
            let $simd = $level.as_sse2().expect("every x86-64 processor has SSE2");
            $crate::balanced::simd::apart!($simd, $body)
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!($level, $simd => $body);
        result
    }};
}
pub(super) use on_simd;

/// Returns from the calling function with the x86 form of an operation, where there is one.
macro_rules! prefer_x86 {
    ($simd:ident, $avx512:ident, $avx2:ident, $($argument:expr),*) => {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = $simd.level().as_avx512() {
            return x86::$avx512(token, $($argument),*);
        } else if let Some(token) = $simd.level().as_avx2() {
            return x86::$avx2(token, $($argument),*);
        }
        let _ = $simd;
    };
}

/// A row to copy: its index within a group of the source, and its index in the destination.
pub type Move = (u16, u16);

/// Rows that lie group after group.
#[derive(Clone, Copy)]
pub struct Groups<'a> {
    pub rows: &'a [Row],
    pub stride: usize,
}

/// Makes each of `moves`, giving each lane the number of the slot that `from` names for it. Lanes
/// with [`NO_SLOT`] are left as they are.
#[inline(always)]
pub fn fetch<S: Simd>(simd: S, from: &Slots, source: Groups<'_>, moves: &[Move], to: &mut [Row]) {
    prefer_x86!(simd, fetch_avx512, fetch_avx2, from, source, moves, to);
    plain::fetch(from, source, moves, to)
}

/// Hands the first of `words`, in order, to the lanes of `lanes`. The other lanes get anything.
#[inline(always)]
pub fn expand<S: Simd>(simd: S, words: &[u16; LANES], lanes: LaneSet) -> [i32; LANES] {
    prefer_x86!(simd, expand_avx512, expand_avx2, words, lanes);
    plain::expand(words, lanes)
}

/// Writes the low halves of the lanes of `lanes`, in order, to the start of `words`. The other
/// words get anything.
#[inline(always)]
pub fn compress<S: Simd>(simd: S, values: [i32; LANES], lanes: LaneSet, words: &mut [u16; LANES]) {
    prefer_x86!(simd, compress_avx512, compress_avx2, values, lanes, words);
    plain::compress(values, lanes, words)
}

/// Looks each lane up in `table`, modulo its length, which is a power of two.
#[inline(always)]
pub fn gather<S: Simd, const N: usize>(
    simd: S,
    table: &[i32; N],
    at: [i32; LANES],
) -> [i32; LANES] {
    const { assert!(N.is_power_of_two() && N <= i32::MAX as usize) };
    prefer_x86!(simd, gather_avx512, gather_avx2, table, at);
    plain::gather(table, at)
}

/// Transposes the square whose rows are `from[source(i)]` into the rows `to[target(i)]`.
#[inline(always)]
pub fn transpose<S: Simd>(
    simd: S,
    (from, source): (&[Row], &[u16; LANES]),
    (to, target): (&mut [Row], &[u16; LANES]),
) {
    prefer_x86!(simd, transpose_avx512, transpose_avx2, from, source, to, target);
    plain::transpose(from, source, to, target)
}

/// Adding this to a number of at most 2^22 in size leaves no bits for a fraction.
const ROUNDER: f32 = (3 << 22) as f32;

/// Rounds to the nearest whole number, ties to even. The lanes are at most 2^22 in size.
#[inline(always)]
pub fn round<S: Simd>(values: Floats<S>) -> Floats<S> {
    (values + ROUNDER) - ROUNDER
}

/// `values`, with `fallback` where they are missing.
#[inline(always)]
pub fn or_else<S: Simd>(values: Floats<S>, fallback: impl SimdInto<Floats<S>, S>) -> Floats<S> {
    values.simd_eq(values).select(values, fallback.simd_into(values.simd))
}

#[inline(always)]
pub fn mask<S: Simd>(simd: S, lanes: LaneSet) -> Mask<S> {
    Mask::from_bitmask(simd, lanes.into())
}

/// The sum of the lanes, always in one order: the upper half is added to the lower, four times.
#[inline(always)]
pub fn total<S: Simd>(values: Floats<S>) -> f32 {
    let (low, high) = values.split();
    let (low, high) = (low + high).split();
    let [a, b, c, d] = (low + high).to_array();
    (a + c) + (b + d)
}

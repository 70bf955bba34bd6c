//! Vectors of eight lanes. Every operation on them is exact or exactly rounded, and none is fused,
//! so the instruction set never changes a result.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u32x8};

pub const LANES: usize = 8;

/// A vector in memory.
pub type Row = [i32; LANES];

#[inline(always)]
pub fn load<S: Simd>(simd: S, row: &Row) -> i32x8<S> {
    i32x8::from_slice(simd, row)
}

#[inline(always)]
pub fn float<S: Simd>(numbers: i32x8<S>) -> f32x8<S> {
    numbers.to_float()
}

/// The nearest whole numbers, held to 2^30, beyond which instruction sets convert differently.
#[inline(always)]
pub fn whole<S: Simd>(numbers: f32x8<S>) -> i32x8<S> {
    const REACH: f32 = (1 << 30) as f32;
    numbers.max(-REACH).min(REACH).round_ties_even().to_int()
}

/// Half of each lane, taken as unsigned.
#[inline(always)]
pub fn halve<S: Simd>(numbers: i32x8<S>) -> i32x8<S> {
    (numbers.bitcast::<u32x8<S>>() >> 1).bitcast()
}

/// 0, -1, 1, -2 become 0, 1, 2, 3.
#[inline(always)]
pub fn zigzag<S: Simd>(numbers: i32x8<S>) -> i32x8<S> {
    (numbers + numbers) ^ (numbers >> 31)
}

#[inline(always)]
pub fn unzigzag<S: Simd>(numbers: i32x8<S>) -> i32x8<S> {
    halve(numbers) ^ ((numbers << 31) >> 31)
}

/// A table of zeros. Its length is in its type, so that a masked index needs no check.
pub fn zeroed<T: Clone + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().unwrap_or_else(|_| unreachable!("it has N entries"))
}

/// Entries of a table whose length is a power of two.
#[inline(always)]
pub fn gather<S: Simd, const N: usize>(table: &[i32; N], places: i32x8<S>) -> i32x8<S> {
    let mut row: Row = places.into();
    for place in &mut row {
        *place = table[*place as usize % N];
    }
    load(places.simd, &row)
}

/// The instruction set that kernels run on; by default the machine's best.
#[derive(Clone, Copy)]
pub struct Isa(pub fearless_simd::Level);

impl Default for Isa {
    fn default() -> Self {
        Self(fearless_simd::Level::new())
    }
}

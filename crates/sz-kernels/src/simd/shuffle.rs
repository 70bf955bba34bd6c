//! The operations that move numbers between lanes. Each has a plain form, which defines it, and
//! faster forms for x86.

use super::operations::InstructionSet;
use super::plain;
use super::row::{Groups, LANES, LaneSet, Move, Row, Slots, Square};
#[cfg(target_arch = "x86_64")]
use super::x86;

/// Returns from the calling function with the x86 form of an operation, where there is one.
macro_rules! prefer_x86 {
    ($simd:ident, $avx512:ident, $avx2:ident, $($argument:expr),*) => {
        #[cfg(target_arch = "x86_64")]
        if S::AVX512 {
            // SAFETY: the token proves that the processor has AVX-512.
            return unsafe { x86::$avx512($($argument),*) };
        } else if let Some(token) = fearless_simd::Simd::level($simd.portable()).as_avx2() {
            return x86::$avx2(token, $($argument),*);
        }
        let _ = $simd;
    };
}

/// Makes each of `moves`, giving each lane the number of the slot that `from` names for it. Lanes
/// with [`NO_SLOT`](super::NO_SLOT) get `blank`, or without one are left as they are.
#[inline(always)]
pub fn fetch<S: InstructionSet>(
    simd: S,
    from: &Slots,
    source: Groups<'_>,
    moves: &[Move],
    to: &mut [Row],
    blank: Option<f32>,
) {
    prefer_x86!(simd, fetch_avx512, fetch_avx2, from, source, moves, to, blank);
    plain::fetch(from, source, moves, to, blank)
}

/// Hands the first of `words`, in order, to the lanes of `lanes`. The other lanes get anything.
#[inline(always)]
pub fn expand<S: InstructionSet>(simd: S, words: &[u16; LANES], lanes: LaneSet) -> [i32; LANES] {
    prefer_x86!(simd, expand_avx512, expand_avx2, words, lanes);
    plain::expand(words, lanes)
}

/// Writes the low halves of the lanes of `lanes`, in order, to the start of `words`. The other
/// words get anything.
#[inline(always)]
pub fn compress<S: InstructionSet>(
    simd: S,
    values: [i32; LANES],
    lanes: LaneSet,
    words: &mut [u16; LANES],
) {
    prefer_x86!(simd, compress_avx512, compress_avx2, values, lanes, words);
    plain::compress(values, lanes, words)
}

/// Looks each lane up in `table`, modulo its length, which is a power of two.
#[inline(always)]
pub fn gather<S: InstructionSet, const N: usize>(
    simd: S,
    table: &[i32; N],
    at: [i32; LANES],
) -> [i32; LANES] {
    const { assert!(N.is_power_of_two() && N <= i32::MAX as usize) };
    prefer_x86!(simd, gather_avx512, gather_avx2, table, at);
    plain::gather(table, at)
}

/// Transposes one square into another.
#[inline(always)]
pub fn transpose<S: InstructionSet>(simd: S, from: Square<'_, &[Row]>, to: Square<'_, &mut [Row]>) {
    prefer_x86!(simd, transpose_avx512, transpose_avx2, from.rows, from.picks, to.rows, to.picks);
    plain::transpose(from.rows, from.picks, to.rows, to.picks)
}

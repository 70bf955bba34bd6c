//! The lane operations in AVX-512, and in AVX2 on two halves of eight lanes.

use super::plain;
use super::row::{Groups, LANES, LaneSet, Move, NO_SLOT, Row, Slots};
use bytemuck::cast;
use fearless_simd::kernel;
use std::arch::x86_64::*;

const HALF: usize = LANES / 2;

/// The permutations that stand in for AVX-512's expand and compress, for each set of eight lanes.
struct Shuffles {
    /// How many of the set's lanes lie below each lane.
    ranks: [[u8; HALF]; 256],
    /// The set's lanes, in order.
    members: [[u8; HALF]; 256],
}

static SHUFFLES: Shuffles = {
    let [mut ranks, mut members] = [[[0; HALF]; 256]; 2];
    let mut i = 0;
    while i < 256 * HALF {
        let (set, lane) = (i / HALF, i % HALF);
        let rank = (set & ((1 << lane) - 1)).count_ones();
        ranks[set][lane] = rank as u8;
        members[set][rank as usize] = lane as u8;
        i += 1;
    }
    Shuffles { ranks, members }
};

#[inline(always)]
fn halves(row: &mut Row) -> &mut [__m256; 2] {
    bytemuck::cast_mut(row)
}

/// The slots nearly always lie in two groups, so one round over the moves serves two.
#[inline]
#[target_feature(enable = "avx512f")]
pub fn fetch_avx512(
    from: &Slots,
    source: Groups<'_>,
    moves: &[Move],
    to: &mut [Row],
    mut blank: Option<f32>,
) {
    let slots: __m512i = cast(*from);
    let groups = _mm512_srli_epi32::<4>(slots);
    let mut left = _mm512_cmpneq_epi32_mask(slots, _mm512_set1_epi32(NO_SLOT as i32));
    while left != 0 || blank.is_some() {
        let mut next = || {
            let group =
                from.get(left.trailing_zeros() as usize).map_or(0, |&slot| slot as usize / LANES);
            let lanes = left & _mm512_cmpeq_epi32_mask(groups, _mm512_set1_epi32(group as i32));
            left &= !lanes;
            (lanes, &source.rows[group * source.stride..][..source.stride])
        };
        let ((lanes, rows), (other_lanes, other_rows)) = (next(), next());
        let merge = |old: __m512, row: u16| {
            let new = _mm512_mask_permutexvar_ps(old, lanes, slots, cast(rows[usize::from(row)]));
            let other = cast(other_rows[usize::from(row)]);
            cast(_mm512_mask_permutexvar_ps(new, other_lanes, slots, other))
        };
        let blank = blank.take().map(|blank| _mm512_set1_ps(blank));
        for &Move { from: row, to: place } in moves {
            let place = &mut to[usize::from(place)];
            *place = merge(blank.unwrap_or(cast(*place)), row);
        }
    }
}

kernel!(
    #[inline(always)]
    pub fn fetch_avx2(
        _t: Avx2,
        from: &Slots,
        source: Groups<'_>,
        moves: &[Move],
        to: &mut [Row],
        blank: Option<f32>,
    ) {
        plain::clear(moves, to, blank);
        for (half, from) in from.as_chunks::<HALF>().0.iter().enumerate() {
            let slots: __m256i = cast(*from);
            let octets = _mm256_srli_epi32::<3>(slots);
            let none = _mm256_cmpeq_epi32(slots, _mm256_set1_epi32(NO_SLOT as i32));
            let mut left = !_mm256_movemask_ps(cast(none)) as u8;
            while left != 0 {
                let octet = from[left.trailing_zeros() as usize] as usize / HALF;
                let lanes = cast(_mm256_cmpeq_epi32(octets, _mm256_set1_epi32(octet as i32)));
                left &= !_mm256_movemask_ps(lanes) as u8;
                let rows: &[[__m256; 2]] =
                    bytemuck::cast_slice(&source.rows[octet / 2 * source.stride..]);
                for &Move { from: row, to: place } in moves {
                    let moved = _mm256_permutevar8x32_ps(rows[usize::from(row)][octet % 2], slots);
                    let place = &mut halves(&mut to[usize::from(place)])[half];
                    *place = _mm256_blendv_ps(*place, moved, lanes);
                }
            }
        }
    }
);

#[inline]
#[target_feature(enable = "avx512f")]
pub fn expand_avx512(words: &[u16; LANES], lanes: LaneSet) -> [i32; LANES] {
    let words = _mm512_cvtepu16_epi32(cast(*words));
    cast(_mm512_mask_expand_epi32(words, lanes, words))
}

kernel!(
    #[inline(always)]
    pub fn expand_avx2(_t: Avx2, words: &[u16; LANES], lanes: LaneSet) -> [i32; LANES] {
        let half = |set: u8, first: usize| {
            let words = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[first..][..HALF]));
            let ranks = _mm_cvtsi64_si128(cast(SHUFFLES.ranks[usize::from(set)]));
            _mm256_permutevar8x32_epi32(_mm256_cvtepu16_epi32(words), _mm256_cvtepu8_epi32(ranks))
        };
        let [low, high] = lanes.to_le_bytes();
        cast([half(low, 0), half(high, low.count_ones() as usize)])
    }
);

#[inline]
#[target_feature(enable = "avx512f")]
pub fn compress_avx512(values: [i32; LANES], lanes: LaneSet, words: &mut [u16; LANES]) {
    let values = cast(values);
    *words = cast(_mm512_cvtepi32_epi16(_mm512_mask_compress_epi32(values, lanes, values)));
}

kernel!(
    #[inline(always)]
    pub fn compress_avx2(_t: Avx2, values: [i32; LANES], lanes: LaneSet, words: &mut [u16; LANES]) {
        let half = |set: u8, values: __m256i| {
            let members = _mm_cvtsi64_si128(cast(SHUFFLES.members[usize::from(set)]));
            let picked = _mm256_permutevar8x32_epi32(values, _mm256_cvtepu8_epi32(members));
            let [low, high]: [__m128i; 2] =
                cast(_mm256_and_si256(picked, _mm256_set1_epi32(0xffff)));
            cast::<_, [u16; HALF]>(_mm_packus_epi32(low, high))
        };
        let ([low, high], values) = (lanes.to_le_bytes(), cast::<_, [__m256i; 2]>(values));
        words[..HALF].copy_from_slice(&half(low, values[0]));
        words[low.count_ones() as usize..][..HALF].copy_from_slice(&half(high, values[1]));
    }
);

#[inline]
#[target_feature(enable = "avx512f")]
pub fn gather_avx512<const N: usize>(table: &[i32; N], at: [i32; LANES]) -> [i32; LANES] {
    if let ([low, high], []) = table.as_chunks::<LANES>() {
        return cast(_mm512_permutex2var_epi32(cast(*low), cast(at), cast(*high)));
    }
    let at = _mm512_and_si512(cast(at), _mm512_set1_epi32(N as i32 - 1));
    // SAFETY: the mask has left every index between 0 and N - 1.
    cast(unsafe { _mm512_i32gather_epi32::<4>(at, table.as_ptr()) })
}

kernel!(
    /// Single loads, since two gather instructions take 40% of the decoder's inner loop on Skylake.
    #[inline(always)]
    pub fn gather_avx2<const N: usize>(
        _t: Avx2,
        table: &[i32; N],
        at: [i32; LANES],
    ) -> [i32; LANES] {
        let mask = _mm256_set1_epi32(N as i32 - 1);
        let [low, high] = cast(at);
        let at: [u64; HALF] = cast([_mm256_and_si256(low, mask), _mm256_and_si256(high, mask)]);
        let pair = |i: usize| {
            // SAFETY: the mask has left every index between 0 and N - 1. Being volatile, the read
            // goes through memory, which is cheaper than taking the vector apart.
            let [even, odd] = unsafe {
                let both = std::ptr::read_volatile(&at[i]);
                [
                    *table.get_unchecked(both as u32 as usize),
                    *table.get_unchecked((both >> 32) as usize),
                ]
            };
            _mm256_blend_epi32::<0xaa>(_mm256_set1_epi32(even), _mm256_set1_epi32(odd))
        };
        let half = |i: usize| {
            let low = _mm256_blend_epi32::<0xcc>(pair(i), pair(i + 1));
            let high = _mm256_blend_epi32::<0xcc>(pair(i + 2), pair(i + 3));
            _mm256_blend_epi32::<0xf0>(low, high)
        };
        cast([half(0), half(4)])
    }
);

#[inline]
#[target_feature(enable = "avx512f")]
pub fn transpose_avx512(
    from: &[Row],
    source: &[u16; LANES],
    to: &mut [Row],
    target: &[u16; LANES],
) {
    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    let high = _mm512_add_epi32(low, _mm512_set1_epi32(HALF as i32));
    let mut rows = [_mm512_setzero_ps(); LANES];
    for i in 0..LANES {
        rows[i] = cast(from[usize::from(source[i])]);
    }
    // Four perfect shuffles of 256 numbers swap the halves of each index.
    for _ in 0..4 {
        let old = rows;
        for i in 0..HALF {
            rows[2 * i] = _mm512_permutex2var_ps(old[i], low, old[i + HALF]);
            rows[2 * i + 1] = _mm512_permutex2var_ps(old[i], high, old[i + HALF]);
        }
    }
    for i in 0..LANES {
        to[usize::from(target[i])] = cast(rows[i]);
    }
}

kernel!(
    #[inline(always)]
    pub fn transpose_avx2(
        _t: Avx2,
        from: &[Row],
        source: &[u16; LANES],
        to: &mut [Row],
        target: &[u16; LANES],
    ) {
        let from: &[[__m128; 4]] = bytemuck::cast_slice(from);
        for (half, source) in source.as_chunks::<HALF>().0.iter().enumerate() {
            let source = source.map(|row| &from[usize::from(row)]);
            for (quarter, target) in target.as_chunks::<4>().0.iter().enumerate() {
                // Two squares of four, side by side, need no shuffle across their border.
                let pair = |i: usize| _mm256_set_m128(source[i + 4][quarter], source[i][quarter]);
                let (a, b) = (pair(0), pair(1));
                let (c, d) = (pair(2), pair(3));
                let (e, f) = (_mm256_unpacklo_ps(a, c), _mm256_unpacklo_ps(b, d));
                let (g, h) = (_mm256_unpackhi_ps(a, c), _mm256_unpackhi_ps(b, d));
                halves(&mut to[usize::from(target[0])])[half] = _mm256_unpacklo_ps(e, f);
                halves(&mut to[usize::from(target[1])])[half] = _mm256_unpackhi_ps(e, f);
                halves(&mut to[usize::from(target[2])])[half] = _mm256_unpacklo_ps(g, h);
                halves(&mut to[usize::from(target[3])])[half] = _mm256_unpackhi_ps(g, h);
            }
        }
    }
);

//! Rows of sixteen lanes, the dispatcher, and the operations that move numbers between lanes. Each
//! of those has a plain form, which defines it, and faster forms for x86.

mod lanes;
mod operations;
pub mod plain;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use lanes::{Floats, Ints, Mask, Spread};
#[cfg(target_arch = "x86_64")]
pub use operations::Avx512;
pub use operations::{Operations as Simd, Portable};

/// Blocks that are coded side by side. It is a part of the format, whatever the vector width.
pub const LANES: usize = 16;
/// In place of a slot: there is no such block.
pub const NO_SLOT: u32 = u32::MAX;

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
        Floats::load(simd, &self.0)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, values: Floats<S>) {
        self.0 = values.to_array();
    }
}

/// Evaluates `$body` in a function of its own, compiled for the instruction set of `$simd`.
/// A hot loop then has the registers to itself.
macro_rules! apart {
    ($simd:expr, $body:expr) => {{
        #[inline(never)]
        fn call<S: $crate::balanced::simd::Simd, R>(simd: S, body: impl FnOnce() -> R) -> R {
            simd.run(body)
        }
        call(
            $simd,
            #[inline(always)]
            || {
                $crate::vector::align_stack();
                $body
            },
        )
    }};
}
pub(super) use apart;

#[cfg(target_arch = "x86_64")]
impl crate::vector::Isa {
    /// The token for AVX-512, if the processor has it and it may be used.
    pub(super) fn avx512(self) -> Option<Avx512> {
        self.level.as_avx2().filter(|_| self.widest).and_then(Avx512::detect)
    }
}

/// Evaluates `$body` with `$simd` naming the instruction set of `$isa`. On x86 everything below
/// AVX2 shares one copy of the code.
macro_rules! on_simd {
    ($isa:expr, $simd:ident => $body:expr) => {{
        use $crate::balanced::simd::{Portable, apart};
        #[cfg(target_arch = "x86_64")]
        let result = if let Some($simd) = $isa.avx512() {
            apart!($simd, $body)
        } else if let Some($simd) = $isa.level.as_avx2().map(Portable) {
            apart!($simd, $body)
        } else {
            let $simd = Portable($isa.level.as_sse2().expect("every x86-64 processor has SSE2"));
            apart!($simd, $body)
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = $crate::vector::dispatch!($isa.level, simd => {
            let $simd = Portable(simd);
            apart!($simd, $body)
        });
        result
    }};
}
pub(super) use on_simd;

/// Returns from the calling function with the x86 form of an operation, where there is one.
macro_rules! prefer_x86 {
    ($simd:ident, $avx512:ident, $avx2:ident, $($argument:expr),*) => {
        #[cfg(target_arch = "x86_64")]
        match $simd.x86() {
            // SAFETY: the token proves that the processor has AVX-512.
            (Some(_), _) => return unsafe { x86::$avx512($($argument),*) },
            (_, Some(token)) => return x86::$avx2(token, $($argument),*),
            _ => {}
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
pub fn or_else<S: Simd>(values: Floats<S>, fallback: impl Spread<S, Floats<S>>) -> Floats<S> {
    values.is_number().select(values, fallback)
}

/// The sum of the lanes, always in one order: the upper half is added to the lower, four times.
#[inline(always)]
pub fn total<S: Simd>(values: Floats<S>) -> f32 {
    let lanes = values.to_array();
    let [a, b, c, d] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]));
    (a + c) + (b + d)
}

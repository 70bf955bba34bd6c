//! The choice of instruction set at run time, and the one way from that choice into a kernel.

#[cfg(target_arch = "x86_64")]
use super::operations::Avx512;
use super::operations::InstructionSet;
use fearless_simd::Level;

/// The instruction set that kernels run on; by default the machine's best. It never affects bytes.
#[derive(Clone, Copy, Debug)]
pub struct Isa {
    #[doc(hidden)]
    pub level: Level,
    /// Sixteen lanes can use AVX-512 on more processors than `level` knows it on.
    #[doc(hidden)]
    #[cfg(target_arch = "x86_64")]
    pub avx512: Option<Avx512>,
}

impl Default for Isa {
    fn default() -> Self {
        let level = Level::new();
        Self {
            level,
            #[cfg(target_arch = "x86_64")]
            avx512: level.as_avx2().and_then(Avx512::detect),
        }
    }
}

impl Isa {
    /// Every instruction set that this machine has, the best first.
    pub fn available() -> Vec<Self> {
        let best = Self::default();
        #[cfg(target_arch = "x86_64")]
        let narrower = [
            best.level.as_avx2().map(Level::Avx2),
            best.level.as_sse4_2().map(Level::Sse4_2),
            Some(Level::baseline()),
        ]
        .map(|level| level.map(|level| Self { level, avx512: None }));
        #[cfg(not(target_arch = "x86_64"))]
        let narrower: [Option<Self>; 0] = [];
        std::iter::once(best).chain(narrower.into_iter().flatten()).collect()
    }
}

/// Makes the compiler align the caller's frame, so that no spilled vector straddles cache lines.
#[doc(hidden)]
#[inline(always)]
pub fn align_stack() {
    #[repr(align(64))]
    struct CacheLine(#[expect(dead_code)] u8);
    let line = std::mem::MaybeUninit::<CacheLine>::uninit();
    std::hint::black_box(&line);
}

#[doc(hidden)]
#[inline(never)]
pub fn run_apart<S: InstructionSet, R>(simd: S, body: impl FnOnce() -> R) -> R {
    simd.run(body)
}

/// Evaluates `$body` in a function of its own, compiled for the [`InstructionSet`] `$simd`. Inside
/// a larger kernel, a hot loop then has the registers to itself.
#[macro_export]
macro_rules! apart {
    ($simd:expr, $body:expr) => {
        $crate::simd::run_apart(
            $simd,
            #[inline(always)]
            || {
                $crate::simd::align_stack();
                $body
            },
        )
    };
}

/// Evaluates a kernel, compiled for the instruction set of an [`Isa`]. That reaches only as far as
/// calls are inlined, so kernels are `#[inline(always)]`.
///
/// | Form | The kernel computes with |
/// |---|---|
/// | `dispatch!(isa, simd => ..)` | Sixteen lanes of 32 bits; `simd` is an [`InstructionSet`] |
/// | `dispatch!(isa, portable simd => ..)` | Any vector of `fearless_simd`, whose token `simd` is |
/// | `dispatch!(isa, _ => ..)` | Plain loops, which the compiler vectorizes |
///
/// Before Ice Lake only the first form uses AVX-512: there it makes the others a tenth slower.
#[macro_export]
macro_rules! dispatch {
    ($isa:expr, _ => $body:expr) => {
        $crate::dispatch!($isa, portable _simd => $body)
    };
    ($isa:expr, portable $simd:ident => $body:expr) => {
        $crate::simd::dispatch_level!($isa.level, $simd => {
            $crate::simd::align_stack();
            $body
        })
    };
    ($isa:expr, $simd:ident => $body:expr) => {{
        use $crate::simd::Portable;
        let isa: $crate::simd::Isa = $isa;
        // Everything below AVX2 shares one copy of the code.
        #[cfg(target_arch = "x86_64")]
        let result = if let Some($simd) = isa.avx512 {
            $crate::apart!($simd, $body)
        } else if let Some($simd) = isa.level.as_avx2().map(Portable) {
            $crate::apart!($simd, $body)
        } else {
            let $simd = Portable(isa.level.as_sse2().expect("every x86-64 processor has SSE2"));
            $crate::apart!($simd, $body)
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = $crate::dispatch!(isa, portable simd => {
            let $simd = Portable(simd);
            $crate::apart!($simd, $body)
        });
        result
    }};
}

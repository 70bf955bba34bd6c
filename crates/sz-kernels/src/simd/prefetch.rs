//! Hints that fetch memory while the kernels compute.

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

//! The floating-point environment that the codecs need, inside programs that have set another.
//!
//! The bound and the bytes rest on rounding to nearest with subnormals kept, and the codecs compare
//! NaN and overflow on purpose. Simulations often flush to zero, or trap those operations.

use std::ffi::c_int;

/// Room for any platform's `fenv_t`.
#[repr(C, align(16))]
struct Environment([u8; 128]);

unsafe extern "C" {
    fn fegetenv(into: *mut Environment) -> c_int;
    fn fesetenv(from: *const Environment) -> c_int;
    #[cfg(target_vendor = "apple")]
    static _FE_DFL_ENV: Environment;
}

/// C's `FE_DFL_ENV`.
fn default_environment() -> *const Environment {
    #[cfg(target_vendor = "apple")]
    return &raw const _FE_DFL_ENV;
    #[cfg(not(target_vendor = "apple"))]
    std::ptr::without_provenance(usize::MAX)
}

impl Drop for Environment {
    fn drop(&mut self) {
        // SAFETY: `fegetenv` filled it.
        unsafe { fesetenv(self) };
    }
}

/// Does `work` in the default environment, and then puts the caller's back, flags included. Threads
/// that `work` starts inherit the default.
pub fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    /// Keeps the compiler from moving arithmetic across the switch.
    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        std::hint::black_box(work)()
    }
    let mut callers = Environment([0; 128]);
    // SAFETY: there is room for an `fenv_t`, and the default is what Rust code expects.
    unsafe {
        fegetenv(&mut callers);
        fesetenv(default_environment());
    }
    apart(work)
}

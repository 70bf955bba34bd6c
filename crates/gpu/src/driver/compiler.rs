//! Compiling CUDA source with NVRTC, which needs no GPU.

use crate::error::{Failure, Result};
use cudarc::nvrtc::sys::{self, nvrtcProgram, nvrtcResult};
use std::ffi::{CString, c_char};
use std::ptr::{null, null_mut};

/// Device code, with what the compiler said about it.
pub struct Compiled {
    /// Machine code, or PTX if the device is newer than the compiler.
    pub image: Vec<u8>,
    /// Warnings, and each kernel's registers and spills.
    pub log: String,
}

/// NVRTC's handle on one piece of source.
struct Unit(nvrtcProgram);

type SizeOf = unsafe fn(nvrtcProgram, *mut usize) -> nvrtcResult;
type BytesOf = unsafe fn(nvrtcProgram, *mut c_char) -> nvrtcResult;

impl Unit {
    /// # Safety
    /// `size` must give the number of bytes that `bytes` writes.
    unsafe fn output(&self, size: SizeOf, bytes: BytesOf) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the program is alive, and the buffer has the size that NVRTC asked for.
        unsafe {
            check(size(self.0, &mut len))?;
            let mut out = vec![0u8; len];
            check(bytes(self.0, out.as_mut_ptr().cast()))?;
            Ok(out)
        }
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: the program is not used again.
        let _ = unsafe { sys::nvrtcDestroyProgram(&mut self.0) };
    }
}

fn check(status: nvrtcResult) -> Result<()> {
    Ok(status.result().map_err(|_| Failure::Compile(format!("{status:?}")))?)
}

/// The compute capabilities that the installed NVRTC knows.
fn capabilities() -> Result<Vec<u32>> {
    // cudarc panics on a missing library or function, so look for the newest one that is used.
    // SAFETY: loading NVRTC has no preconditions, and the symbol is not called.
    let present = unsafe {
        sys::is_culib_present()
            && sys::culib().get::<extern "C" fn()>(c"nvrtcGetSupportedArchs").is_ok()
    };
    if !present {
        return Err(Failure::NoCompiler.into());
    }
    let mut count = 0;
    // SAFETY: the list has the length that NVRTC asked for.
    unsafe {
        check(sys::nvrtcGetNumSupportedArchs(&mut count))?;
        let mut known = vec![0u32; count as usize];
        check(sys::nvrtcGetSupportedArchs(known.as_mut_ptr().cast()))?;
        Ok(known)
    }
}

/// The installed NVRTC, set up for one kind of device.
pub(crate) struct Compiler {
    /// The compute capability to compile for: the device's, or the nearest below that NVRTC knows.
    target: u32,
    /// Whether that is the device's own, so that machine code can be made, and not only PTX.
    is_native: bool,
}

impl Compiler {
    /// The compiler for a device of this compute capability, such as 90 for 9.0.
    pub(crate) fn new(capability: u32) -> Result<Self> {
        let known = capabilities()?.into_iter();
        let Some(target) = known.filter(|known| *known <= capability).max() else {
            let (major, minor) = (capability / 10, capability % 10);
            let reason = format!("NVRTC has no compute capability {major}.{minor}");
            return Err(Failure::Compile(reason).into());
        };
        Ok(Self { target, is_native: target == capability })
    }

    fn options(&self) -> [String; 4] {
        let kind = if self.is_native { "sm" } else { "compute" };
        let target = format!("-arch={kind}_{}", self.target);
        // A fused multiply-add would round differently from the CPU.
        [&target, "--fmad=false", "--std=c++17", "--ptxas-options=-v"].map(String::from)
    }

    /// All that decides the compiled code, apart from the source.
    pub(crate) fn identity(&self) -> Result<String> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: NVRTC is loaded, and the pointers are to locals.
        check(unsafe { sys::nvrtcVersion(&mut major, &mut minor) })?;
        Ok(format!("NVRTC {major}.{minor} {}\n", self.options().join(" ")))
    }

    pub(crate) fn compile(&self, source: &str) -> Result<Compiled> {
        let text = |text: &String| CString::new(&**text).expect("source and options are text");
        let (source, options) = (text(&source.to_owned()), self.options().each_ref().map(text));
        let options = options.each_ref().map(|option| option.as_ptr());
        let mut handle = null_mut();
        // SAFETY: the C strings outlive the calls, and each pair of getters belongs together.
        unsafe {
            let source = source.as_ptr();
            check(sys::nvrtcCreateProgram(&mut handle, source, null(), 0, null(), null()))?;
            let unit = Unit(handle);
            let status = sys::nvrtcCompileProgram(handle, options.len() as i32, options.as_ptr());
            let log = unit.output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog)?;
            let log = String::from_utf8_lossy(&log).trim_end_matches('\0').to_owned();
            check(status).map_err(|_| Failure::Compile(format!("{status:?}\n{log}")))?;
            let image = if self.is_native {
                unit.output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN)?
            } else {
                unit.output(sys::nvrtcGetPTXSize, sys::nvrtcGetPTX)?
            };
            Ok(Compiled { image, log })
        }
    }
}

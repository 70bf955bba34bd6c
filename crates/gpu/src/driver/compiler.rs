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

struct Program(nvrtcProgram);

type SizeOf = unsafe fn(nvrtcProgram, *mut usize) -> nvrtcResult;
type BytesOf = unsafe fn(nvrtcProgram, *mut c_char) -> nvrtcResult;

impl Program {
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

impl Drop for Program {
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

/// Compiles `source` for a device of this compute capability, such as 90 for 9.0.
pub(crate) fn compile(source: &str, capability: u32) -> Result<Compiled> {
    let Some(nearest) = capabilities()?.into_iter().filter(|known| *known <= capability).max()
    else {
        let (major, minor) = (capability / 10, capability % 10);
        return Err(
            Failure::Compile(format!("NVRTC has no compute capability {major}.{minor}")).into()
        );
    };
    let native = nearest == capability;
    let text = |text: &str| CString::new(text).map_err(|error| Failure::Compile(error.to_string()));
    let target = text(&format!("-arch={}_{nearest}", if native { "sm" } else { "compute" }))?;
    // A fused multiply-add would round differently from the CPU.
    let options = [&*target, c"--fmad=false", c"--std=c++17", c"--ptxas-options=-v"];
    let options = options.map(|option| option.as_ptr());
    let source = text(source)?;
    let mut handle = null_mut();
    // SAFETY: the C strings outlive the calls, and each pair of getters belongs together.
    unsafe {
        check(sys::nvrtcCreateProgram(&mut handle, source.as_ptr(), null(), 0, null(), null()))?;
        let program = Program(handle);
        let status = sys::nvrtcCompileProgram(handle, options.len() as i32, options.as_ptr());
        let log = program.output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog)?;
        let log = String::from_utf8_lossy(&log).trim_end_matches('\0').to_owned();
        check(status).map_err(|_| Failure::Compile(format!("{status:?}\n{log}")))?;
        let image = if native {
            program.output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN)?
        } else {
            program.output(sys::nvrtcGetPTXSize, sys::nvrtcGetPTX)?
        };
        Ok(Compiled { image, log })
    }
}

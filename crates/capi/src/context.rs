//! The threads, GPU and ranks that are kept from one write to the next.

use crate::pointers::{create, free, give, one, one_mut, text};
use crate::status::{amric_status, status, usage};
use amric::{Engine, Ranks, Result};
use std::ffi::{CString, c_char, c_int};

/// Where chunks are coded: AMRIC_CPU, AMRIC_CUDA, or the number of a CUDA device from 0 on,
/// modulo the number of devices.
pub type amric_device = c_int;

/// The CPU.
pub const AMRIC_CPU: amric_device = -1;
/// A CUDA device: the ranks of a node take its devices in turn.
pub const AMRIC_CUDA: amric_device = -2;

const MAX_THREADS: usize = 4096;

/// Threads, buffers, a GPU and ranks. Keep it from one write to the next. It serves only the process
/// that made it: a child of fork needs one of its own.
pub struct amric_context {
    pub engine: Engine,
    pub ranks: Ranks,
    pub last_write: LastWrite,
    process: u32,
}

#[derive(Default)]
pub struct LastWrite {
    pub raw_bytes: u64,
    pub archive_bytes: u64,
    pub warnings: Vec<CString>,
}

impl amric_context {
    /// `fork` copies a context, but neither its threads nor its place among the ranks.
    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }
}

/// A context that can do work.
pub unsafe fn working<'a>(context: *mut amric_context) -> Result<&'a mut amric_context> {
    // SAFETY: promised by the caller.
    let context = unsafe { one_mut(context, "context") }?;
    if context.is_inherited() {
        return Err(usage("the context was made before fork; make a new one in this process"));
    }
    Ok(context)
}

fn open(ranks: Ranks, device: amric_device, threads: usize) -> Result<amric_context> {
    #[cfg(target_os = "linux")]
    let _unbound = crate::cores::Unbound::start();
    let threads = if threads == 0 { ranks.threads() } else { threads };
    let engine = amric::internal::guarded(|| match device {
        _ if threads > MAX_THREADS => Err(usage(format!("{threads} threads are too many"))),
        AMRIC_CPU => Engine::cpu(threads),
        AMRIC_CUDA => Engine::cuda(ranks.place_on_node(), threads),
        0.. => Engine::cuda(device as usize, threads),
        _ => Err(usage(format!("{device} is no device"))),
    });
    let (engine, process) = (ranks.agree(engine)?, std::process::id());
    Ok(amric_context { engine, ranks, last_write: LastWrite::default(), process })
}

/// Makes a context for this process alone. 0 threads means one for each core. The threads run on all
/// the process's cores, even if the calling thread is bound to one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_context_new(
    device: amric_device,
    threads: usize,
    context: *mut *mut amric_context,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe { create(context, || open(Ranks::alone(), device, threads)) }
}

/// 1 if this library was built with MPI, and otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn amric_has_mpi() -> c_int {
    cfg!(feature = "mpi").into()
}

/// Collective: makes a context for the ranks of a communicator, given as MPI_Comm_c2f(comm), which
/// it copies. 0 threads means this rank's share of its node's cores. Only the calling thread calls
/// MPI, so MPI_THREAD_FUNNELED is enough. The program must use the MPI that libamric was built with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_context_new_mpi(
    communicator: c_int,
    device: amric_device,
    threads: usize,
    context: *mut *mut amric_context,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe { create(context, || open(ranks_of(communicator)?, device, threads)) }
}

#[cfg(feature = "mpi")]
unsafe fn ranks_of(handle: c_int) -> Result<Ranks> {
    use amric::mpi::{environment, ffi, raw::FromRaw, topology::SimpleCommunicator};
    if !environment::is_initialized() || environment::is_finalized() {
        return Err(usage("MPI is not running; call MPI_Init first"));
    }
    // SAFETY: MPI is running, the caller has promised a communicator's handle, and the copy is ours.
    unsafe {
        let (given, mut copy) = (ffi::RSMPI_Comm_f2c(handle), ffi::RSMPI_COMM_NULL);
        // Open MPI turns an unknown handle into a null pointer.
        let (known, mut is_inter) = (given != copy && given != std::mem::zeroed(), 0);
        let copied = known
            && ffi::MPI_Comm_test_inter(given, &mut is_inter) == 0
            && is_inter == 0
            && ffi::MPI_Comm_dup(given, &mut copy) == 0;
        let ranks = copied.then(|| Ranks::new(&SimpleCommunicator::from_raw(copy)));
        ranks.ok_or_else(|| usage(format!("{handle} is not MPI_Comm_c2f of an intracommunicator")))
    }
}

#[cfg(not(feature = "mpi"))]
unsafe fn ranks_of(_: c_int) -> Result<Ranks> {
    let advice = "this libamric was built without MPI; build it with `--features mpi`";
    Err(amric::internal::error(amric::ErrorKind::Unsupported, advice))
}

/// Tunes writes under MPI. Sizes are in bytes, and a value that makes no sense fails the write.
///   "memory_cap"   the compressed bytes that a rank holds, half of them in a round (256 MiB)
///   "aggregators"  the ranks that write, or 0 for 4 on each node (0)
///   "stripe"       the file system's stripe size (1 MiB)
///   "buffer"       an aggregator's buffer, of at least 4 KiB (32 MiB)
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_context_set(
    context: *mut amric_context,
    name: *const c_char,
    value: u64,
) -> amric_status {
    status(|| {
        // SAFETY: the header's contract.
        let (context, name) = unsafe { (one_mut(context, "context")?, text(name, "name")?) };
        context.ranks.options.set(name, &value.to_string())
    })
}

/// Like amric_context_set, with the value as on the command line, such as "64M".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_context_set_text(
    context: *mut amric_context,
    name: *const c_char,
    value: *const c_char,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        one_mut(context, "context")?.ranks.options.set(text(name, "name")?, text(value, "value")?)
    })
}

/// The sizes of the values and of the archive in the last amric_write, over all ranks. Both are 0
/// if it failed. Either result may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_context_last_write(
    context: *const amric_context,
    raw_bytes: *mut u64,
    archive_bytes: *mut u64,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        let last = &one(context, "context")?.last_write;
        give(raw_bytes, last.raw_bytes);
        give(archive_bytes, last.archive_bytes);
        Ok(())
    })
}

/// One of the warnings of the last amric_write, from 0 on, or NULL after the last. They are the
/// same on all ranks, and last until the next write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_context_warning(
    context: *const amric_context,
    number: usize,
) -> *const c_char {
    // SAFETY: the header's contract.
    let context = unsafe { one(context, "context") }.ok();
    let warning = context.and_then(|context| context.last_write.warnings.get(number));
    warning.map_or(std::ptr::null(), |text| text.as_ptr())
}

/// Frees a context; collective if it has a communicator. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_context_free(context: *mut amric_context) {
    // SAFETY: the header's contract.
    unsafe {
        // In a child of `fork`, it would wait for threads and ranks that are not there.
        if !one(context, "context").is_ok_and(amric_context::is_inherited) {
            free(context);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::status::{AMRIC_ERROR_UNSUPPORTED, AMRIC_ERROR_USAGE};

    #[test]
    fn a_communicator_needs_an_mpi_that_is_built_in_and_running() {
        let mut context = std::ptr::dangling_mut();
        // SAFETY: the place for the result is valid.
        let code = unsafe { amric_context_new_mpi(0, AMRIC_CPU, 1, &mut context) };
        let expected =
            if amric_has_mpi() == 1 { AMRIC_ERROR_USAGE } else { AMRIC_ERROR_UNSUPPORTED };
        assert_eq!((code, context), (expected, std::ptr::null_mut()));
    }
}

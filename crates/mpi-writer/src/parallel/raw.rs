//! Safe functions over the calls that rsmpi lacks: MPI-IO, and messages of scattered blocks.
//!
//! An error on a communicator ends the job, so only the calls on files have results.

use mpi::ffi;
use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;
use std::ffi::{CStr, CString, c_int};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The communicator is private, and messages between two ranks arrive in order.
const TAG: c_int = 0;

/// The application may have told its communicator to return errors, which rsmpi would ignore.
pub(super) fn abort_on_errors(communicator: &SimpleCommunicator) {
    // SAFETY: both handles are valid.
    unsafe { ffi::MPI_Comm_set_errhandler(communicator.as_raw(), ffi::RSMPI_ERRORS_ARE_FATAL) };
}

fn count(items: usize) -> c_int {
    c_int::try_from(items).expect("windows hold at most MAX_CALL_BYTES")
}

/// A datatype of blocks of bytes.
struct Blocks(ffi::MPI_Datatype);

impl Blocks {
    /// From each block's address or offset, and its length.
    fn new(blocks: impl Iterator<Item = (usize, usize)>) -> Self {
        let (starts, lengths): (Vec<_>, Vec<_>) =
            blocks.map(|(start, length)| (start as ffi::MPI_Aint, count(length))).unzip();
        // SAFETY: both arrays have the length given.
        unsafe {
            let (mut datatype, byte) = (ffi::RSMPI_DATATYPE_NULL, ffi::RSMPI_UINT8_T);
            let (blocks, lengths, starts) =
                (count(starts.len()), lengths.as_ptr(), starts.as_ptr());
            ffi::MPI_Type_create_hindexed(blocks, lengths, starts, byte, &mut datatype);
            ffi::MPI_Type_commit(&mut datatype);
            Self(datatype)
        }
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        // SAFETY: the datatype is ours. MPI keeps it for as long as a transfer or a view uses it.
        unsafe { ffi::MPI_Type_free(&mut self.0) };
    }
}

/// One message: the other rank, and the blocks that it is gathered from or scattered to.
pub(super) type Message<B> = (usize, Vec<B>);

/// Sends and receives all these messages, with no copy of its own. Sends are synchronous, so data
/// never piles up at a rank that is not ready for it.
pub(super) fn exchange(
    communicator: &SimpleCommunicator,
    sends: &[Message<&[u8]>],
    receives: &mut [Message<&mut [u8]>],
) {
    // `MPI_BOTTOM`: the datatypes hold whole addresses.
    let bottom = std::ptr::null_mut();
    let communicator = communicator.as_raw();
    let receives = receives.iter_mut().map(|(rank, blocks)| {
        let blocks = blocks.iter_mut().map(|b| (b.as_mut_ptr().expose_provenance(), b.len()));
        (*rank as c_int, Blocks::new(blocks))
    });
    let sends = sends.iter().map(|(rank, blocks)| {
        let blocks = blocks.iter().map(|b| (b.as_ptr().expose_provenance(), b.len()));
        (*rank as c_int, Blocks::new(blocks))
    });
    let (receives, sends): (Vec<_>, Vec<_>) = (receives.collect(), sends.collect());
    // SAFETY: each datatype covers exactly the slices that it was made from, which stay borrowed
    // until every transfer has finished. Nothing between the first post and the wait can panic.
    unsafe {
        let mut requests = vec![ffi::RSMPI_REQUEST_NULL; receives.len() + sends.len()];
        let pending = count(requests.len());
        let mut slots = requests.iter_mut();
        for ((rank, blocks), request) in receives.iter().zip(&mut slots) {
            ffi::MPI_Irecv(bottom, 1, blocks.0, *rank, TAG, communicator, request);
        }
        for ((rank, blocks), request) in sends.iter().zip(slots) {
            ffi::MPI_Issend(bottom, 1, blocks.0, *rank, TAG, communicator, request);
        }
        ffi::MPI_Waitall(pending, requests.as_mut_ptr(), ffi::RSMPI_STATUSES_IGNORE);
    }
}

fn check(code: c_int) -> Result<(), String> {
    if code == ffi::MPI_SUCCESS as c_int {
        return Ok(());
    }
    let (mut text, mut length) = ([0_u8; ffi::MPI_MAX_ERROR_STRING as usize + 1], 0);
    // SAFETY: `text` has room for the longest error string.
    unsafe { ffi::MPI_Error_string(code, text.as_mut_ptr().cast(), &mut length) };
    Err(CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned())
}

/// Runs a write. Open MPI reports a full disk as a success of too few bytes.
fn check_write(
    bytes: &[u8],
    write: impl FnOnce(c_int, *mut ffi::MPI_Status) -> c_int,
) -> Result<(), String> {
    let (wanted, mut written) = (count(bytes.len()), 0);
    // SAFETY: a status is plain integers, and the write fills it in.
    unsafe {
        let mut status = std::mem::zeroed();
        check(write(wanted, &mut status))?;
        ffi::MPI_Get_count(&status, ffi::RSMPI_UINT8_T, &mut written);
    }
    if written != wanted {
        return Err(format!("only {written} of {wanted} bytes were written; is the disk full?"));
    }
    Ok(())
}

/// Makes sure that the disk has room for a range of the file, where the file system can. No byte
/// changes. `MPI_File_preallocate` is no use here: it reads and rewrites the whole file.
#[cfg(target_os = "linux")]
pub(super) fn allocate(path: &Path, range: Range<u64>) -> Result<(), String> {
    use std::os::fd::AsRawFd;
    let file = std::fs::File::options().write(true).open(path).map_err(|e| e.to_string())?;
    let (start, length) = (range.start as libc::off_t, (range.end - range.start) as libc::off_t);
    // SAFETY: the descriptor is open.
    while unsafe { libc::fallocate(file.as_raw_fd(), 0, start, length) } != 0 {
        let error = std::io::Error::last_os_error();
        match error.raw_os_error() {
            Some(libc::EINTR) => {}
            Some(libc::EOPNOTSUPP | libc::ENOSYS) => break,
            _ => return Err(error.to_string()),
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub(super) fn allocate(_path: &Path, _range: Range<u64>) -> Result<(), String> {
    Ok(())
}

/// An open MPI file. Dropping it is collective.
pub(super) struct File(ffi::MPI_File);

impl File {
    /// Collective: opens an existing file.
    pub fn open(communicator: &SimpleCommunicator, path: &Path) -> Result<Self, String> {
        let name = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // Not write-only: MPI-IO may read around a gap in order to write across it.
        let mode = ffi::MPI_MODE_RDWR as c_int;
        // SAFETY: the handles are valid and `name` is a C string.
        unsafe {
            let (mut file, info) = (ffi::RSMPI_FILE_NULL, ffi::RSMPI_INFO_NULL);
            check(ffi::MPI_File_open(communicator.as_raw(), name.as_ptr(), mode, info, &mut file))?;
            ffi::MPI_File_set_errhandler(file, ffi::RSMPI_ERRORS_RETURN);
            Ok(Self(file))
        }
    }

    /// Writes without the other ranks.
    pub fn write_at(&mut self, offset: u64, bytes: &[u8]) -> Result<(), String> {
        let (offset, start) = (offset as ffi::MPI_Offset, bytes.as_ptr().cast());
        // SAFETY: the file is open, and `length` is that of `bytes`.
        check_write(bytes, |length, status| unsafe {
            ffi::MPI_File_write_at(self.0, offset, start, length, ffi::RSMPI_UINT8_T, status)
        })
    }

    /// Collective: lets this rank see only these rising ranges, or all of the file if there are none.
    pub fn set_view(&mut self, ranges: &[Range<u64>]) -> Result<(), String> {
        let blocks = ranges.iter().map(|r| (r.start as usize, (r.end - r.start) as usize));
        let blocks = (!ranges.is_empty()).then(|| Blocks::new(blocks));
        // SAFETY: the handles are valid.
        check(unsafe {
            let (byte, info) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_INFO_NULL);
            let layout = blocks.as_ref().map_or(byte, |blocks| blocks.0);
            ffi::MPI_File_set_view(self.0, 0, byte, layout, c"native".as_ptr(), info)
        })
    }

    /// Collective: writes to the start of the view.
    pub fn write_all(&mut self, bytes: &[u8]) -> Result<(), String> {
        let start = bytes.as_ptr().cast();
        // SAFETY: the file is open, and `length` is that of `bytes`.
        check_write(bytes, |length, status| unsafe {
            ffi::MPI_File_write_at_all(self.0, 0, start, length, ffi::RSMPI_UINT8_T, status)
        })
    }

    /// Collective: puts everything on the disk and closes the file.
    pub fn close(self) -> Result<(), String> {
        let mut file = std::mem::ManuallyDrop::new(self);
        // SAFETY: the file is open, and is not used again.
        let codes = unsafe { [ffi::MPI_File_sync(file.0), ffi::MPI_File_close(&mut file.0)] };
        codes.into_iter().try_for_each(check)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // A rank that panics is alone, and would wait for the others for ever.
        if !std::thread::panicking() {
            // SAFETY: the file is open, and is not used again.
            unsafe { ffi::MPI_File_close(&mut self.0) };
        }
    }
}

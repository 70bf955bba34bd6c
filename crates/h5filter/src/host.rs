//! Calls into the HDF5 library that called the plugin.
//!
//! A process may hold several HDF5 libraries, and the one in the h5py wheel is hidden from the
//! global symbol table. Identifiers mean something only to the library that made them, so the
//! right one is found on the call stack.

use crate::dataset::Dataset;
use crate::error::Error;
use crate::fill::Fill;
use crate::words::FILTER_ID;
use amric_core::Precision;
use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

/// `hid_t`, from HDF5 1.10 on.
pub(crate) type Id = i64;

const MAX_FRAMES: usize = 32;
/// `H5S_MAX_RANK`.
const MAX_RANK: usize = 32;
/// More `cd_values` than this release reads.
const MAX_WORDS: usize = 32;
/// `H5E_DEFAULT`.
const DEFAULT_ERROR_STACK: Id = 0;
/// `H5D_FILL_VALUE_USER_DEFINED`.
const FILL_VALUE_SET: c_int = 2;
/// `H5D_FILL_TIME_NEVER`.
const NEVER_FILLED: c_int = 1;

/// The library's handle for `dlsym`. It lives no longer than the call from HDF5.
pub(crate) struct Host(*mut c_void);

/// Calls a function of the host, given its C signature. A negative result is an error.
macro_rules! call {
    ($host:expr, $name:ident: fn $signature:tt, $($argument:expr),*) => {{
        let name = stringify!($name);
        let function = std::mem::transmute::<*mut c_void, unsafe extern "C" fn $signature -> c_int>(
            $host.symbol(name)?,
        );
        usize::try_from(function($($argument),*)).map_err(|_| Error::Host(name))
    }};
}

impl Host {
    /// The nearest HDF5 on the call stack, or else whichever the program exports.
    pub fn find() -> Self {
        let mut frames = [null_mut(); MAX_FRAMES];
        // SAFETY: `frames` has room for the number of addresses asked for.
        let count = unsafe { libc::backtrace(frames.as_mut_ptr(), MAX_FRAMES as c_int) };
        let mut libraries = frames.into_iter().take(count as usize).filter_map(Self::holding);
        libraries
            .find(|host| host.symbol("H5Zregister").is_ok())
            .unwrap_or(Self(libc::RTLD_DEFAULT))
    }

    fn holding(address: *mut c_void) -> Option<Self> {
        // SAFETY: all zeros is a valid `Dl_info`, and `dladdr` takes any address. The name is a C
        // string of the loader's, and `RTLD_NOLOAD` runs no new code.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(address, &mut info) == 0 || info.dli_fname.is_null() {
                return None;
            }
            let handle = libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            (!handle.is_null()).then(|| Self(handle))
        }
    }

    fn symbol(&self, name: &'static str) -> Result<*mut c_void, Error> {
        let text = CString::new(name).map_err(|_| Error::Host(name))?;
        // SAFETY: the handle is open or `RTLD_DEFAULT`, and `text` is a C string.
        let address = unsafe { libc::dlsym(self.0, text.as_ptr()) };
        if address.is_null() { Err(Error::Host(name)) } else { Ok(address) }
    }

    /// `name` is one of HDF5's global identifiers.
    fn constant(&self, name: &'static str) -> Result<Id, Error> {
        // SAFETY: these globals are `hid_t`, set before the library can run a filter.
        Ok(unsafe { self.symbol(name)?.cast::<Id>().read() })
    }

    /// Describes a dataset from its creation properties and its datatype.
    pub fn dataset(&self, properties: Id, datatype: Id) -> Result<Dataset, Error> {
        let mut chunk = [0; MAX_RANK];
        // SAFETY: the signature is HDF5's, and `chunk` has room for the rank given.
        let rank = unsafe {
            call!(self, H5Pget_chunk: fn(Id, c_int, *mut u64),
                properties, MAX_RANK as c_int, chunk.as_mut_ptr())?
        };
        for (name, precision, big_endian) in [
            ("H5T_IEEE_F32LE_g", Precision::F32, false),
            ("H5T_IEEE_F32BE_g", Precision::F32, true),
            ("H5T_IEEE_F64LE_g", Precision::F64, false),
            ("H5T_IEEE_F64BE_g", Precision::F64, true),
        ] {
            let known = self.constant(name)?;
            // SAFETY: the signature is HDF5's, which checks identifiers.
            if unsafe { call!(self, H5Tequal: fn(Id, Id), datatype, known)? } > 0 {
                return Dataset::new(precision, big_endian, &chunk[..rank.min(MAX_RANK)]);
            }
        }
        Err(Error::Dataset("only datasets of IEEE float32 or float64 can be compressed"))
    }

    /// What a dataset's creation properties say of its fill value.
    pub fn fill(&self, properties: Id) -> Result<Fill, Error> {
        let (mut state, mut time, mut value) = (0, 0, 0.0);
        let double = self.constant("H5T_NATIVE_DOUBLE_g")?;
        // SAFETY: the signatures are HDF5's, and `value` is of the type asked for.
        unsafe {
            call!(self, H5Pfill_value_defined: fn(Id, *mut c_int), properties, &mut state)?;
            if state == FILL_VALUE_SET {
                call!(self, H5Pget_fill_value: fn(Id, Id, *mut f64),
                    properties, double, &mut value)?;
                return Ok(Fill::of(value));
            }
            call!(self, H5Pget_fill_time: fn(Id, *mut c_int), properties, &mut time)?;
        }
        Ok(if time == NEVER_FILLED { Fill::Untold } else { Fill::None })
    }

    /// The filter's flags and `cd_values`. It must come first, or it would take another filter's
    /// output for numbers and round them.
    pub fn filter(&self, properties: Id) -> Result<(c_uint, Vec<u32>), Error> {
        let (mut flags, mut count, mut values) = (0, MAX_WORDS, vec![0; MAX_WORDS]);
        // SAFETY: the signature is HDF5's, `values` has room for `count` words, and the name and
        // the configuration may be null.
        let first = unsafe {
            call!(self, H5Pget_filter2:
                fn(Id, c_uint, *mut c_uint, *mut usize, *mut c_uint, usize, *mut c_char, *mut c_uint),
                properties, 0, &mut flags, &mut count, values.as_mut_ptr(), 0, null_mut(), null_mut())?
        };
        if first != FILTER_ID as usize {
            return Err(Error::Dataset(
                "this filter must come first; turn off shuffle and the like",
            ));
        }
        values.truncate(count);
        Ok((flags, values))
    }

    /// Replaces the filter's `cd_values`.
    pub fn set_filter(&self, properties: Id, flags: c_uint, values: &[u32]) -> Result<(), Error> {
        // SAFETY: the signature is HDF5's, and the length is that of `values`.
        unsafe {
            call!(self, H5Pmodify_filter: fn(Id, c_int, c_uint, usize, *const c_uint),
                properties, FILTER_ID, flags, values.len(), values.as_ptr())?;
        }
        Ok(())
    }

    /// Puts `message` on HDF5's error stack, where the caller's own error report finds it.
    pub fn push_error(&self, message: &str) -> Result<(), Error> {
        type Text = *const c_char;
        let message = CString::new(message).map_err(|_| Error::Internal)?;
        let class = self.constant("H5E_ERR_CLS_g")?;
        let (major, minor) = (self.constant("H5E_PLINE_g")?, self.constant("H5E_CANTFILTER_g")?);
        // SAFETY: the signature is HDF5's, and the format takes exactly one C string.
        unsafe {
            call!(self, H5Epush2: fn(Id, Text, Text, c_uint, Id, Id, Id, Text, ...),
                DEFAULT_ERROR_STACK, c"libh5z_amric".as_ptr(), c"filter".as_ptr(), 0,
                class, major, minor, c"%s".as_ptr(), message.as_ptr())?;
        }
        Ok(())
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if self.0 != libc::RTLD_DEFAULT {
            // SAFETY: this balances the `dlopen` in `holding`.
            unsafe { libc::dlclose(self.0) };
        }
    }
}

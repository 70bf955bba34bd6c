//! What every raw call needs.

/// Makes a raw call under hdf5-rust's lock, and turns a failure into its error.
macro_rules! call {
    ($call:expr) => {
        hdf5::sync::sync(|| hdf5::h5check($call))
    };
}
pub(super) use call;

pub(super) fn c_name(name: impl Into<Vec<u8>>) -> hdf5::Result<std::ffi::CString> {
    std::ffi::CString::new(name).map_err(|_| "a name holds a zero byte".into())
}

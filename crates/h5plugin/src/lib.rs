//! `libh5z_amric.so`: the two functions by which HDF5 finds a plugin. They have a crate of their
//! own because every shared library that links them would export them, and pass for a plugin.

use h5z_amric::{FILTER_CLASS, FilterClass};
use std::ffi::c_int;

/// `H5PL_TYPE_FILTER`.
const PLUGIN_TYPE: c_int = 0;

#[unsafe(no_mangle)]
extern "C" fn H5PLget_plugin_type() -> c_int {
    PLUGIN_TYPE
}

#[unsafe(no_mangle)]
extern "C" fn H5PLget_plugin_info() -> *const FilterClass {
    &FILTER_CLASS
}

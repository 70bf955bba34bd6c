//! `amric._native`, the compiled half of the Python package. It converts values and releases the
//! GIL. The names, defaults and documentation that users see are in `python/src/amric`, where
//! `_native.pyi` gives the types of what is here.

mod error;
mod geometry;
mod mesh;
mod operations;
mod options;
mod source;
mod species;
mod watch;
mod write;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    use crate::operations::{
        compress, compress_run, decompress, decompress_run, protect, repair, salvage, sweep, verify,
    };
    #[pymodule_export]
    use crate::source::{Source, is_archive};
    #[pymodule_export]
    use crate::write::write;
    #[pymodule_export]
    use crate::{mesh::Mesh, options::filter_values, species::Species};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `amric` command, and returns its exit status.
    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| amric_cli::run(arguments))
    }
}

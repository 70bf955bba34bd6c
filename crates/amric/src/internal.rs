//! What amric's own programs share. It is no part of the stable interface.

use crate::operations::array;
use crate::{BoxValues, CompressOptions, Engine, Error, ErrorKind};
use crate::{IndexBox, Precision, Result};

pub use crate::operations::array::CompressedArray;
#[cfg(feature = "mpi")]
pub use crate::operations::bench::{IoBench, IoReport};
pub use crate::operations::read::Probe;
pub use crate::operations::run::is_only_archives;
pub use crate::output::{Staging, leftovers, make_folder};
pub use crate::pipeline::guarded;
pub use crate::source::Fetch;

/// Values that the engine's threads fetch, a piece of a chunk at a time.
pub fn fetched_values(cells: IndexBox, precision: Precision, from: &dyn Fetch) -> BoxValues<'_> {
    BoxValues::fetched(cells, precision, from)
}

/// The bytes of an array whose `values` have this `precision` and hold `cells`.
pub fn compress_array(
    engine: &mut Engine,
    cells: IndexBox,
    precision: Precision,
    values: BoxValues<'_>,
    options: &CompressOptions,
) -> Result<Vec<u8>> {
    array::compress_array(&engine.workers, cells, precision, values, options)
}

/// Collective: runs the benchmark of writes on ranks of MPI.
#[cfg(feature = "mpi")]
pub fn bench_io(
    engine: &mut Engine,
    ranks: &crate::Ranks,
    bench: &IoBench<'_>,
) -> Result<IoReport> {
    bench.run(&engine.workers, ranks)
}

/// An error of the library's type.
pub fn error(kind: ErrorKind, message: impl Into<String>) -> Error {
    Error::new(kind, message)
}

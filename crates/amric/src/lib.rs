//! Compresses AMR plotfiles into one HDF5 file within a strict error bound, and reads them back.
//!
//! An [`Engine`] does the work on whole files. An [`Archive`] reads parts of one. A running
//! simulation hands an engine a [`Snapshot`], alone or with other [`Ranks`] (cargo feature `mpi`).
//!
//! ```
//! use amric::{Archive, Bound, CompressOptions, Engine, RestoreOptions};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let plotfile = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/nyx32");
//! # let (archive, restored) = (scratch.path().join("a.h5"), scratch.path().join("restored"));
//! let mut engine = Engine::cpu(0)?;
//! let report = engine.compress(plotfile, &archive, &CompressOptions::new(Bound::Rel(1e-3)))?;
//! assert!(report.archive_bytes < report.input_bytes);
//!
//! let archive = Archive::open(&archive)?;
//! let density = archive.field("density")?;
//! let first_box = archive.read_box::<f64>(density, 0, 0)?;
//! assert!(first_box.iter().all(|&value| value > 0.0));
//!
//! engine.decompress(&archive, &restored, &RestoreOptions::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod array;
mod bench;
mod bench_device;
#[cfg(feature = "mpi")]
mod bench_io;
mod bound;
mod chombo;
mod compress;
mod decompress;
mod destination;
mod engine;
mod error;
mod h5;
mod in_situ;
mod info;
mod input;
mod options;
mod pipeline;
mod probe;
mod progress;
mod ranks;
mod region;
mod resume;
mod staging;
mod sweep;
mod verify;
mod write_behind;

pub use amric_core::{Hierarchy, IndexBox, Level, Point, Precision, Real};
pub use amric_kernels::{Covered, Preset};
#[cfg(feature = "mpi")]
pub use amric_mpi_writer::mpi;
pub use archive::Archive;
pub use bench::CodecBenchmark;
pub use bench_device::{DeviceBenchmark, DeviceSpeeds};
pub use bound::Bound;
pub use compress::CompressReport;
pub use decompress::RestoreReport;
pub use engine::{DeviceReport, Engine};
pub use error::{Error, ErrorKind, Result};
pub use h5z_amric::FILTER_ID;
pub use in_situ::{BoxValues, Snapshot};
pub use info::{ArchiveInfo, FieldInfo, Info, LevelInfo};
pub use input::Plotfile;
pub use ndarray;
pub use options::{CompressOptions, Format, RestoreOptions, Selection};
pub use progress::Progress;
pub use ranks::{MpiOptions, MpiReport, Ranks};
pub use sweep::{FieldTrial, Trial};
pub use verify::{Damage, FieldErrors, VerifyReport};

/// What amric's own programs share. It is no part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::archive::metadata::{metadata_of, read_metadata};
    pub use crate::array::{CompressedArray, compress_array};
    #[cfg(feature = "mpi")]
    pub use crate::bench_io::{IoBench, IoReport};
    pub use crate::pipeline::guarded;
    pub use crate::probe::Probe;
    pub use crate::staging::Staging;

    /// An error of the library's type.
    pub fn error(kind: crate::ErrorKind, message: impl Into<String>) -> crate::Error {
        crate::Error::new(kind, message)
    }

    /// The bound that a field of the archive keeps to, without the cost of a whole description.
    pub fn resolved_bound(archive: &crate::Archive, field: usize) -> crate::Bound {
        archive.contents.index.fields[field].resolved
    }

    /// Collective: rank 0's words.
    pub fn broadcast(ranks: &crate::Ranks, words: Vec<u64>) -> Vec<u64> {
        ranks.broadcast(words)
    }
}

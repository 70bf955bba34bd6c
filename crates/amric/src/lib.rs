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

// From the bottom up. A module uses only those before it.
mod error;

mod bound;
mod progress;
mod science;

mod options;

mod pipeline;

mod archive;
mod output;
mod source;

mod ranks;

mod operations;

mod engine;

#[doc(hidden)]
pub mod internal;

pub use amric_core::{Hierarchy, IndexBox, Level, Point, Precision, Real};
pub use amric_kernels::{Covered, Preset};
#[cfg(feature = "mpi")]
pub use amric_mpi_writer::mpi;
pub use archive::Archive;
pub use bound::Bound;
pub use engine::{DeviceReport, Engine};
pub use error::{Error, ErrorKind, Result};
pub use h5z_amric::FILTER_ID;
pub use ndarray;
pub use operations::bench::{CodecBenchmark, DeviceBenchmark, DeviceSpeeds, ParticleBenchmark};
pub use operations::compress::CompressReport;
pub use operations::damage::{ParityCheck, ParityInfo, RepairReport};
pub use operations::decompress::{RestoreReport, SalvageReport};
pub use operations::info::{ArchiveInfo, FieldInfo, Info, LevelInfo, MultiFabInfo, SpeciesInfo};
pub use operations::info::{NeedInfo, Provenance};
pub use operations::read::{BoxNumber, ChunkPiece, Dataset, Mesh, Particles};
pub use operations::run::{
    Batch, BatchItem, BatchReport, BatchStatus, BatchTotals, RunRestoreReport,
};
pub use operations::sweep::{FieldTrial, Trial};
pub use operations::verify::{ComponentErrors, Damage, FieldErrors, VerifyReport};
pub use options::{CompressOptions, Format, ParticleOrder, RestoreOptions, Selection};
pub use progress::Progress;
pub use ranks::{MpiOptions, MpiReport, Ranks};
pub use source::{BoxValues, ParticleColumns, Plotfile, Snapshot, SpeciesLayout};

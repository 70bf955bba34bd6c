//! What compressing came to.

use crate::operations::info::{FieldInfo, MultiFabInfo, SpeciesInfo, ratio};
use crate::operations::verify::VerifyReport;
use crate::pipeline::Index;
use crate::ranks::MpiReport;

/// What compressing came to.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct CompressReport {
    /// The name of the preset that was used.
    pub preset: String,
    /// The size of all the input's files.
    pub input_bytes: u64,
    /// The size of the archive.
    pub archive_bytes: u64,
    /// The size of the fields' values in the input.
    pub raw_bytes: u64,
    /// `raw_bytes` over `archive_bytes`.
    pub ratio: f64,
    /// `input_bytes` over `archive_bytes`: how many times smaller the whole plotfile has become.
    pub whole_ratio: f64,
    /// `raw_bytes` over the size of the fields' chunks.
    pub field_ratio: f64,
    /// The size of particles, extra MultiFabs and other side files in the input.
    pub side_bytes: u64,
    /// The size of those in the archive.
    pub stored_side_bytes: u64,
    /// Whether the archive was read back and checked against the input.
    pub verified: bool,
    /// What that check measured. Under MPI only rank 0 has it.
    pub verification: Option<VerifyReport>,
    /// Each field's bound and ratio.
    pub fields: Vec<FieldInfo>,
    /// The names of the fields that were left out.
    pub omitted: Vec<String>,
    /// Each species of particles.
    pub species: Vec<SpeciesInfo>,
    /// Each extra MultiFab.
    pub extras: Vec<MultiFabInfo>,
    /// If exact particles fill most of the archive, an estimate of its size with their positions
    /// within `cells:1e-2` and their other reals within `rel:1e-3`.
    pub bytes_with_bounded_particles: Option<u64>,
    /// What the user should know before deleting the input.
    pub warnings: Vec<String>,
    /// How the ranks wrote, under MPI.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mpi: Option<MpiReport>,
}

impl CompressReport {
    /// The report on an archive of this size, without its side bytes.
    pub(crate) fn new(index: &Index, archive_bytes: u64) -> Self {
        let own = &index.meshes[0];
        let (raw_bytes, side_bytes) = (own.hierarchy.raw_bytes(), index.other_raw_bytes());
        let input_bytes = index.original_bytes.unwrap_or(raw_bytes + side_bytes);
        Self {
            preset: own.preset.clone(),
            input_bytes,
            archive_bytes,
            raw_bytes,
            ratio: ratio(raw_bytes, archive_bytes),
            whole_ratio: ratio(input_bytes, archive_bytes),
            field_ratio: ratio(raw_bytes, own.stored_bytes()),
            side_bytes,
            stored_side_bytes: index.other_stored_bytes(),
            verified: false,
            verification: None,
            fields: FieldInfo::all(own),
            omitted: index.omitted.clone(),
            species: SpeciesInfo::all(index),
            extras: MultiFabInfo::all(index),
            bytes_with_bounded_particles: None,
            warnings: Vec::new(),
            mpi: None,
        }
    }
}

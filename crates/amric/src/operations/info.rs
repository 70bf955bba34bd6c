//! Descriptions of plotfiles and archives, for people and scripts.

use crate::pipeline::MeshIndex;
use crate::{Archive, Bound, ErrorKind, Format, Hierarchy, Level, Plotfile, Result};
use serde::Serialize;
use std::path::Path;

/// What a plotfile or an archive holds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// The format of the plotfile, or of the archive's original; `None` if it was written in situ.
    pub format: Option<Format>,
    /// The size of all its files.
    pub bytes: u64,
    /// The size of the fields' values, uncompressed.
    pub raw_bytes: u64,
    /// The size of particles and other side files, uncompressed.
    pub side_bytes: u64,
    /// 1, 2 or 3.
    pub dims: usize,
    /// The simulation's time.
    pub time: f64,
    /// The domain's lower corner.
    pub prob_lo: Vec<f64>,
    /// The domain's upper corner.
    pub prob_hi: Vec<f64>,
    /// AMReX's code: 0 Cartesian, 1 cylindrical, 2 spherical.
    pub coordinate_system: i32,
    /// The fields' names.
    pub fields: Vec<String>,
    /// The levels, coarsest first.
    pub levels: Vec<LevelInfo>,
    /// How it is compressed, if it is an archive.
    pub archive: Option<ArchiveInfo>,
}

/// One level. Lists have an entry for each dimension.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LevelInfo {
    /// The first cell of the domain.
    pub domain_lo: Vec<i64>,
    /// The last cell of the domain.
    pub domain_hi: Vec<i64>,
    /// The physical size of a cell.
    pub cell_size: Vec<f64>,
    /// Ghost cells on each side of a box.
    pub ghost: Vec<i64>,
    /// Whether values lie on nodes.
    pub nodal: Vec<bool>,
    /// The number of boxes.
    pub boxes: usize,
    /// The number of values in one field.
    pub cells: u64,
    /// 32 or 64.
    pub bits: usize,
    /// The time step.
    pub step: i64,
}

/// How an archive is compressed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ArchiveInfo {
    /// The version of the archive format.
    pub version: u64,
    /// The name of the preset.
    pub preset: String,
    /// `keep`, or `drop` if lossy fields store no cell that a finer level covers.
    pub covered: String,
    /// The raw bytes over the archive's.
    pub ratio: f64,
    /// The number of chunks over all fields.
    pub chunks: usize,
    /// Whether it holds the Chombo view.
    pub view: bool,
    /// What the side files take in the archive.
    pub stored_side_bytes: u64,
    /// Each field's bound and ratio.
    pub fields: Vec<FieldInfo>,
}

/// How one field is compressed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FieldInfo {
    /// The field's name.
    pub name: String,
    /// The bound that was asked for.
    pub bound: Bound,
    /// What that came to. It is not relative to the range.
    pub resolved_bound: Bound,
    /// Whether every value comes back bit for bit, as those of masks and constants do.
    pub exact: bool,
    /// The original's smallest finite value, if there is one.
    pub min: Option<f64>,
    /// The original's largest finite value, if there is one.
    pub max: Option<f64>,
    /// The size of its chunks.
    pub stored_bytes: u64,
    /// Its raw bytes over those.
    pub ratio: f64,
}

pub(crate) fn ratio(raw_bytes: u64, stored_bytes: u64) -> f64 {
    raw_bytes as f64 / stored_bytes.max(1) as f64
}

impl FieldInfo {
    pub(crate) fn all(index: &MeshIndex) -> Vec<Self> {
        let raw_bytes = index.hierarchy.field_bytes();
        let fields = index.hierarchy.fields.iter().zip(&index.fields);
        fields
            .map(|(name, record)| Self {
                name: name.clone(),
                bound: record.bound,
                resolved_bound: record.resolved,
                exact: record.exact,
                min: Some(record.range.min).filter(|_| !record.range.is_empty()),
                max: Some(record.range.max).filter(|_| !record.range.is_empty()),
                stored_bytes: record.stored_bytes,
                ratio: ratio(raw_bytes, record.stored_bytes),
            })
            .collect()
    }
}

impl Info {
    /// Describes the plotfile or archive at `path`.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        match Archive::open(&path) {
            Err(error) if error.kind() == ErrorKind::Input => Plotfile::open(path)?.info(),
            archive => archive?.info(),
        }
    }

    fn new(hierarchy: &Hierarchy, format: Option<Format>, bytes: u64, side_bytes: u64) -> Self {
        let dims = hierarchy.dims;
        let level = |level: &Level| LevelInfo {
            domain_lo: level.domain.lo[..dims].into(),
            domain_hi: level.domain.hi[..dims].into(),
            cell_size: level.cell_size[..dims].into(),
            ghost: level.ghost[..dims].into(),
            nodal: level.nodal[..dims].into(),
            boxes: level.boxes.len(),
            cells: level.stored_cells(),
            bits: 8 * level.precision.bytes(),
            step: level.step,
        };
        Self {
            format,
            bytes,
            raw_bytes: hierarchy.raw_bytes(),
            side_bytes,
            dims,
            time: hierarchy.time,
            prob_lo: hierarchy.prob_lo[..dims].into(),
            prob_hi: hierarchy.prob_hi[..dims].into(),
            coordinate_system: hierarchy.coordinate_system,
            fields: hierarchy.fields.clone(),
            levels: hierarchy.levels.iter().map(level).collect(),
            archive: None,
        }
    }
}

impl Plotfile {
    /// Describes the plotfile.
    pub fn info(&self) -> Result<Info> {
        let side_bytes = self.origin(false)?.side().bytes();
        Ok(Info::new(self.hierarchy(), Some(self.format()), self.total_bytes(), side_bytes))
    }
}

impl Archive {
    /// Describes the archive.
    pub fn info(&self) -> Result<Info> {
        let (index, origin) = (&self.contents.index, self.origin()?);
        let info = Info::new(
            &index.hierarchy,
            Format::of(&origin),
            self.store.bytes,
            origin.side().bytes(),
        );
        let covered = if index.dropped { crate::Covered::Drop } else { crate::Covered::Keep };
        let archive = ArchiveInfo {
            version: self.index.version,
            preset: index.preset.clone(),
            covered: covered.name().into(),
            ratio: ratio(info.raw_bytes, info.bytes),
            chunks: index.plan.chunks() * index.fields.len(),
            view: self.store.has_view,
            stored_side_bytes: self.store.stored_side_bytes(origin.side())?,
            fields: FieldInfo::all(index),
        };
        Ok(Info { archive: Some(archive), ..info })
    }
}

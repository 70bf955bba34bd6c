//! The description of a whole plotfile or archive.

use super::parts::{FieldInfo, MultiFabInfo, SpeciesInfo, ratio};
use crate::operations::damage::{ParityInfo, parity_info};
use crate::{Archive, ErrorKind, Format, Hierarchy, Level, Plotfile, Result};
use amric_archive::format::Subject;
use serde::Serialize;
use std::path::Path;

/// What a plotfile or an archive holds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// The format of the plotfile, or of the archive's original; `None` if it was written in situ.
    pub format: Option<Format>,
    /// What it is, or was made from: `plotfile`, `checkpoint`, `particles` (with no mesh), or other
    /// `files`. Only a plotfile has fields and a geometry.
    pub kind: String,
    /// The size of all its files.
    pub bytes: u64,
    /// The size of the fields' values, uncompressed.
    pub raw_bytes: u64,
    /// The size of particles, extra MultiFabs and other side files, uncompressed.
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
    /// The species of particles.
    pub species: Vec<SpeciesInfo>,
    /// The extra MultiFabs.
    pub extras: Vec<MultiFabInfo>,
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

/// How an archive came to be.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The release of amric that wrote it.
    pub version: String,
    /// The name of its original, without the folders above; `None` if it was written in situ.
    pub source: Option<String>,
    /// The options that decided what is stored, as flags. The preset is recorded by itself.
    pub options: String,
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
    /// The size of the whole original over the archive's, as `compress` reports it.
    pub whole_ratio: f64,
    /// The size of the fields' values over that of their chunks.
    pub field_ratio: f64,
    /// The number of chunks over all fields.
    pub chunks: usize,
    /// Whether it holds the Chombo view.
    pub view: bool,
    /// What wrote it, from what and how. Archives of version 1 do not say.
    pub provenance: Option<Provenance>,
    /// Its parity, if it has any.
    pub parity: Option<ParityInfo>,
    /// What particles, extra MultiFabs and other side files take in the archive.
    pub stored_side_bytes: u64,
    /// Each field's bound and ratio.
    pub fields: Vec<FieldInfo>,
    /// The names of the original's fields that were left out.
    pub omitted: Vec<String>,
}

impl Info {
    /// Describes the plotfile or archive at `path`.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        match Archive::open(&path) {
            Err(error) if error.kind() == ErrorKind::Input => Plotfile::open(path)?.info(),
            archive => archive?.info(),
        }
    }

    fn new(hierarchy: &Hierarchy, subject: Subject, format: Option<Format>, bytes: u64) -> Self {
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
            side_bytes: 0,
            kind: subject.name().into(),
            dims,
            time: hierarchy.time,
            prob_lo: hierarchy.prob_lo[..dims].into(),
            prob_hi: hierarchy.prob_hi[..dims].into(),
            coordinate_system: hierarchy.coordinate_system,
            fields: hierarchy.fields.clone(),
            levels: hierarchy.levels.iter().map(level).collect(),
            species: Vec::new(),
            extras: Vec::new(),
            archive: None,
        }
    }
}

impl Plotfile {
    /// Describes the plotfile.
    pub fn info(&self) -> Result<Info> {
        let species = self.all_particles().iter().map(|p| SpeciesInfo::uncompressed(&p.species));
        let extras =
            self.extras().iter().map(|m| MultiFabInfo::uncompressed(&m.name, &m.hierarchy));
        let (species, extras): (Vec<_>, Vec<_>) = (species.collect(), extras.collect());
        let side_bytes = self.origin(|_| false)?.side().bytes()
            + species.iter().map(|species| species.raw_bytes).sum::<u64>()
            + extras.iter().map(|extra| extra.raw_bytes).sum::<u64>();
        let info =
            Info::new(self.hierarchy(), self.subject(), Some(self.format()), self.total_bytes());
        Ok(Info { side_bytes, species, extras, ..info })
    }
}

impl Archive {
    /// Describes the archive.
    pub fn info(&self) -> Result<Info> {
        let (index, own, origin) = (&self.index, &self.contents.index, self.origin()?);
        let info = Info::new(&own.hierarchy, index.subject, Format::of(&origin), self.store.bytes);
        let side_bytes = index.other_raw_bytes() + origin.side().bytes();
        let covered = if own.dropped { crate::Covered::Drop } else { crate::Covered::Keep };
        // Version 1 lacks the original's size, and what this leaves out of it is only text.
        let original_bytes = index.original_bytes.unwrap_or(info.raw_bytes + side_bytes);
        let archive = ArchiveInfo {
            version: index.version,
            preset: own.preset.clone(),
            covered: covered.name().into(),
            ratio: ratio(info.raw_bytes, info.bytes),
            whole_ratio: ratio(original_bytes, info.bytes),
            field_ratio: ratio(info.raw_bytes, own.stored_bytes()),
            chunks: own.plan.chunks() * own.fields.len(),
            view: self.store.has_view,
            provenance: index.provenance.as_ref().map(|made| Provenance {
                version: made.version.clone(),
                source: Some(made.source.clone()).filter(|name| !name.is_empty()),
                options: made.options.clone(),
            }),
            parity: parity_info(self.path())?,
            stored_side_bytes: index.other_stored_bytes()
                + self.store.stored_side_bytes(origin.side())?,
            fields: FieldInfo::all(own),
            omitted: index.omitted.clone(),
        };
        let (species, extras) = (SpeciesInfo::all(index), MultiFabInfo::all(index));
        Ok(Info { side_bytes, species, extras, archive: Some(archive), ..info })
    }
}

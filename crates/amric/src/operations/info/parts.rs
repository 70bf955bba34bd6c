//! Descriptions of fields, species of particles and extra MultiFabs.

use crate::bound::Bound;
use crate::options::component_names;
use crate::pipeline::{Index, MeshIndex, Record, SpeciesIndex};
use amric_archive::format::NeedRecord;
use amric_core::{Hierarchy, Range, Species};
use serde::Serialize;

/// How one field, or one component of particles, is compressed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FieldInfo {
    /// Its name.
    pub name: String,
    /// The bound that was asked for.
    pub bound: Bound,
    /// What that came to. It is not relative to the range.
    pub resolved_bound: Bound,
    /// Whether every value comes back bit for bit, as those of masks and constants do.
    pub exact: bool,
    /// The original's smallest finite value, if there is one, ghost cells apart.
    pub min: Option<f64>,
    /// The original's largest finite value, if there is one, ghost cells apart.
    pub max: Option<f64>,
    /// The size of its chunks.
    pub stored_bytes: u64,
    /// Its raw bytes over those.
    pub ratio: f64,
    /// The largest error, if its bound does not limit that and the codec has measured it.
    pub largest_error: Option<f64>,
    /// What is kept beyond the bound.
    pub needs: Vec<NeedInfo>,
}

/// Something about a field that was to be kept, and how much it changes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NeedInfo {
    /// `integral`, `spectrum`, `histogram` or `gradient`.
    pub measure: String,
    /// The most that it may change.
    pub limit: f64,
    /// How much it does.
    pub measured: f64,
}

impl NeedInfo {
    pub(crate) fn new(need: &NeedRecord) -> Self {
        Self { measure: need.measure.clone(), limit: need.limit, measured: need.measured }
    }
}

/// One species of particles.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SpeciesInfo {
    /// The path of its folder in the plotfile.
    pub name: String,
    /// The number of particles.
    pub particles: u64,
    /// The names of its components: `id`, `cpu` and the other integers, then the position and the
    /// other reals.
    pub names: Vec<String>,
    /// The size of all particles, uncompressed.
    pub raw_bytes: u64,
    /// What they take in the archive; in a plotfile, the same.
    pub stored_bytes: u64,
    /// Whether each grid's particles are in their original order.
    pub order_kept: bool,
    /// How each component is compressed; empty in a plotfile. The order is counted with the first.
    pub components: Vec<FieldInfo>,
}

/// A MultiFab beside the plotfile's own, or one of a checkpoint.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MultiFabInfo {
    /// Its path in the plotfile, without `_H`.
    pub name: String,
    /// The size of its values, uncompressed.
    pub raw_bytes: u64,
    /// What they take in the archive; in a plotfile, the same.
    pub stored_bytes: u64,
    /// How each component is compressed; empty in a plotfile.
    pub fields: Vec<FieldInfo>,
}

pub(crate) fn ratio(raw_bytes: u64, stored_bytes: u64) -> f64 {
    raw_bytes as f64 / stored_bytes.max(1) as f64
}

impl FieldInfo {
    fn new(name: &str, record: &Record, raw_bytes: u64) -> Self {
        let known = |end| (!record.range.is_empty()).then_some(end);
        Self {
            name: name.into(),
            bound: record.bound,
            resolved_bound: record.resolved,
            exact: record.exact,
            min: known(record.range.min),
            max: known(record.range.max),
            stored_bytes: record.stored_bytes,
            ratio: ratio(raw_bytes, record.stored_bytes),
            largest_error: record.largest_error,
            needs: record.needs.iter().map(NeedInfo::new).collect(),
        }
    }

    pub(crate) fn all(index: &MeshIndex) -> Vec<Self> {
        let raw_bytes = index.hierarchy.field_bytes();
        let fields = index.hierarchy.fields.iter().zip(&index.fields);
        fields.map(|(name, record)| Self::new(name, record, raw_bytes)).collect()
    }

    pub(crate) fn range(&self) -> Range {
        self.min.zip(self.max).map_or(Range::EMPTY, |(min, max)| Range { min, max })
    }
}

impl SpeciesInfo {
    pub(super) fn uncompressed(species: &Species) -> Self {
        Self {
            name: species.name.clone(),
            particles: species.particles(),
            names: component_names(species),
            raw_bytes: species.raw_bytes(),
            stored_bytes: species.raw_bytes(),
            order_kept: true,
            components: Vec::new(),
        }
    }

    pub(crate) fn new(index: &SpeciesIndex) -> Self {
        let (species, plain) = (&index.species, Self::uncompressed(&index.species));
        let component = |(column, record): (usize, &Record)| {
            let is_integer = column < species.integer_columns();
            let width = if is_integer { size_of::<i32>() } else { species.precision.bytes() };
            FieldInfo::new(&plain.names[column], record, plain.particles * width as u64)
        };
        let components = index.columns.iter().enumerate().map(component).collect();
        let (stored_bytes, order_kept) = (index.stored_bytes(), index.order_kept);
        Self { stored_bytes, order_kept, components, ..plain }
    }

    pub(crate) fn all(index: &Index) -> Vec<Self> {
        index.species.iter().map(|species| Self::new(species)).collect()
    }
}

impl MultiFabInfo {
    pub(super) fn uncompressed(name: &str, hierarchy: &Hierarchy) -> Self {
        let raw_bytes = hierarchy.raw_bytes();
        Self { name: name.into(), raw_bytes, stored_bytes: raw_bytes, fields: Vec::new() }
    }

    pub(crate) fn all(index: &Index) -> Vec<Self> {
        let describe = |mesh: &MeshIndex| Self {
            stored_bytes: mesh.stored_bytes(),
            fields: FieldInfo::all(mesh),
            ..Self::uncompressed(&mesh.name, &mesh.hierarchy)
        };
        index.meshes[1..].iter().map(|mesh| describe(mesh)).collect()
    }
}

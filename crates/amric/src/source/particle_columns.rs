//! Where a simulation keeps its particles, and their rows for the pipeline.

use crate::error::Result;
use crate::pipeline::ParticleSource;
use amric_core::{GridSpan, Hierarchy, Identity, IndexBox, Precision, Real, Species, SpeciesLevel};
use std::collections::BTreeMap;

/// What all ranks know alike of a species of particles. Start from [`new`](Self::new) and set what
/// differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpeciesLayout {
    /// The name of its folder in a plotfile, such as `DM`.
    pub name: String,
    /// The width of its positions and other reals.
    pub precision: Precision,
    /// The names of its integers besides id and cpu.
    pub integers: Vec<String>,
    /// The names of its reals besides the position.
    pub reals: Vec<String>,
    /// For each level, the box of each grid. `None` stands for those of the mesh.
    pub boxes: Option<Vec<Vec<IndexBox>>>,
    /// The id that this rank would give out next. The largest of all ranks' is stored.
    pub next_id: i64,
}

impl SpeciesLayout {
    /// A species on the mesh's boxes, with only ids and positions.
    pub fn new(name: impl Into<String>, precision: Precision) -> Self {
        let (integers, reals) = (Vec::new(), Vec::new());
        Self { name: name.into(), precision, integers, reals, boxes: None, next_id: 1 }
    }
}

/// Borrowed particles, a column for each component. They are only read.
///
/// The integers are id, cpu and then the [named](SpeciesLayout::integers) ones. The reals are the
/// position along each of the mesh's axes and then the [named](SpeciesLayout::reals) ones.
#[derive(Clone, Debug)]
pub struct ParticleColumns<'a> {
    count: usize,
    integers: Vec<Column<'a>>,
    reals: Vec<Column<'a>>,
}

#[derive(Clone, Copy, Debug)]
struct Column<'a> {
    bytes: &'a [u8],
    /// The bytes in a value.
    width: usize,
    /// The values from one particle to the next.
    stride: usize,
}

impl<'a> Column<'a> {
    fn of<T: bytemuck::Pod>(values: &'a [T], stride: usize) -> Self {
        Self { bytes: bytemuck::cast_slice(values), width: size_of::<T>(), stride }
    }

    fn holds(&self, count: usize) -> bool {
        let last = count.saturating_sub(1).saturating_mul(self.stride);
        count == 0 || last < self.bytes.len() / self.width
    }

    fn value(&self, particle: usize) -> &'a [u8] {
        &self.bytes[particle * self.stride * self.width..][..self.width]
    }
}

impl<'a> ParticleColumns<'a> {
    /// So many particles, with no columns yet.
    pub fn new(count: usize) -> Self {
        Self { count, integers: Vec::new(), reals: Vec::new() }
    }

    /// Adds the next column of integers. Particle `n` has `values[n * stride]`, so the stride is 1
    /// for a plain array, and 0 for a value that all share.
    pub fn with_integers(mut self, values: &'a [i32], stride: usize) -> Self {
        self.integers.push(Column::of(values, stride));
        self
    }

    /// Adds the next column of reals, like [`with_integers`](Self::with_integers).
    pub fn with_reals<T: Real>(mut self, values: &'a [T], stride: usize) -> Self {
        self.reals.push(Column::of(values, stride));
        self
    }

    fn check(&self, species: &Species) -> std::result::Result<(), String> {
        let given = [self.integers.len(), self.reals.len()];
        let needed = [species.integer_columns(), species.real_columns()];
        if given != needed {
            return Err(format!("it has {given:?} columns of integers and reals, not {needed:?}"));
        }
        if self.reals.iter().any(|column| column.width != species.precision.bytes()) {
            return Err(format!("its reals are not all {:?}", species.precision));
        }
        if !self.integers.iter().chain(&self.reals).all(|column| column.holds(self.count)) {
            return Err(format!("a column is too short for {} particles", self.count));
        }
        Ok(())
    }
}

/// A species, and the particles of it that this rank has.
pub(crate) struct SpeciesInMemory<'a> {
    /// Its counts are all 0, since they take all ranks to know.
    pub species: Species,
    /// The batches of each level and grid, in their order.
    grids: BTreeMap<(usize, usize), Vec<ParticleColumns<'a>>>,
}

impl<'a> SpeciesInMemory<'a> {
    pub fn new(layout: SpeciesLayout, mesh: &Hierarchy) -> std::result::Result<Self, String> {
        let SpeciesLayout { name, precision, integers, reals, boxes, next_id } = layout;
        let boxes = boxes.unwrap_or_else(|| mesh.levels.iter().map(|l| l.boxes.clone()).collect());
        let level = |boxes: Vec<_>| SpeciesLevel { counts: vec![0; boxes.len()], boxes };
        let (levels, identity) = (boxes.into_iter().map(level).collect(), Identity::Plain);
        let species = Species {
            name,
            dims: mesh.dims,
            precision,
            identity,
            reals,
            integers,
            next_id,
            levels,
        };
        species.validate().map_err(|why| why.0)?;
        // A species' Header has one line for each name.
        let is_odd = |name: &&String| name.contains(['\n', '\r', '\0']);
        if let Some(name) = species.integers.iter().chain(&species.reals).find(is_odd) {
            return Err(format!("the name {name:?} is not one line of text"));
        }
        Ok(Self { species, grids: BTreeMap::new() })
    }

    pub fn add(
        &mut self,
        level: usize,
        grid: usize,
        columns: ParticleColumns<'a>,
    ) -> std::result::Result<(), String> {
        if self.species.levels.get(level).is_none_or(|level| grid >= level.boxes.len()) {
            return Err("there is no such grid".into());
        }
        columns.check(&self.species)?;
        if columns.count > 0 {
            self.grids.entry((level, grid)).or_default().push(columns);
        }
        Ok(())
    }

    /// The level, number and count of each of this rank's grids.
    pub fn own_grids(&self) -> Vec<[u64; 3]> {
        let record = |(&(level, grid), batches): (_, &Vec<ParticleColumns<'_>>)| {
            let count = batches.iter().fold(0, |sum, batch| batch.count.saturating_add(sum));
            [level, grid, count].map(|number| number as u64)
        };
        self.grids.iter().map(record).collect()
    }

    /// Each particle of a span, as its batch and its place in that.
    fn particles(&self, span: &GridSpan) -> impl Iterator<Item = (&ParticleColumns<'a>, usize)> {
        let mut skipped = span.first as usize;
        let batches = self.grids[&(span.level, span.grid)].iter();
        let all = batches.flat_map(move |batch| {
            let first = skipped.min(batch.count);
            skipped -= first;
            (first..batch.count).map(move |particle| (batch, particle))
        });
        all.take(span.count)
    }
}

/// This rank's particles, as part of a species whose counts are those of all ranks.
pub(crate) struct SharedSpecies<'a> {
    pub species: Species,
    pub own: &'a SpeciesInMemory<'a>,
}

impl ParticleSource for SharedSpecies<'_> {
    fn species(&self) -> &Species {
        &self.species
    }

    fn read(&self, spans: &[GridSpan], rows: &mut [u8]) -> Result<()> {
        let mut at = 0;
        let mut put_row = |columns: &[Column<'_>], particle| {
            for column in columns {
                rows[at..][..column.width].copy_from_slice(column.value(particle));
                at += column.width;
            }
        };
        for span in spans {
            self.own.particles(span).for_each(|(batch, n)| put_row(&batch.integers, n));
            self.own.particles(span).for_each(|(batch, n)| put_row(&batch.reals, n));
        }
        Ok(())
    }
}

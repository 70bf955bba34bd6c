//! Reading components of particles, from an archive or a plotfile alike.

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::options::component_names;
use crate::pipeline::{
    ParticleSource, SpeciesContents, guarded, layout, plan_particles, read_rows, spans_bytes,
};
use crate::source::Plotfile;
use amric_archive::format::Subject;
use amric_core::{GridSpan, Hierarchy, IndexBox, Precision, Species};

/// One species of particles in an archive or a plotfile.
///
/// A species has levels, a level has *grids*, and a grid holds the particles of one box. Every
/// component is read as `f64`, which holds each exactly. `id` and `cpu` are as they are stored: in a
/// checkpoint's format they are the two halves of one word.
#[derive(Clone, Copy)]
pub struct Particles<'a> {
    species: &'a Species,
    /// The mesh that gives the grids' boxes their places.
    mesh: Option<&'a Hierarchy>,
    keeper: Keeper<'a>,
}

#[derive(Clone, Copy)]
enum Keeper<'a> {
    Archive(&'a SpeciesContents),
    Files(&'a dyn ParticleSource),
}

impl Archive {
    /// Each species of particles. Those in an archive of version 1 are side files, and not listed.
    pub fn particles(&self) -> Vec<Particles<'_>> {
        let mesh = self.index.outline().main;
        let all = self.species.iter();
        all.map(|own| Particles { species: &own.index.species, mesh, keeper: Keeper::Archive(own) })
            .collect()
    }
}

impl Plotfile {
    /// Each species of particles that can be read.
    pub fn particles(&self) -> Vec<Particles<'_>> {
        let mesh = (self.subject() == Subject::Plotfile).then(|| self.hierarchy());
        let all = self.all_particles().iter();
        all.map(|own| Particles { species: &own.species, mesh, keeper: Keeper::Files(own) })
            .collect()
    }
}

impl<'a> Particles<'a> {
    /// The path of its folder in the plotfile, such as `DM`.
    pub fn name(&self) -> &'a str {
        &self.species.name
    }

    /// The names of its components: `id`, `cpu` and the other integers, then `x`, `y` and `z` as far
    /// as it has them, then the other reals.
    pub fn components(&self) -> Vec<String> {
        component_names(self.species)
    }

    /// The number of the first component with this name.
    pub fn component(&self, name: &str) -> Result<usize> {
        let (all, species) = (self.components(), self.name());
        let missing = || Error::usage(format!("{species} has no component {name:?}, only {all:?}"));
        all.iter().position(|known| known.trim() == name.trim()).ok_or_else(missing)
    }

    /// The numbers of the position's components. Those before them are 32-bit integers.
    pub fn position(&self) -> std::ops::Range<usize> {
        let first = self.species.integer_columns();
        first..first + self.species.dims
    }

    /// The width of the reals.
    pub fn precision(&self) -> Precision {
        self.species.precision
    }

    /// For each level, the number of particles in each grid.
    pub fn counts(&self) -> Vec<&'a [u64]> {
        self.species.levels.iter().map(|level| &level.counts[..]).collect()
    }

    /// For each level, the box of each grid; none where the original does not list them.
    pub fn boxes(&self) -> Vec<&'a [IndexBox]> {
        self.species.levels.iter().map(|level| &level.boxes[..]).collect()
    }

    /// A column for each of the `components`, with the particles of one grid. Only the chunks that
    /// hold it are decoded, and the last is kept for the next read.
    pub fn read_grid(
        &self,
        components: &[usize],
        level: usize,
        grid: usize,
    ) -> Result<Vec<Vec<f64>>> {
        if self.species.levels.get(level).is_none_or(|level| grid >= level.counts.len()) {
            return Err(Error::usage(format!(
                "{} has no grid {grid} on level {level}",
                self.name()
            )));
        }
        self.read(components, |span| (span.level, span.grid) == (level, grid), None)
    }

    /// Like [`read_grid`](Self::read_grid), for the particles of all levels whose position is at
    /// least `lo` and less than `hi` along each axis that it has. Only grids whose box comes within
    /// a cell of that region are read.
    pub fn read_region(
        &self,
        components: &[usize],
        lo: [f64; 3],
        hi: [f64; 3],
    ) -> Result<Vec<Vec<f64>>> {
        let region = Region { lo, hi };
        self.read(components, |span| self.may_meet(span, &region), Some(&region))
    }

    /// Like [`read_grid`](Self::read_grid), for all particles.
    pub fn read_all(&self, components: &[usize]) -> Result<Vec<Vec<f64>>> {
        self.read(components, |_| true, None)
    }

    fn may_meet(&self, span: &GridSpan, region: &Region) -> bool {
        let mesh = self.mesh.filter(|mesh| mesh.dims == self.species.dims);
        let level = mesh.and_then(|mesh| mesh.levels.get(span.level));
        let cells = self.species.levels[span.level].boxes.get(span.grid);
        let (Some(mesh), Some(level), Some(cells)) = (mesh, level, cells) else { return true };
        (0..mesh.dims).all(|a| {
            let at = |index: i64| {
                mesh.prob_lo[a] + (index - level.domain.lo[a]) as f64 * level.cell_size[a]
            };
            at(cells.lo[a] - 1) < region.hi[a] && region.lo[a] < at(cells.hi[a] + 2)
        })
    }

    fn read(
        &self,
        components: &[usize],
        wanted: impl Fn(&GridSpan) -> bool,
        region: Option<&Region>,
    ) -> Result<Vec<Vec<f64>>> {
        let layout = layout(self.species);
        if let Some(odd) = components.iter().find(|&&component| component >= layout.columns()) {
            let count = layout.columns();
            return Err(Error::usage(format!("there is no component {odd} among {count}")));
        }
        let mut columns = vec![Vec::new(); components.len()];
        let take = |count: usize, rows: &[u8]| {
            let runs = [count];
            let mut inside = vec![true; count];
            for (axis, component) in self.position().enumerate() {
                let Some(Region { lo, hi }) = region else { break };
                for (inside, x) in inside.iter_mut().zip(layout.column(&runs, rows, component)) {
                    *inside &= (lo[axis]..hi[axis]).contains(&x);
                }
            }
            for (column, &component) in columns.iter_mut().zip(components) {
                let values = layout.column(&runs, rows, component).zip(&inside);
                column.extend(values.filter_map(|(value, &inside)| inside.then_some(value)));
            }
        };
        guarded(|| self.each_span(wanted, take))?;
        Ok(columns)
    }

    /// Gives `take` the number of particles and the rows of each span that is `wanted`.
    fn each_span(
        &self,
        wanted: impl Fn(&GridSpan) -> bool,
        mut take: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        match self.keeper {
            Keeper::Files(source) => {
                let mut rows = Vec::new();
                for span in plan_particles(self.species).into_iter().flatten().filter(wanted) {
                    read_rows(source, &[span], &mut rows)?;
                    take(span.count, &rows);
                }
            }
            Keeper::Archive(contents) => {
                let chunks = contents.index.chunks.iter().enumerate();
                for (chunk, spans) in chunks.filter(|(_, spans)| spans.iter().any(&wanted)) {
                    let decoded = contents.rows(chunk)?;
                    let mut rest = &decoded[..];
                    for span in spans {
                        let rows;
                        (rows, rest) = rest.split_at(spans_bytes(self.species, &[*span]));
                        if wanted(span) {
                            take(span.count, rows);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// A part of space, with its lower faces and without its upper ones.
struct Region {
    lo: [f64; 3],
    hi: [f64; 3],
}

//! Reading components of particles, from an archive or a plotfile alike.

use super::crew::Crew;
use super::mesh::BoxNumber;
use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::options::component_names;
use crate::pipeline::{
    ParticleSource, SpeciesContents, layout, lock, plan_particles, read_rows, spans_bytes,
};
use crate::progress::Progress;
use crate::source::Plotfile;
use amric_archive::format::Subject;
use amric_core::{GridSpan, Hierarchy, IndexBox, Precision, Species};
use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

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
    threads: usize,
    progress: Option<&'a Progress>,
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
        all.map(|own| Particles::new(&own.index.species, mesh, Keeper::Archive(own))).collect()
    }
}

impl Plotfile {
    /// Each species of particles that can be read.
    pub fn particles(&self) -> Vec<Particles<'_>> {
        let mesh = (self.subject() == Subject::Plotfile).then(|| self.hierarchy());
        let all = self.all_particles().iter();
        all.map(|own| Particles::new(&own.species, mesh, Keeper::Files(own))).collect()
    }
}

impl<'a> Particles<'a> {
    fn new(species: &'a Species, mesh: Option<&'a Hierarchy>, keeper: Keeper<'a>) -> Self {
        Self { species, mesh, keeper, threads: 1, progress: None }
    }

    /// Like [`Mesh::with_threads`](crate::Mesh::with_threads).
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Lets another thread [cancel](Progress::cancel) the reads.
    pub fn with_progress(self, progress: &'a Progress) -> Self {
        Self { progress: Some(progress), ..self }
    }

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
        self.read_grids(components, &[BoxNumber { level, index: grid }])
    }

    /// Like [`read_grid`](Self::read_grid), for some different grids, one after another.
    pub fn read_grids(&self, components: &[usize], grids: &[BoxNumber]) -> Result<Vec<Vec<f64>>> {
        let mut places = HashMap::new();
        for (place, &BoxNumber { level, index }) in grids.iter().enumerate() {
            let refuse =
                |why| Error::usage(format!("{} {why} grid {index} on level {level}", self.name()));
            if self.species.levels.get(level).is_none_or(|level| index >= level.counts.len()) {
                return Err(refuse("has no"));
            }
            if places.insert((level, index), place).is_some() {
                return Err(refuse("is asked twice for"));
            }
        }
        self.read(components, |span| places.get(&(span.level, span.grid)).copied(), None)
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
        self.read(components, |span| self.may_meet(span, &region).then_some(0), Some(&region))
    }

    /// Like [`read_grid`](Self::read_grid), for all particles.
    pub fn read_all(&self, components: &[usize]) -> Result<Vec<Vec<f64>>> {
        self.read(components, |_| Some(0), None)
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

    /// `place` says whether a span is wanted, and how early. Spans with the same place follow in the
    /// order of their grids, however the chunks hold them.
    fn read(
        &self,
        components: &[usize],
        place: impl Fn(&GridSpan) -> Option<usize> + Sync,
        region: Option<&Region>,
    ) -> Result<Vec<Vec<f64>>> {
        let count = layout(self.species).columns();
        if let Some(odd) = components.iter().find(|&&component| component >= count) {
            return Err(Error::usage(format!("there is no component {odd} among {count}")));
        }
        let parts = Mutex::new(BTreeMap::new());
        let take = |span: &GridSpan, rows: &[u8]| {
            let part = self.columns(components, span.count, rows, region);
            lock(&parts).insert((place(span), span.level, span.grid, span.first), part);
        };
        self.each_span(|span| place(span).is_some(), take)?;
        let mut columns = vec![Vec::new(); components.len()];
        for part in std::mem::take(&mut *lock(&parts)).into_values() {
            columns.iter_mut().zip(part).for_each(|(column, values)| column.extend(values));
        }
        Ok(columns)
    }

    /// The `components` of those of `count` particles that lie in the region.
    fn columns(
        &self,
        components: &[usize],
        count: usize,
        rows: &[u8],
        region: Option<&Region>,
    ) -> Vec<Vec<f64>> {
        let (layout, runs) = (layout(self.species), [count]);
        let mut inside = vec![true; count];
        for (axis, component) in self.position().enumerate() {
            let Some(Region { lo, hi }) = region else { break };
            for (inside, x) in inside.iter_mut().zip(layout.column(&runs, rows, component)) {
                *inside &= (lo[axis]..hi[axis]).contains(&x);
            }
        }
        let column = |&component: &usize| {
            let values = layout.column(&runs, rows, component).zip(&inside);
            values.filter_map(|(value, &inside)| inside.then_some(value)).collect()
        };
        components.iter().map(column).collect()
    }

    /// Gives `take` the rows of each span that is `wanted`, on any thread.
    fn each_span(
        &self,
        wanted: impl Fn(&GridSpan) -> bool + Sync,
        take: impl Fn(&GridSpan, &[u8]) + Sync,
    ) -> Result<()> {
        let progress = self.progress.cloned().unwrap_or_default();
        let crew = Crew { threads: self.threads, progress };
        match self.keeper {
            Keeper::Files(source) => {
                let spans: Vec<_> =
                    plan_particles(self.species).into_iter().flatten().filter(wanted).collect();
                crew.run(&spans, |rows: &mut Vec<u8>, span| {
                    read_rows(source, &[*span], rows)?;
                    take(span, rows);
                    Ok(())
                })
            }
            Keeper::Archive(contents) => {
                let all = contents.index.chunks.iter().enumerate();
                let chunks: Vec<_> = all.filter(|(_, spans)| spans.iter().any(&wanted)).collect();
                crew.run(&chunks, |(), &(chunk, spans)| {
                    let decoded = contents.rows(chunk)?;
                    let mut rest = &decoded[..];
                    for span in spans {
                        let rows;
                        (rows, rest) = rest.split_at(spans_bytes(self.species, &[*span]));
                        if wanted(span) {
                            take(span, rows);
                        }
                    }
                    Ok(())
                })
            }
        }
    }
}

/// A part of space, with its lower faces and without its upper ones.
struct Region {
    lo: [f64; 3],
    hi: [f64; 3],
}

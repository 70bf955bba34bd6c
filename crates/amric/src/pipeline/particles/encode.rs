//! From particles to chunks: resolving each column's bound, and coding the chunks.

use super::rows::{ParticleSource, layout, read_rows, runs, spans_bytes};
use crate::bound::Bound;
use crate::error::{Error, Result};
use crate::options::{ParticleOrder, SpeciesRequest, component_names};
use crate::pipeline::index::{Record, SpeciesIndex};
use crate::pipeline::tally::{Bulk, Tally};
use crate::pipeline::workers::{Lane, Workers};
use amric_core::{GridSpan, Hierarchy, Range, Species};
use amric_particles::{ColumnSummary, Geometry, Order, Settings};

/// One species on its way into an archive.
pub struct SpeciesEncoding<'a> {
    workers: &'a Workers,
    pub source: &'a dyn ParticleSource,
    /// The particles of each chunk.
    pub chunks: Vec<Vec<GridSpan>>,
    /// The bound of each column.
    bounds: Vec<Bound>,
    order: Order,
    geometry: Option<Geometry>,
    /// The range that each column's bound is resolved against.
    pub ranges: Vec<Range>,
}

impl<'a> SpeciesEncoding<'a> {
    /// `mesh` is the plotfile's own, if there is one. No particle leaves its cell in that.
    pub fn new(
        workers: &'a Workers,
        source: &'a dyn ParticleSource,
        chunks: Vec<Vec<GridSpan>>,
        request: SpeciesRequest,
        mesh: Option<&Hierarchy>,
    ) -> Result<Self> {
        let species = source.species();
        let geometry = mesh.filter(|mesh| mesh.dims == species.dims).map(|mesh| Geometry {
            lo: mesh.prob_lo,
            hi: mesh.prob_hi,
            cell_sizes: mesh.levels.iter().map(|level| level.cell_size).collect(),
        });
        let SpeciesRequest { bounds, order } = request;
        if geometry.is_none() && bounds.iter().any(|bound| matches!(bound, Bound::Cells(_))) {
            let name = &species.name;
            let advice = "give its positions abs:X or rel:X";
            return Err(Error::usage(format!("the species {name:?} lies in no mesh; {advice}")));
        }
        let order = match order {
            ParticleOrder::Keep => Order::Keep,
            ParticleOrder::Drop => Order::Drop,
        };
        let ranges = vec![Range::EMPTY; bounds.len()];
        Ok(Self { workers, source, chunks, bounds, order, geometry, ranges })
    }

    pub fn species(&self) -> &Species {
        self.source.species()
    }

    /// The size of each chunk's rows.
    pub fn raw_sizes(&self) -> Vec<usize> {
        self.chunks.iter().map(|spans| spans_bytes(self.species(), spans)).collect()
    }

    pub fn resolved(&self, column: usize) -> Bound {
        match (self.bounds[column], &self.geometry) {
            (Bound::Cells(share), Some(Geometry { cell_sizes, .. })) => {
                let axis = column - self.species().integer_columns();
                Bound::share_of(share, cell_sizes[cell_sizes.len() - 1][axis].abs())
            }
            (bound, _) => bound.resolve(self.ranges[column]),
        }
    }

    /// Scans some chunks, if a bound needs the range of its column.
    pub fn find_ranges(&mut self, chunks: &[usize]) -> Result<()> {
        if !self.bounds.iter().any(|bound| bound.needs_range()) {
            return Ok(());
        }
        let mut ranges = self.ranges.clone();
        self.run(
            chunks,
            |lane, spans| {
                read_rows(self.source, spans, &mut lane.rows)?;
                Ok(layout(self.species()).ranges(&runs(spans), &lane.rows))
            },
            |_, found| {
                ranges.iter_mut().zip(found).for_each(|(all, own)| *all = all.union(own));
                Ok(())
            },
        )?;
        self.ranges = ranges;
        Ok(())
    }

    /// Encodes some chunks and hands them to `sink` in order. Returns the tally of each column.
    pub fn encode(
        &self,
        chunks: &[usize],
        mut sink: impl FnMut(usize, Vec<u8>) -> Result<()> + Send,
    ) -> Result<Vec<Tally>> {
        let mut tallies = vec![Tally::EMPTY; self.bounds.len()];
        self.run(
            chunks,
            |lane, spans| self.encode_one(lane, spans),
            |chunk, (bytes, own)| {
                tallies.iter_mut().zip(&own).for_each(|(all, own)| all.add(own));
                sink(chunk, bytes)
            },
        )?;
        Ok(tallies)
    }

    fn encode_one(&self, lane: &mut Lane, spans: &[GridSpan]) -> Result<(Vec<u8>, Vec<Tally>)> {
        let (layout, runs) = (layout(self.species()), runs(spans));
        let reals = layout.ints..layout.columns();
        let bounds: Vec<_> = reals.map(|column| self.resolved(column).for_particles()).collect();
        let settings =
            Settings { bounds: &bounds, geometry: self.geometry.as_ref(), order: self.order };
        read_rows(self.source, spans, &mut lane.rows)?;
        let (rows, mut bytes) = (&lane.rows, Vec::new());
        let summary = lane.particle_encoder.encode(&layout, &runs, rows, &settings, &mut bytes);
        let name = &self.species().name;
        let summary = summary.map_err(|why| Error::usage(format!("species {name:?}: {why}")))?;
        let tally = |(column, summary): (usize, &ColumnSummary)| {
            let mut bulk = Bulk::EMPTY;
            // A position's distance from the origin says nothing of its digits.
            if column >= layout.ints + layout.dims
                && let Bound::Abs(bound) = self.resolved(column)
            {
                let stride = Bulk::stride(runs.iter().sum());
                layout.column(&runs, rows, column).step_by(stride).for_each(|value| {
                    bulk.take(value, bound, stride);
                });
            }
            let ColumnSummary { range, bytes, exact } = *summary;
            Tally { range, stored_bytes: bytes as u64, exact, bulk, ..Tally::EMPTY }
        };
        Ok((bytes, summary.columns.iter().enumerate().map(tally).collect()))
    }

    fn run<R: Send>(
        &self,
        chunks: &[usize],
        work: impl Fn(&mut Lane, &[GridSpan]) -> Result<R> + Sync,
        mut deliver: impl FnMut(usize, R) -> Result<()> + Send,
    ) -> Result<()> {
        let size = |&chunk: &usize| spans_bytes(self.species(), &self.chunks[chunk]);
        self.workers.run_sized(
            &chunks.iter().map(size).collect::<Vec<_>>(),
            |lane, task| work(lane, &self.chunks[chunks[task]]),
            |task, result| deliver(chunks[task], result),
        )
    }

    /// The name of each column, after that of the species.
    pub fn names(&self) -> Vec<String> {
        let species = self.species();
        component_names(species).iter().map(|name| format!("{}/{name}", species.name)).collect()
    }

    /// The index of the species whose columns came to `tallies`.
    pub fn index(&self, tallies: &[Tally]) -> SpeciesIndex {
        let record = |(column, tally): (usize, &Tally)| Record {
            bound: self.bounds[column],
            resolved: self.resolved(column),
            range: tally.range,
            stored_bytes: tally.stored_bytes,
            exact: tally.exact,
            largest_error: None,
            needs: Vec::new(),
        };
        SpeciesIndex {
            species: self.species().clone(),
            order_kept: self.order == Order::Keep,
            columns: tallies.iter().enumerate().map(record).collect(),
            chunks: self.chunks.clone(),
        }
    }
}

//! Decodes every chunk of a species, and compares each particle with the original.

use super::deviation::Deviation;
use crate::bound::Bound;
use crate::error::{Result, finding};
use crate::options::component_names;
use crate::pipeline::{Lane, ParticleSource, SpeciesContents, SpeciesIndex, Workers};
use crate::pipeline::{layout, read_rows, spans_bytes};
use crate::ranks::Ranks;
use amric_core::Hierarchy;

/// The errors of one component of particles.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct ComponentErrors {
    /// The names of the species and the component, as in `DM/xvel`.
    pub name: String,
    /// The bound that was asked for.
    pub bound: Bound,
    /// The error that the bound allows, in the terms of [`FieldErrors`](crate::FieldErrors).
    pub allowed_error: f64,
    /// The largest error, in the same terms.
    pub max_error: f64,
    /// Values beyond the bound or the original's range, NaNs or infinities changed, and positions
    /// that have left their cell.
    pub breaches: u64,
}

/// What the check of one species found.
pub struct SpeciesFindings {
    /// The errors of each column, if there was an original.
    pub components: Vec<ComponentErrors>,
    /// The number of each chunk of this rank's share that cannot be read, and why.
    pub damaged_chunks: Vec<(usize, String)>,
}

/// Collective. The `original` has the grids of the archive's species, which lies in `mesh`.
pub fn compare_species(
    workers: &Workers,
    ranks: &Ranks,
    original: Option<&dyn ParticleSource>,
    contents: &SpeciesContents,
    mesh: Option<&Hierarchy>,
) -> Result<SpeciesFindings> {
    let index = &*contents.index;
    let comparison = Comparison { index, mesh: mesh.filter(|m| m.dims == index.species.dims) };
    let check = |lane: &mut Lane, chunk: usize| {
        contents.decode(chunk, &mut lane.particle_decoder, &mut lane.rows)?;
        let Some(original) = original else { return Ok(Vec::new()) };
        let mut deviations = vec![Deviation::NONE; index.columns.len()];
        let (mut was, mut rest) = (Vec::new(), &lane.rows[..]);
        for spans in index.chunks[chunk].chunks(1) {
            read_rows(original, spans, &mut was)?;
            let is;
            (is, rest) = rest.split_at(spans_bytes(&index.species, spans));
            comparison.span(spans[0].count, &was, is, &mut deviations);
        }
        Ok(deviations)
    };
    let mut totals = vec![Deviation::NONE; index.columns.len()];
    let mut damaged_chunks = Vec::new();
    let sizes: Vec<_> = (0..index.chunks.len()).map(|chunk| contents.raw_bytes(chunk)).collect();
    let own = ranks.share(&sizes);
    let sizes: Vec<_> = own.iter().map(|&chunk| sizes[chunk]).collect();
    let note = |task: usize, found: std::result::Result<Vec<Deviation>, String>| {
        match found {
            Ok(more) => totals.iter_mut().zip(&more).for_each(|(all, more)| all.add(more)),
            Err(problem) => damaged_chunks.push((own[task], problem)),
        }
        Ok(())
    };
    let work = |lane: &mut Lane, task: usize| finding(check(lane, own[task]));
    ranks.each(workers, || workers.run_sized(&sizes, work, note))?;
    let totals = ranks.concatenate(&totals)?;
    let names = component_names(&index.species).into_iter().filter(|_| original.is_some());
    let report = |(column, name): (usize, String)| {
        let (record, mut total) = (&index.columns[column], Deviation::NONE);
        totals[column..].iter().step_by(index.columns.len()).for_each(|own| total.add(own));
        ComponentErrors {
            name: format!("{}/{name}", index.species.name),
            bound: record.bound,
            allowed_error: total.allowed(record),
            max_error: total.max_error,
            breaches: total.breaches(record),
        }
    };
    let components = ranks.each(workers, || Ok(names.enumerate().map(report).collect()))?;
    Ok(SpeciesFindings { components, damaged_chunks })
}

struct Comparison<'a> {
    index: &'a SpeciesIndex,
    mesh: Option<&'a Hierarchy>,
}

impl Comparison<'_> {
    /// Compares the rows of the `count` particles of one span, as they were and as they are.
    fn span(&self, count: usize, was: &[u8], is: &[u8], deviations: &mut [Deviation]) {
        let (layout, runs) = (layout(&self.index.species), [count]);
        let order = (!self.index.order_kept).then(|| layout.sorted_order(was));
        for (column, deviation) in deviations.iter_mut().enumerate() {
            let values =
                |rows| layout.column(&runs, rows, column).zip(layout.bits(&runs, rows, column));
            let originals: Vec<_> = values(was).collect();
            let resolved = self.index.columns[column].resolved;
            let axis = column.checked_sub(layout.ints).filter(|&axis| axis < layout.dims);
            for (row, (restored, restored_bits)) in values(is).enumerate() {
                let (original, bits) = originals[order.as_ref().map_or(row, |o| o[row] as usize)];
                let same_bits = bits == restored_bits;
                deviation.take(resolved, original, restored, same_bits);
                deviation.take_valid(original);
                if !same_bits
                    && axis.is_some_and(|axis| self.changes_cell(axis, original, restored))
                {
                    deviation.add_breach();
                }
            }
        }
    }

    fn changes_cell(&self, axis: usize, original: f64, restored: f64) -> bool {
        self.mesh.is_some_and(|mesh| {
            mesh.levels.iter().any(|level| {
                let cell = |x: f64| ((x - mesh.prob_lo[axis]) / level.cell_size[axis]).floor();
                cell(original) != cell(restored)
            })
        })
    }
}

//! What the options make of each mesh and species of an archive.

use super::budget::Budget;
use super::source::{StoredMesh, StoredSpecies};
use crate::archive::Archive;
use crate::bound::Bound;
use crate::error::{Error, ErrorKind, Result};
use crate::options::{CompressOptions, ParticleOrder, SpeciesRequest};
use crate::pipeline::{Encoding, MeshIndex, SpeciesEncoding, SpeciesIndex, Workers};
use amric_archive::format::Subject;
use amric_kernels::Covered;

/// A mesh of the old archive. Fields whose budget changes nothing have their chunks copied.
pub struct MeshPlan<'a> {
    pub source: &'a StoredMesh<'a>,
    pub encoding: Encoding<'a>,
    pub budgets: Vec<Budget>,
}

/// A species of the old archive.
pub struct SpeciesPlan<'a> {
    pub source: &'a StoredSpecies<'a>,
    /// `None` if its chunks are copied.
    pub encoding: Option<SpeciesEncoding<'a>>,
    pub budgets: Vec<Budget>,
    pub order_kept: bool,
}

/// Refuses what no archive of the same original could be made with.
pub fn admit(old: &Archive, options: &CompressOptions) -> Result<()> {
    let own = &old.contents.index;
    let has_ghosts = own.hierarchy.levels.iter().any(|level| level.ghost != [0; 3]);
    let requests = options.requests(&[&own.hierarchy.fields[..], &old.index.omitted].concat())?;
    let needs_range = requests.iter().any(|request| request.bound.needs_range());
    let problem = if old.index.subject == Subject::Checkpoint && !options.is_exact() {
        "holds a checkpoint, and a restart needs exact data; give --lossless alone"
    } else if requests.iter().any(|request| !request.needs.is_empty()) {
        "is an archive, and --keep can be proved only against the original"
    } else if own.dropped && options.covered != Covered::Drop {
        "has dropped its covered cells; give --covered drop again"
    } else if old.index.version == 1 && has_ghosts && needs_range {
        "knows its fields' ranges only with their ghost cells; give --abs"
    } else {
        return Ok(());
    };
    Err(Error::about(ErrorKind::Usage, old.path(), problem))
}

/// The plotfile's own mesh, and then the extra ones. An extra that is given no bound stays as it is.
pub fn meshes<'a>(
    workers: &'a Workers,
    sources: &'a [StoredMesh<'a>],
    options: &CompressOptions,
) -> Result<Vec<MeshPlan<'a>>> {
    let names: Vec<_> = sources[1..].iter().map(|extra| extra.0.index.name.clone()).collect();
    let extras = options.extra_bounds(&names)?.into_iter().map(|bound| options.for_extra(bound));
    let plan = |(source, options): (&'a StoredMesh<'a>, CompressOptions)| {
        let old = &source.0.index;
        let mut encoding = Encoding::new(workers, source, old.plan.clone(), &options)?;
        let budgets = if old.name.is_empty() || !options.is_exact() {
            field_budgets(old, &options)?
        } else {
            old.fields.iter().map(Budget::unchanged).collect()
        };
        encoding.set_bounds(budgets.iter().map(|budget| budget.spent));
        Ok(MeshPlan { source, encoding, budgets })
    };
    sources.iter().zip(std::iter::once(options.clone()).chain(extras)).map(plan).collect()
}

fn field_budgets(old: &MeshIndex, options: &CompressOptions) -> Result<Vec<Budget>> {
    let fields = old.hierarchy.fields.iter().zip(&old.fields);
    let asked = options.requests(&old.hierarchy.fields)?.into_iter().map(|request| request.bound);
    fields
        .zip(asked)
        .map(|((name, record), asked)| {
            Budget::new(&format!("{name:?}"), record, asked, asked.resolve(record.range))
        })
        .collect()
}

/// Each species. A component that is given no bound stays as it is.
pub fn species<'a>(
    workers: &'a Workers,
    old: &Archive,
    sources: &'a [StoredSpecies<'a>],
    options: &CompressOptions,
) -> Result<Vec<SpeciesPlan<'a>>> {
    let outline = old.index.outline();
    let requests = options.species_requests(&outline.species, false)?;
    let plan = |(source, request): (&'a StoredSpecies<'a>, SpeciesRequest)| {
        let stored = &*source.contents.index;
        let encoding = |request| {
            SpeciesEncoding::new(workers, source, stored.chunks.clone(), request, outline.main)
        };
        let budgets = column_budgets(stored, &request.bounds, encoding(request.clone())?)?;
        let order_kept = stored.order_kept && request.order == ParticleOrder::Keep;
        let changes = order_kept != stored.order_kept || budgets.iter().any(Budget::changes);
        let bounds = budgets.iter().map(|budget| budget.spent).collect();
        let order = if order_kept { ParticleOrder::Keep } else { ParticleOrder::Drop };
        let encoding = changes.then(|| encoding(SpeciesRequest { bounds, order })).transpose()?;
        Ok(SpeciesPlan { source, encoding, budgets, order_kept })
    };
    sources.iter().zip(requests).map(plan).collect()
}

/// `afresh` would encode the original with the bounds that are `asked`.
fn column_budgets(
    old: &SpeciesIndex,
    asked: &[Bound],
    mut afresh: SpeciesEncoding<'_>,
) -> Result<Vec<Budget>> {
    afresh.ranges = old.columns.iter().map(|record| record.range).collect();
    let budget = |(column, name): (usize, &String)| match asked[column] {
        Bound::Lossless => Ok(Budget::unchanged(&old.columns[column])),
        asked => Budget::new(name, &old.columns[column], asked, afresh.resolved(column)),
    };
    afresh.names().iter().enumerate().map(budget).collect()
}

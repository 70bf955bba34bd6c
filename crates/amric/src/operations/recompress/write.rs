//! Writes the new archive: each chunk of the old one is coded again or copied.

use super::budget::Budget;
use super::plan::{self, MeshPlan, SpeciesPlan};
use super::source::{StoredMesh, StoredSpecies};
use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::operations::compress::{CompressReport, Draft, Label, open_from_disk};
use crate::operations::verify::{
    VerifyReport, compare, compare_mesh, compare_species, require_sound,
};
use crate::options::CompressOptions;
use crate::output::leftovers;
use crate::pipeline::{Index, Job, MeshIndex, Record, SpeciesIndex, Workers};
use crate::ranks::{Ranks, Sink};
use amric_archive::format::{Origin, Part, VERSION};
use std::path::Path;
use std::sync::Arc;

/// Collective: compresses the archive at `input` into another at rank 0's `output`.
pub fn recompress(
    workers: &Workers,
    ranks: &Ranks,
    input: &Path,
    output: &Path,
    options: &CompressOptions,
) -> Result<CompressReport> {
    let old = &ranks.each(workers, || Archive::open(input))?;
    ranks.check_alike(old.hierarchy(), (old.store.bytes, options))?;
    let mesh_sources: Vec<_> = old.meshes().map(StoredMesh).collect();
    let species_sources: Vec<_> = old.species.iter().map(StoredSpecies::new).collect();
    let (origin, meshes, species) = ranks.each(workers, || {
        plan::admit(old, options)?;
        let meshes = plan::meshes(workers, &mesh_sources, options)?;
        Ok((old.origin()?, meshes, plan::species(workers, old, &species_sources, options)?))
    })?;
    let work = Recompression { workers, old, origin, meshes, species };
    let mut report = ranks.staged(output, options.force, Some(input), |path| {
        let mut report = work.write(ranks, path, options)?;
        report.verification = options.verify.then(|| work.verify(ranks, path)).transpose()?;
        report.verified = options.verify;
        ranks.agree(workers.progress.check()).map(|()| report)
    })?;
    report.warnings.extend(work.warnings(&report).into_iter().chain(leftovers(output)));
    Ok(report)
}

struct Recompression<'a> {
    workers: &'a Workers,
    old: &'a Archive,
    origin: Origin,
    meshes: Vec<MeshPlan<'a>>,
    species: Vec<SpeciesPlan<'a>>,
}

impl Recompression<'_> {
    fn write(
        &self,
        ranks: &Ranks,
        path: &Path,
        options: &CompressOptions,
    ) -> Result<CompressReport> {
        let Self { workers, old, .. } = *self;
        let mut index = self.outline(options);
        let mut draft = Draft::create(workers, ranks, path, &index, &self.origin)?;
        for (number, plan) in self.meshes.iter().enumerate() {
            index.meshes[number] = self.mesh(ranks, &mut draft, plan)?.into();
        }
        for (number, plan) in self.species.iter().enumerate() {
            index.species[number] = self.particles(ranks, &mut draft, plan)?.into();
        }
        let (side, blocks) = (self.origin.side(), ranks.share_blocks(self.origin.side()));
        draft.fill(|sink| copy(workers, old, blocks.iter().map(|&n| Part::Side(n)), sink))?;
        let (archive_bytes, mpi) = draft.finish(&index, options.parity)?;
        let mut report = CompressReport::new(&index, archive_bytes);
        report.side_bytes += side.bytes();
        report.stored_side_bytes +=
            ranks.agree(old.store.stored_side_bytes(side).map_err(Error::from))?;
        Ok(CompressReport { mpi, ..report })
    }

    /// The new index, but for its records.
    fn outline(&self, options: &CompressOptions) -> Index {
        let mut index = Index { version: VERSION, ..self.old.index.clone() };
        let mut made = Label::new(Some(self.old.path()), options).provenance;
        if let Some(first) = index.provenance.take() {
            made.source = first.source;
        }
        index.provenance = Some(made);
        // An exact mesh has the original's tables of extremes among the side bytes.
        for (number, plan) in self.meshes.iter().enumerate() {
            let was_exact = plan.source.0.index.fields.iter().all(|f| f.resolved.is_lossless());
            if was_exact && plan.budgets.iter().any(Budget::changes) {
                index.stale_tables.push(number);
            }
        }
        index
    }

    fn mesh(&self, ranks: &Ranks, draft: &mut Draft<'_>, plan: &MeshPlan<'_>) -> Result<MeshIndex> {
        let Self { workers, old, .. } = *self;
        let stored = &plan.source.0.index;
        let MeshPlan { encoding, budgets, .. } = plan;
        let mesh = draft.add_mesh(&stored.hierarchy, &stored.plan)?;
        let all = stored.plan.all_jobs(&stored.hierarchy);
        let own = ranks.share_jobs(&stored.hierarchy, &stored.plan, &all);
        let (coded, copied): (Vec<Job>, _) =
            own.iter().partition(|job| budgets[job.field].changes());
        let mut tallies = draft.fill(|sink| {
            copy(workers, old, copied.iter().map(|&job| Part::Chunk { mesh, job }), sink)?;
            encoding.encode(&coded, |job, bytes| sink(Part::Chunk { mesh, job }, bytes))
        })?;
        ranks.add_up(&mut tallies.all);
        let totals = tallies.by_field();
        let record = |(field, budget): (usize, &Budget)| {
            budget.record(&stored.fields[field], budget.changes().then_some(&totals[field]))
        };
        let fields = budgets.iter().enumerate().map(record).collect();
        Ok(MeshIndex { fields, ..encoding.index(&totals) })
    }

    fn particles(
        &self,
        ranks: &Ranks,
        draft: &mut Draft<'_>,
        plan: &SpeciesPlan<'_>,
    ) -> Result<SpeciesIndex> {
        let Self { workers, old, .. } = *self;
        let contents = plan.source.contents;
        let stored = &contents.index;
        let species = draft.add_species(stored.chunks.len());
        let sizes: Vec<_> = (0..stored.chunks.len()).map(|n| contents.raw_bytes(n)).collect();
        let (own, part) = (ranks.share(&sizes), |chunk| Part::Particles { species, chunk });
        let mut tallies = draft.fill(|sink| match &plan.encoding {
            Some(encoding) => encoding.encode(&own, |chunk, bytes| sink(part(chunk), bytes)),
            None => copy(workers, old, own.iter().copied().map(part), sink).map(|()| Vec::new()),
        })?;
        ranks.add_up(&mut tallies);
        let record = |(column, budget): (usize, &Budget)| {
            budget.record(&stored.columns[column], tallies.get(column))
        };
        let columns = plan.budgets.iter().enumerate().map(record).collect();
        Ok(SpeciesIndex { columns, order_kept: plan.order_kept, ..(**stored).clone() })
    }

    /// Checks that the archive at `path` is sound, and within what it may spend of the old one.
    fn verify(&self, ranks: &Ranks, path: &Path) -> Result<VerifyReport> {
        let new = ranks.each(self.workers, || open_from_disk(path))?;
        let mut report = compare(self.workers, ranks, None, &new)?;
        let against_old = |budgets: &[Budget], records: &mut Vec<Record>| {
            budgets.iter().zip(records).for_each(|(budget, new)| *new = budget.against_old(new));
        };
        let mut index = new.index.clone();
        for (plan, mesh) in self.meshes.iter().zip(&mut index.meshes) {
            against_old(&plan.budgets, &mut Arc::make_mut(mesh).fields);
        }
        for (plan, species) in self.species.iter().zip(&mut index.species) {
            against_old(&plan.budgets, &mut Arc::make_mut(species).columns);
        }
        let new = Archive::assemble(index, new.store.clone(), new.store.clone());
        for (plan, contents) in self.meshes.iter().zip(new.meshes()) {
            let found = compare_mesh(self.workers, ranks, Some(plan.source), contents)?.fields;
            let own = contents.index.name.is_empty();
            if own { &mut report.fields } else { &mut report.extras }.extend(found);
        }
        for (plan, contents) in self.species.iter().zip(&new.species) {
            let mesh = new.index.outline().main;
            let found = compare_species(self.workers, ranks, Some(plan.source), contents, mesh)?;
            report.components.extend(found.components);
        }
        require_sound(ranks, report, path)
    }

    fn warnings(&self, report: &CompressReport) -> Vec<String> {
        let (old, mut warnings) = (self.old.path().display(), Vec::new());
        if report.archive_bytes >= self.old.store.bytes {
            warnings.push(format!("the new archive is no smaller than {old}"));
        }
        let fields = self.old.contents.index.fields.iter().zip(&report.fields);
        for (_, new) in fields.filter(|(was, is)| was.needs.len() > is.needs.len()) {
            warnings
                .push(format!("the needs that {old} meets for {:?} are no longer kept", new.name));
        }
        if self.species.iter().any(|plan| {
            plan.encoding.is_none() && plan.source.contents.index.columns.iter().any(|c| !c.exact)
        }) {
            warnings.push(format!("particles keep the bounds that they have in {old}"));
        }
        warnings
    }
}

fn copy(
    workers: &Workers,
    old: &Archive,
    mut parts: impl Iterator<Item = Part>,
    sink: Sink<'_, Part>,
) -> Result<()> {
    parts.try_for_each(|part| {
        workers.progress.check()?;
        sink(part, old.store.read_intact(part)?)
    })
}

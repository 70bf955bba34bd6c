//! The steps of a write, which all ranks take together.

use super::mesh::{plan, repeated_values};
use super::particles::{Dealt, deal};
use super::unwritten::Unwritten;
use crate::error::{Error, Result};
use crate::operations::compress::{
    CompressReport, Label, MeshShare, Original, SpeciesShare, Work, write_archive,
};
use crate::options::CompressOptions;
use crate::output::leftovers;
use crate::pipeline::{Encoding, ParticleSource, Plan, SpeciesEncoding, Workers, plan_particles};
use crate::ranks::Ranks;
use crate::source::Snapshot;
use std::path::Path;

/// Collective: see [`Engine::write`](crate::Engine::write).
pub fn write(
    workers: &Workers,
    ranks: &Ranks,
    snapshot: &Snapshot<'_>,
    output: &Path,
    options: &CompressOptions,
) -> Result<CompressReport> {
    let (hierarchy, attached) = (snapshot.hierarchy(), &snapshot.attachments);
    // No rank gets past this before all have come, and so have finished writing into the folder.
    let own = ranks.agree(snapshot.own_boxes())?;
    let preset = workers.preset(options.preset).ok();
    ranks.check_alike(hierarchy, (options, preset, attached.shared()))?;
    let all = ranks.gather(&own)?;
    let dealt = attached.species.iter().map(|own| deal(ranks, own)).collect::<Result<Vec<_>>>()?;
    let unwritten = Unwritten::new(workers, ranks, snapshot, &dealt, options)?;

    let (rank, shares) = (ranks.rank(), Shares { workers, options, unwritten: &unwritten });
    let mut work = ranks.each(workers, || {
        if options.verify {
            return Err(Error::usage("only an archive of a plotfile can be verified against it"));
        }
        let (plan, jobs) = plan(hierarchy, &all, rank)?;
        Ok(Work {
            mesh: MeshShare { encoding: Encoding::new(workers, snapshot, plan, options)?, jobs },
            extras: shares.extras()?,
            species: shares.species(&dealt)?,
            original: (!unwritten.is_plain()).then_some(&unwritten as &dyn Original),
        })
    })?;
    // What lies in the folder is within reach of all ranks, so they share it by size.
    for MeshShare { encoding, jobs } in &mut work.extras {
        let (hierarchy, plan) = (encoding.hierarchy(), &encoding.plan);
        *jobs = ranks.share_jobs(hierarchy, plan, &plan.all_jobs(hierarchy));
    }
    for SpeciesShare { encoding, chunks } in &mut work.species[..unwritten.particles().len()] {
        *chunks = ranks.share(&encoding.raw_sizes());
    }

    let mut report = ranks.staged(output, options.force, attached.folder.as_deref(), |path| {
        let report = write_archive(workers, ranks, &mut work, &Label::new(None, options), path)?;
        ranks.first(workers, || unwritten.check_unchanged())?;
        Ok(report)
    })?;
    report.warnings.extend(unwritten.warnings());
    report.warnings.extend(repeated_values(ranks, snapshot));
    report.warnings.extend(ranks.on_first(|| Ok(leftovers(output)))?.unwrap_or_default());
    Ok(report)
}

/// Makes the parts of the work besides the main mesh. Those from the folder have no tasks yet.
struct Shares<'a> {
    workers: &'a Workers,
    options: &'a CompressOptions,
    unwritten: &'a Unwritten<'a>,
}

impl<'a> Shares<'a> {
    fn extras(&self) -> Result<Vec<MeshShare<'a>>> {
        let extras = self.unwritten.extras();
        let unread = self.unwritten.unread().iter().map(|left| &left.name);
        let names: Vec<_> = extras.iter().map(|extra| &extra.name).chain(unread).cloned().collect();
        let mut shares = Vec::new();
        for (extra, bound) in extras.iter().zip(self.options.extra_bounds(&names)?) {
            let (plan, options) = (Plan::of(&extra.hierarchy), self.options.for_extra(bound));
            let encoding = Encoding::new(self.workers, extra, plan, &options)?;
            shares.push(MeshShare { encoding, jobs: Vec::new() });
        }
        Ok(shares)
    }

    /// Those of the folder, and then those in memory.
    fn species(&self, dealt: &'a [Dealt<'a>]) -> Result<Vec<SpeciesShare<'a>>> {
        let written = self.unwritten.particles().iter().map(|found| {
            (found as &dyn ParticleSource, plan_particles(&found.species), Vec::new())
        });
        let in_memory = dealt
            .iter()
            .map(|one| (&one.source as &dyn ParticleSource, one.chunks.clone(), one.own.clone()));
        let all: Vec<_> = written.chain(in_memory).collect();
        let species: Vec<_> = all.iter().map(|(source, ..)| source.species()).collect();
        let requests =
            self.options.species_requests(&species, !self.unwritten.unread().is_empty())?;
        let mut shares = Vec::new();
        for ((source, plan, chunks), request) in all.into_iter().zip(requests) {
            let mesh = Some(self.unwritten.main());
            let encoding = SpeciesEncoding::new(self.workers, source, plan, request, mesh)?;
            shares.push(SpeciesShare { encoding, chunks });
        }
        Ok(shares)
    }
}

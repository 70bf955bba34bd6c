//! The steps of a verification: what the two hold, then meshes, particles and side bytes.

use super::difference::{Difference, difference, has_same_files, misfit};
use super::errors::FieldErrors;
use super::mesh::{MeshFindings, compare_mesh};
use super::particles::compare_species;
use super::report::{Damage, VerifyReport};
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result, finding};
use crate::operations::damage::check_parity;
use crate::pipeline::{Lane, ParticleSource, Source, Workers};
use crate::ranks::Ranks;
use crate::source::Plotfile;
use amric_plotfile::DifferenceKind;
use std::path::Path;

/// Collective: decodes all of an archive, and if there is an `original`, compares the two. The
/// errors are those of all values, but a rank's report has only the damage that it found itself.
pub fn compare(
    workers: &Workers,
    ranks: &Ranks,
    original: Option<&Plotfile>,
    archive: &Archive,
) -> Result<VerifyReport> {
    let omitted = archive.index.omitted.clone();
    let without = || original.map(|original| original.without(&omitted)).transpose();
    let kept = ranks.each(workers, without)?.flatten();
    let original = kept.as_ref().or(original);
    ranks.each(workers, || original.map_or(Ok(()), |original| check_fit(original, archive)))?;
    let chunks = archive.index.catalog().chunks() as usize;
    let report = VerifyReport { chunks, omitted, ..VerifyReport::default() };
    let mut check = Check { workers, ranks, original, archive, report };
    check.meshes()?;
    check.particles()?;
    check.side()?;
    let mut report = check.report;
    ranks.first(workers, || {
        if let Err(problem) = finding(archive.store.check_spare().map_err(Error::from))? {
            let problem = format!("the second copies of the metadata are not sound: {problem}");
            report.damage.push(Damage { problem, ..Damage::default() });
        }
        report.parity = check_parity(&workers.progress, archive.path())?;
        original.map_or(Ok(()), Plotfile::check_unchanged)
    })?;
    Ok(VerifyReport { ok: report.first_fault().is_none(), ..report })
}

/// Collective: fails on all ranks if the `report` of any has a fault, and the archive at `path`
/// must therefore not get its name.
pub fn require_sound(ranks: &Ranks, report: VerifyReport, path: &Path) -> Result<VerifyReport> {
    ranks.agree(report.first_fault().map_or(Ok(report), |fault| {
        let problem = format!("failed its verification and was not kept: {fault}");
        Err(Error::about(ErrorKind::Mismatch, path, problem))
    }))
}

fn check_fit(original: &Plotfile, archive: &Archive) -> Result<()> {
    let Some(what) = misfit(original.hierarchy(), archive.hierarchy()) else { return Ok(()) };
    let problem = format!("was not made from {}: their {what} differ", original.path().display());
    Err(Error::about(ErrorKind::Mismatch, archive.path(), problem))
}

/// Checks the archive at `path`, which may be too damaged to open.
pub fn audit(workers: &Workers, path: &Path) -> Result<VerifyReport> {
    let problem = match finding(Archive::open(path))? {
        Ok(archive) => return compare(workers, &Ranks::alone(), None, &archive),
        Err(problem) => problem,
    };
    let damage = vec![Damage { problem, ..Damage::default() }];
    let parity = check_parity(&workers.progress, path)?;
    Ok(VerifyReport { damage, parity, ..VerifyReport::default() })
}

/// A verification under way. An extra mesh or a species that the original lacks, or has in another
/// shape, is only decoded; the comparison of the files then names it.
struct Check<'a> {
    workers: &'a Workers,
    ranks: &'a Ranks,
    original: Option<&'a Plotfile>,
    archive: &'a Archive,
    report: VerifyReport,
}

impl Check<'_> {
    fn meshes(&mut self) -> Result<()> {
        let own = self.original.map(|original| original as &dyn Source);
        let MeshFindings { fields, damage } =
            compare_mesh(self.workers, self.ranks, own, &self.archive.contents)?;
        (self.report.fields, self.report.damage) = (fields, damage);
        for contents in &self.archive.extras {
            let index = &contents.index;
            let mut extras = self.original.iter().flat_map(|original| original.extras());
            let twin =
                extras.find(|mesh| mesh.name == index.name && mesh.hierarchy == index.hierarchy);
            let found = compare_mesh(
                self.workers,
                self.ranks,
                twin.map(|mesh| mesh as &dyn Source),
                contents,
            )?;
            let named = |errors: FieldErrors| FieldErrors {
                name: format!("{}/{}", index.name, errors.name),
                ..errors
            };
            self.report.extras.extend(found.fields.into_iter().map(named));
            self.report.damage.extend(found.damage);
        }
        Ok(())
    }

    fn particles(&mut self) -> Result<()> {
        for contents in &self.archive.species {
            let index = &contents.index;
            let mut all = self.original.iter().flat_map(|original| original.all_particles());
            let twin = all.find(|particles| particles.species == index.species);
            let twin = twin.map(|particles| particles as &dyn ParticleSource);
            let found = compare_species(
                self.workers,
                self.ranks,
                twin,
                contents,
                self.archive.index.outline().main,
            )?;
            let damaged = |(chunk, problem)| Damage::of_particles(index, chunk, problem);
            self.report.components.extend(found.components);
            self.report.damage.extend(found.damaged_chunks.into_iter().map(damaged));
        }
        Ok(())
    }

    fn side(&mut self) -> Result<()> {
        let Self { workers, ranks, original, archive, .. } = *self;
        let origin = &match ranks.each(workers, || archive.origin()) {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                self.report.damage.push(Damage { problem: error.to_string(), ..Damage::default() });
                return Ok(());
            }
            other => other?,
        };
        let compare =
            || original.map_or(Ok(None), |original| difference(original, archive, origin));
        let mut differs = ranks.first(workers, compare)?.flatten();
        let alike = original.filter(|original| has_same_files(original, archive, origin));
        self.report.side_files_compared = alike.is_some();
        let same_names = ranks.broadcast_flag(differs.is_none());
        let (original, side) = (alike.filter(|_| same_names), origin.side());
        let check = |lane: &mut Lane, block: usize| {
            let stored = archive.store.side_block(side, block)?;
            let Some(original) = original else { return Ok(None) };
            let (runs, bytes) = (side.runs(block), lane.split(1).1[0].resize(stored.len()));
            original.files().read(&runs, bytes)?;
            let differing = runs.iter().find(|run| bytes[run.span()] != stored[run.span()]);
            let path = differing.map(|run| original.file_name(run.extent.file).into());
            Ok(path.map(|path| Difference { path, kind: DifferenceKind::Changed }))
        };
        let (own, damage) = (ranks.share_blocks(side), &mut self.report.damage);
        let sizes: Vec<_> = own.iter().map(|&block| side.block_bytes(block)).collect();
        let work = |lane: &mut Lane, task: usize| finding(check(lane, own[task]));
        ranks.each(workers, || {
            workers.run_sized(&sizes, work, |_, found| {
                match found {
                    Ok(changed) => differs = differs.take().or(changed),
                    Err(problem) => damage.push(Damage { problem, ..Damage::default() }),
                }
                Ok(())
            })
        })?;
        self.report.differing_file = differs.as_ref().map(|found| found.path.display().to_string());
        self.report.difference = differs.as_ref().map(Difference::to_string);
        Ok(())
    }
}

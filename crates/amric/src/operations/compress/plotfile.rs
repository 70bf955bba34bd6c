//! Compresses a plotfile on the disk: what is refused, what each rank does, and the last checks.

use super::label::Label;
use super::report::CompressReport;
use super::write::{MeshShare, SpeciesShare, Work, write_archive};
use crate::archive::Archive;
use crate::bound::Bound;
use crate::error::{Error, ErrorKind, Result};
use crate::operations::resume::check_nothing_lost;
use crate::operations::verify::{compare, require_sound};
use crate::options::CompressOptions;
use crate::output::leftovers;
use crate::pipeline::{Encoding, Plan, Source, SpeciesEncoding, Workers, plan_particles};
use crate::ranks::Ranks;
use crate::source::Plotfile;
use amric_archive::format::Subject;
use amric_core::GridSpan;
use std::path::Path;

/// The particles from which the gain of a bound is estimated.
const SAMPLED_PARTICLES: usize = 1 << 15;

/// Collective: compresses the plotfile at `input` into an archive at rank 0's `output`.
pub fn compress(
    workers: &Workers,
    ranks: &Ranks,
    input: &Path,
    output: &Path,
    options: &CompressOptions,
) -> Result<CompressReport> {
    let input = ranks.each(workers, || Plotfile::open(input))?;
    compress_opened(
        workers,
        ranks,
        &input,
        output,
        options,
        &Label::new(Some(input.path()), options),
    )
}

/// Collective: like [`compress`], for a plotfile that every rank has opened.
pub fn compress_opened(
    workers: &Workers,
    ranks: &Ranks,
    input: &Plotfile,
    output: &Path,
    options: &CompressOptions,
    label: &Label,
) -> Result<CompressReport> {
    ranks.first(workers, || check_nothing_lost(workers, input, output))?;
    let kept =
        ranks.each(workers, || input.without(&options.omitted(&input.hierarchy().fields)?))?;
    let input = kept.as_ref().unwrap_or(input);
    let shape = (input.total_bytes(), options, workers.preset(options.preset).ok());
    ranks.check_alike(input.hierarchy(), shape)?;
    let (meshes, species) = ranks.each(workers, || {
        admit(input, options)?;
        Ok((mesh_encodings(workers, input, options)?, species_encodings(workers, input, options)?))
    })?;
    let mut work = share(ranks, meshes, species, input);
    // The archives of a run may lie inside it, in a folder that its rest leaves out.
    let guarded_input = (input.subject() != Subject::Files).then(|| input.path());
    ranks.staged(output, options.force, guarded_input, |path| {
        let mut report = write_archive(workers, ranks, &mut work, label, path)?;
        report
            .warnings
            .extend(unread_warnings(input, options).into_iter().chain(leftovers(output)));
        report.warnings.extend(input.hdf5_file().and_then(|file| file.warning.clone()));
        if !options.changes_particles() && input.subject() != Subject::Checkpoint {
            let estimate = ranks.each(workers, || size_with_bounds(workers, input, &report))?;
            report.bytes_with_bounded_particles = estimate;
        }
        if options.verify {
            let written = ranks.each(workers, || open_from_disk(path))?;
            let found = compare(workers, ranks, Some(input), &written)?;
            (report.verified, report.verification) =
                (true, Some(require_sound(ranks, found, path)?));
        }
        ranks.first(workers, || input.check_unchanged())?;
        ranks.agree(workers.progress.check()).map(|()| report)
    })
}

/// Refuses what an archive would not do justice to.
fn admit(input: &Plotfile, options: &CompressOptions) -> Result<()> {
    if input.subject() == Subject::Checkpoint && !options.is_exact() {
        let problem = "is a checkpoint, and a restart needs exact data; give --lossless alone";
        return Err(Error::about(ErrorKind::Input, input.path(), problem));
    }
    match input.unread().iter().find(|left| left.incomplete) {
        Some(left) if !options.allow_incomplete => {
            let advice = "give --allow-incomplete to archive it as it is";
            Err(Error::new(ErrorKind::Input, format!("{} ({advice})", left.reason)))
        }
        _ => Ok(()),
    }
}

fn unread_warnings(input: &Plotfile, options: &CompressOptions) -> Vec<String> {
    let bounded = options.changes_particles() || !options.extras.is_empty();
    let noted = input.unread().iter().filter(|left| left.incomplete || bounded);
    noted.map(|left| format!("{} is stored as it is, since {}", left.name, left.reason)).collect()
}

/// The plotfile's own mesh, and then the extra ones.
fn mesh_encodings<'a>(
    workers: &'a Workers,
    input: &'a Plotfile,
    options: &CompressOptions,
) -> Result<Vec<Encoding<'a>>> {
    let encoding = |source: &'a dyn Source, options: &CompressOptions| {
        Encoding::new(workers, source, Plan::of(source.hierarchy()), options)
    };
    // A pattern may be meant for a MultiFab that cannot be read, which gets a warning.
    let unread = input.unread().iter().map(|left| &left.name);
    let names = input.extras().iter().map(|extra| &extra.name).chain(unread);
    let bounds = options.extra_bounds(&names.cloned().collect::<Vec<_>>())?;
    let extras = input.extras().iter().zip(bounds);
    let extras = extras.map(|(extra, bound)| encoding(extra, &options.for_extra(bound)));
    std::iter::once(encoding(input, options)).chain(extras).collect()
}

/// Each species of a plotfile, ready to be encoded.
pub fn species_encodings<'a>(
    workers: &'a Workers,
    input: &'a Plotfile,
    options: &CompressOptions,
) -> Result<Vec<SpeciesEncoding<'a>>> {
    let species: Vec<_> = input.all_particles().iter().map(|found| &found.species).collect();
    let requests = options.species_requests(&species, !input.unread().is_empty())?;
    let mesh = (input.subject() == Subject::Plotfile).then(|| input.hierarchy());
    let sources = input.all_particles().iter().zip(requests);
    sources
        .map(|(source, request)| {
            SpeciesEncoding::new(workers, source, plan_particles(&source.species), request, mesh)
        })
        .collect()
}

fn share<'a>(
    ranks: &Ranks,
    meshes: Vec<Encoding<'a>>,
    species: Vec<SpeciesEncoding<'a>>,
    original: &'a Plotfile,
) -> Work<'a> {
    let of_mesh = |encoding: Encoding<'a>| {
        let (hierarchy, plan) = (encoding.hierarchy(), &encoding.plan);
        MeshShare { jobs: ranks.share_jobs(hierarchy, plan, &plan.all_jobs(hierarchy)), encoding }
    };
    let of_species = |encoding: SpeciesEncoding<'a>| SpeciesShare {
        chunks: ranks.share(&encoding.raw_sizes()),
        encoding,
    };
    let mut extras: Vec<_> = meshes.into_iter().map(of_mesh).collect();
    let species = species.into_iter().map(of_species).collect();
    Work { mesh: extras.remove(0), extras, species, original: Some(original) }
}

/// If exact particles fill most of the archive, about how large it would be with the usual bounds on
/// them. A sample of each species is encoded to find out.
fn size_with_bounds(
    workers: &Workers,
    input: &Plotfile,
    report: &CompressReport,
) -> Result<Option<u64>> {
    let exact_bytes: u64 = report.species.iter().map(|species| species.stored_bytes).sum();
    if 2 * exact_bytes <= report.archive_bytes {
        return Ok(None);
    }
    let mut usual = CompressOptions::new(Bound::Lossless);
    (usual.positions, usual.particles) = (Bound::Cells(1e-2), Bound::Rel(1e-3));
    // Particles that lie in no mesh have no usual bound.
    let Ok(encodings) = species_encodings(workers, input, &usual) else { return Ok(None) };
    let mut bytes = (report.archive_bytes - exact_bytes) as f64;
    for (mut encoding, info) in encodings.into_iter().zip(&report.species) {
        let Some(middle) = encoding.chunks.get(encoding.chunks.len() / 2) else { continue };
        let mut room = SAMPLED_PARTICLES;
        let take = |span: &GridSpan| {
            let count = span.count.min(room);
            room -= count;
            (count > 0).then_some(GridSpan { count, ..*span })
        };
        encoding.chunks = vec![middle.iter().map_while(take).collect()];
        encoding.ranges = info.components.iter().map(|component| component.range()).collect();
        let tallies = encoding.encode(&[0], |_, _| Ok(()))?;
        let sample_bytes: u64 = tallies.iter().map(|tally| tally.stored_bytes).sum();
        bytes += sample_bytes as f64 / (SAMPLED_PARTICLES - room) as f64 * info.particles as f64;
    }
    Ok(Some(bytes as u64).filter(|&bytes| bytes < report.archive_bytes))
}

/// Opens a new archive once it is on the disk and out of this node's page cache, so that reading it
/// tests the disk.
pub fn open_from_disk(path: &Path) -> Result<Archive> {
    evict(path).map_err(Error::io(path))?;
    Archive::open(path)
}

fn evict(path: &Path) -> std::io::Result<()> {
    let file = std::fs::File::open(path)?;
    file.sync_all()?;
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?;
    Ok(())
}

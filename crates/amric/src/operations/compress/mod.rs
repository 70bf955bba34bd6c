//! From a plotfile to an archive.

mod draft;

use super::info::{FieldInfo, ratio};
use super::verify::compare;
use crate::pipeline::{Encoding, Index, Job, MeshIndex, Plan, Tally, Workers};
use crate::ranks::{MpiReport, Ranks, Sink};
use crate::{Archive, Bound, CompressOptions, Error, ErrorKind, Plotfile, Result};
use amric_archive::format::{Origin, Part, blob};
use amric_plotfile::SideBytes;
use draft::Draft;
use std::path::Path;

/// What compressing came to.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct CompressReport {
    /// The name of the preset that was used.
    pub preset: String,
    /// The size of all the input's files.
    pub input_bytes: u64,
    /// The size of the archive.
    pub archive_bytes: u64,
    /// The size of the fields' values in the input.
    pub raw_bytes: u64,
    /// `raw_bytes` over `archive_bytes`.
    pub ratio: f64,
    /// The size of particles and other side files, which are kept exactly, in the input.
    pub side_bytes: u64,
    /// The size of those in the archive.
    pub stored_side_bytes: u64,
    /// Whether the archive was read back and checked against the input.
    pub verified: bool,
    /// Each field's bound and ratio.
    pub fields: Vec<FieldInfo>,
    /// What the user should know before deleting the input.
    pub warnings: Vec<String>,
    /// How the ranks wrote, under MPI.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mpi: Option<MpiReport>,
}

impl CompressReport {
    /// The report on an archive of this size, with no side bytes.
    pub(crate) fn new(index: &MeshIndex, tallies: &[Tally], archive_bytes: u64) -> Self {
        let (raw_bytes, fields) = (index.hierarchy.raw_bytes(), FieldInfo::all(index));
        Self {
            preset: index.preset.clone(),
            input_bytes: raw_bytes,
            archive_bytes,
            raw_bytes,
            ratio: ratio(raw_bytes, archive_bytes),
            side_bytes: 0,
            stored_side_bytes: 0,
            verified: false,
            warnings: fields.iter().zip(tallies).filter_map(drowned).collect(),
            fields,
            mpi: None,
        }
    }
}

/// The warning for a field of one sign whose values are mostly smaller than their bound.
fn drowned((field, tally): (&FieldInfo, &Tally)) -> Option<String> {
    let Bound::Abs(bound) = field.resolved_bound else { return None };
    let one_signed = tally.range.min > -bound || tally.range.max < bound;
    (one_signed && !tally.exact && tally.small * 2 > tally.sampled).then(|| {
        let (name, percent) = (&field.name, tally.small * 100 / tally.sampled);
        format!(
            "about {percent}% of the values of {name:?} are smaller than its bound of {bound:.2e}, \
             and keep none of their digits; consider --pwrel, or --field '{name}=pwrel:1e-2'"
        )
    })
}

/// Collective: compresses the plotfile at `input` into an archive at rank 0's `output`.
pub fn compress(
    workers: &Workers,
    ranks: &Ranks,
    input: &Path,
    output: &Path,
    options: &CompressOptions,
) -> Result<CompressReport> {
    let input = ranks.each(workers, || Plotfile::open(input))?;
    let hierarchy = input.hierarchy();
    ranks.check_alike(hierarchy, (options, workers.preset(options.preset).ok()))?;
    let mut encoding =
        ranks.each(workers, || Encoding::new(workers, &input, Plan::of(hierarchy), options))?;
    ranks.staged(output, options.force, Some(input.path()), |path| {
        let jobs = ranks.share_jobs(hierarchy, &encoding.plan, &encoding.plan.all_jobs(hierarchy));
        let report = write_archive(workers, ranks, &mut encoding, &jobs, Some(&input), path)?;
        ranks.first(workers, || approve(workers, &input, path, options))?;
        Ok(CompressReport { verified: options.verify, ..report })
    })
}

/// Collective: writes the archive at `path`. This rank encodes `jobs`, and takes its share of
/// the side bytes if the values come from a plotfile.
pub(crate) fn write_archive(
    workers: &Workers,
    ranks: &Ranks,
    encoding: &mut Encoding<'_>,
    jobs: &[Job],
    input: Option<&Plotfile>,
    path: &Path,
) -> Result<CompressReport> {
    ranks.each(workers, || encoding.find_ranges(jobs))?;
    ranks.unite(&mut encoding.ranges);
    let (mut draft, tallies) = loop {
        let mut draft = Draft::create(workers, ranks, path, encoding)?;
        let mut tallies = draft
            .fill(|sink| encoding.encode(jobs, |job, b| sink(Part::Chunk { mesh: 0, job }, b)))?;
        ranks.add_up(&mut tallies);
        if !encoding.correct_ranges(&tallies) {
            break (draft, tallies);
        }
        drop(draft);
        ranks.first(workers, || {
            input.map_or(Ok(()), Plotfile::check_unchanged)?;
            std::fs::remove_file(path).map_err(Error::io(path))
        })?;
    };
    let (index, mut origin, mut stored) =
        (Index::new(encoding.index(&tallies)), Origin::Memory, [0]);
    if let Some(input) = input {
        origin = ranks.each(workers, || input.origin(encoding.is_lossless()))?;
        let blocks = ranks.share_blocks(origin.side());
        stored = [draft.fill(|sink| pack_side(workers, input, origin.side(), &blocks, sink))?];
        ranks.sum(&mut stored);
    }
    let (archive_bytes, mpi) = draft.finish(&index, &origin)?;
    let report = CompressReport::new(&index.meshes[0], &tallies, archive_bytes);
    let input_bytes = input.map_or(report.raw_bytes, Plotfile::total_bytes);
    let (side_bytes, [stored_side_bytes]) = (origin.side().bytes(), stored);
    Ok(CompressReport { input_bytes, side_bytes, stored_side_bytes, mpi, ..report })
}

/// Packs some blocks of side bytes for `sink`, and returns the size that they come to.
fn pack_side(
    workers: &Workers,
    input: &Plotfile,
    side: &SideBytes,
    blocks: &[usize],
    sink: Sink<'_, Part>,
) -> Result<u64> {
    let mut stored = 0;
    workers.progress.start(blocks.iter().map(|&block| side.block_bytes(block) as u64).sum());
    workers.run(
        blocks.len(),
        |lane, n| {
            let bytes = lane.split(1).1[0].resize(side.block_bytes(blocks[n]));
            input.storage().files.read(&side.runs(blocks[n]), bytes)?;
            workers.progress.advance(bytes.len() as u64);
            blob::pack(bytes, blob::side_level(side.bytes())).map_err(Error::io(input.path()))
        },
        |n, packed| {
            stored += packed.len() as u64;
            sink(Part::Side(blocks[n]), packed)
        },
    )?;
    Ok(stored)
}

/// The last checks on the archive at `path` before it gets its name.
fn approve(
    workers: &Workers,
    input: &Plotfile,
    path: &Path,
    options: &CompressOptions,
) -> Result<()> {
    if options.verify {
        evict(path).map_err(Error::io(path))?;
        if let Some(fault) = compare(workers, Some(input), &Archive::open(path)?)?.first_fault() {
            let problem = format!("failed its verification and was not kept: {fault}");
            return Err(Error::about(ErrorKind::Mismatch, path, problem));
        }
    }
    input.check_unchanged()?;
    workers.progress.check()
}

/// Puts a file on the disk and out of the page cache, so that reading it tests the disk.
fn evict(path: &Path) -> std::io::Result<()> {
    let file = std::fs::File::open(path)?;
    file.sync_all()?;
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?;
    Ok(())
}

//! From a plotfile to an archive.

use crate::archive::{ArchiveWriter, Index, Origin, blob};
use crate::info::{FieldInfo, ratio};
use crate::pipeline::{Encoding, Plan, Tally};
use crate::staging::Staging;
use crate::{Archive, Bound, CompressOptions, Engine, Error, ErrorKind, Plotfile, Result};
use plotfile::SideBytes;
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
}

impl CompressReport {
    /// The report on an archive of this size, with no side bytes.
    pub(crate) fn new(index: &Index, tallies: &[Tally], archive_bytes: u64) -> Self {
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

impl Engine {
    /// Compresses the plotfile at `input` into an archive at `output`, which appears only once it
    /// is whole and on the disk.
    pub fn compress(
        &mut self,
        input: impl AsRef<Path>,
        output: impl AsRef<Path>,
        options: &CompressOptions,
    ) -> Result<CompressReport> {
        let (engine, input, output) = (&*self, input.as_ref(), output.as_ref());
        engine.install(|| {
            let input = Plotfile::open(input)?;
            let encoding = Encoding::new(engine, &input, Plan::of(input.hierarchy()), options)?;
            let staging = Staging::new(output, Some(input.path()), options.force)?;
            let outcome = engine.write_archive(&input, encoding, staging.path());
            let outcome =
                outcome.and_then(|report| engine.approve(&input, staging.path(), options, report));
            staging.finish(outcome)
        })
    }

    fn write_archive(
        &self,
        input: &Plotfile,
        mut encoding: Encoding<'_>,
        path: &Path,
    ) -> Result<CompressReport> {
        let jobs = encoding.plan.all_jobs(input.hierarchy());
        encoding.find_ranges(&jobs)?;
        let (writer, tallies) = loop {
            let writer = ArchiveWriter::create(path, input.hierarchy(), &encoding.plan)?;
            let tallies = encoding.encode(&jobs, |job, bytes| writer.put_chunk(job, &bytes))?;
            if !encoding.correct_ranges(&tallies) {
                break (writer, tallies);
            }
            input.check_unchanged()?;
            drop(writer);
            std::fs::remove_file(path).map_err(Error::io(path))?;
        };
        let (index, origin) = (encoding.index(&tallies), input.origin(encoding.is_lossless())?);
        let blocks: Vec<_> = (0..origin.side().blocks()).collect();
        let stored_side_bytes =
            self.pack_side(input, &origin, &blocks, |b, packed| writer.put_side(b, &packed))?;
        writer.finish(&index, &origin)?;
        let archive_bytes = path.metadata().map_err(Error::io(path))?.len();
        let (input_bytes, side_bytes) = (input.total_bytes(), origin.side().bytes());
        let report = CompressReport::new(&index, &tallies, archive_bytes);
        Ok(CompressReport { input_bytes, side_bytes, stored_side_bytes, ..report })
    }

    /// Packs some blocks of side bytes for `sink`, and returns the size that they come to.
    pub(crate) fn pack_side(
        &self,
        input: &Plotfile,
        origin: &Origin,
        blocks: &[usize],
        mut sink: impl FnMut(usize, Vec<u8>) -> Result<()> + Send,
    ) -> Result<u64> {
        let (side, mut stored): (&SideBytes, _) = (origin.side(), 0);
        self.progress.start(blocks.iter().map(|&block| side.block_bytes(block) as u64).sum());
        self.run(
            blocks.len(),
            |lane, n| {
                let bytes = lane.split(1).1[0].resize(side.block_bytes(blocks[n]));
                input.storage().files.read(&side.runs(blocks[n]), bytes)?;
                self.progress.advance(bytes.len() as u64);
                blob::pack(bytes, blob::QUICK).map_err(Error::io(input.path()))
            },
            |n, packed| {
                stored += packed.len() as u64;
                sink(blocks[n], packed)
            },
        )?;
        Ok(stored)
    }

    /// The last checks on the archive at `path` before it gets its name.
    pub(crate) fn approve(
        &self,
        input: &Plotfile,
        path: &Path,
        options: &CompressOptions,
        report: CompressReport,
    ) -> Result<CompressReport> {
        if options.verify {
            evict(path).map_err(Error::io(path))?;
            if let Some(fault) = self.compare(Some(input), &Archive::open(path)?)?.first_fault() {
                let problem = format!("failed its verification and was not kept: {fault}");
                return Err(Error::about(ErrorKind::Mismatch, path, problem));
            }
        }
        input.check_unchanged()?;
        self.progress.check()?;
        Ok(CompressReport { verified: options.verify, ..report })
    }
}

/// Puts a file on the disk and out of the page cache, so that reading it tests the disk.
fn evict(path: &Path) -> std::io::Result<()> {
    let file = std::fs::File::open(path)?;
    file.sync_all()?;
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?;
    Ok(())
}

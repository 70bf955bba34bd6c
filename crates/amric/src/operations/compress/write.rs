//! Writes all the parts of an archive: its own mesh, extra meshes, particles and side bytes.

use super::draft::Draft;
use super::label::Label;
use super::original::Original;
use super::report::CompressReport;
use super::warnings;
use crate::error::{Error, ErrorKind, Result};
use crate::operations::tune::prepare;
use crate::pipeline::{Encoding, Index, Job, MeshIndex, SpeciesEncoding, Tallies, Tally, Workers};
use crate::ranks::{Ranks, Sink};
use amric_archive::format::{Origin, Part, blob};
use amric_plotfile::SideBytes;
use std::path::Path;

/// What goes into an archive, and this rank's share of it.
pub struct Work<'a> {
    pub mesh: MeshShare<'a>,
    pub extras: Vec<MeshShare<'a>>,
    pub species: Vec<SpeciesShare<'a>>,
    /// The plotfile that all this comes from, whose side bytes the ranks share too.
    pub original: Option<&'a dyn Original>,
}

/// A mesh, and the jobs of it that this rank encodes.
pub struct MeshShare<'a> {
    pub encoding: Encoding<'a>,
    pub jobs: Vec<Job>,
}

/// A species, and the chunks of it that this rank encodes.
pub struct SpeciesShare<'a> {
    pub encoding: SpeciesEncoding<'a>,
    pub chunks: Vec<usize>,
}

impl<'a> Work<'a> {
    fn meshes(&self) -> impl Iterator<Item = &Encoding<'a>> {
        std::iter::once(&self.mesh).chain(&self.extras).map(|mesh| &mesh.encoding)
    }

    /// It depends on which meshes are exact, and so on their ranges.
    fn origin(&self) -> Result<Origin> {
        let exact: Vec<_> = self.meshes().map(Encoding::is_lossless).collect();
        self.original.map_or(Ok(Origin::Memory), |original| original.origin(&exact))
    }

    /// The index as far as it is known before any value is coded: all of it but its records.
    fn outline(&self, label: &Label) -> Index {
        let blank = |mesh: &Encoding<'_>| mesh.index(&vec![Tally::EMPTY; mesh.ranges.len()]);
        let mut index = Index::new(blank(&self.mesh.encoding));
        index.meshes.extend(self.meshes().skip(1).map(|extra| blank(extra).into()));
        for SpeciesShare { encoding, .. } in &self.species {
            index.species.push(encoding.index(&vec![Tally::EMPTY; encoding.ranges.len()]).into());
        }
        if let Some(original) = self.original {
            index.subject = original.subject();
            index.original_bytes = Some(original.total_bytes());
        }
        index.omitted = self.mesh.encoding.source.omitted().into();
        index.provenance = Some(label.provenance.clone());
        index.members.clone_from(&label.members);
        index
    }
}

/// Collective: writes the archive at `path`.
pub fn write_archive(
    workers: &Workers,
    ranks: &Ranks,
    work: &mut Work<'_>,
    label: &Label,
    path: &Path,
) -> Result<CompressReport> {
    let mut writing = Writing { workers, ranks, warnings: Vec::new() };
    work.extras.iter_mut().try_for_each(|extra| writing.prepare(extra))?;
    let Begun { mut draft, mut index, origin } = writing.own_mesh(work, label, path)?;
    for extra in &work.extras {
        let tallies = writing.mesh(&mut draft, extra)?;
        index.meshes.push(writing.settle(extra, &tallies).into());
    }
    for species in &mut work.species {
        writing.species(&mut draft, species, &mut index)?;
    }
    let mut stored_side_bytes = [0];
    if let Some(original) = work.original {
        let (side, blocks) = (origin.side(), ranks.share_blocks(origin.side()));
        stored_side_bytes = [draft.fill(|sink| pack_side(workers, original, side, &blocks, sink))?];
        ranks.sum(&mut stored_side_bytes);
    }
    let (archive_bytes, mpi) = draft.finish(&index, label.parity)?;
    let mut report = CompressReport::new(&index, archive_bytes);
    report.side_bytes += origin.side().bytes();
    report.stored_side_bytes += stored_side_bytes[0];
    Ok(CompressReport { warnings: writing.warnings, mpi, ..report })
}

/// An archive that holds its own mesh. The index lists no other yet, and no species.
struct Begun<'a> {
    draft: Draft<'a>,
    index: Index,
    origin: Origin,
}

/// The steps of writing. Every method is collective.
struct Writing<'a> {
    workers: &'a Workers,
    ranks: &'a Ranks,
    warnings: Vec<String>,
}

impl<'a> Writing<'a> {
    /// Begins the archive with its own mesh, and begins again if a range was hinted wrongly.
    fn own_mesh(
        &mut self,
        work: &mut Work<'_>,
        label: &Label,
        path: &'a Path,
    ) -> Result<Begun<'a>> {
        self.prepare(&mut work.mesh)?;
        loop {
            let origin = self.ranks.each(self.workers, || work.origin())?;
            let (mut index, original) = (work.outline(label), work.original);
            let mut draft = Draft::create(self.workers, self.ranks, path, &index, &origin)?;
            let mesh = &mut work.mesh;
            let tallies = self.mesh(&mut draft, mesh)?;
            if !mesh.encoding.correct_ranges(&tallies.by_field()) {
                index.meshes = vec![self.settle(mesh, &tallies).into()];
                index.species.clear();
                return Ok(Begun { draft, index, origin });
            }
            drop(draft);
            self.ranks.first(self.workers, || {
                original.map_or(Ok(()), Original::check_unchanged)?;
                std::fs::remove_file(path).map_err(Error::io(path))
            })?;
        }
    }

    fn prepare(&self, MeshShare { encoding, jobs }: &mut MeshShare<'_>) -> Result<()> {
        prepare(self.workers, self.ranks, encoding, jobs)
    }

    fn mesh(&self, draft: &mut Draft<'_>, share: &MeshShare<'_>) -> Result<Tallies> {
        let MeshShare { encoding, jobs } = share;
        let mesh = draft.add_mesh(encoding.hierarchy(), &encoding.plan)?;
        let mut tallies = draft.fill(|sink| {
            encoding.encode(jobs, |job, bytes| sink(Part::Chunk { mesh, job }, bytes))
        })?;
        self.ranks.add_up(&mut tallies.all);
        Ok(tallies)
    }

    /// The index of a mesh that is written for good.
    fn settle(&mut self, share: &MeshShare<'_>, tallies: &Tallies) -> MeshIndex {
        let index = share.encoding.index(&tallies.by_field());
        self.warnings.extend(warnings::of_mesh(share.encoding.source, &index, tallies));
        index
    }

    fn species(
        &mut self,
        draft: &mut Draft<'_>,
        SpeciesShare { encoding, chunks }: &mut SpeciesShare<'_>,
        index: &mut Index,
    ) -> Result<()> {
        self.ranks.each(self.workers, || encoding.find_ranges(chunks))?;
        self.ranks.unite(&mut encoding.ranges);
        let species = draft.add_species(encoding.chunks.len());
        let mut tallies = draft.fill(|sink| {
            encoding.encode(chunks, |chunk, bytes| sink(Part::Particles { species, chunk }, bytes))
        })?;
        self.ranks.add_up(&mut tallies);
        let stored = encoding.index(&tallies);
        self.warnings.extend(warnings::of_species(&encoding.names(), &stored, &tallies));
        index.species.push(stored.into());
        Ok(())
    }
}

/// Packs some blocks of side bytes for `sink`, and returns the size that they come to.
fn pack_side(
    workers: &Workers,
    original: &dyn Original,
    side: &SideBytes,
    blocks: &[usize],
    sink: Sink<'_, Part>,
) -> Result<u64> {
    let sizes: Vec<_> = blocks.iter().map(|&block| side.block_bytes(block)).collect();
    let mut stored = 0;
    workers.run_sized(
        &sizes,
        |lane, task| {
            let bytes = lane.split(1).1[0].resize(sizes[task]);
            original.read_side(&side.runs(blocks[task]), bytes)?;
            blob::pack(bytes, blob::side_level(side.bytes())).map_err(|why| {
                Error::new(ErrorKind::Io, format!("side files cannot be packed: {why}"))
            })
        },
        |task, packed| {
            stored += packed.len() as u64;
            sink(Part::Side(blocks[task]), packed)
        },
    )?;
    Ok(stored)
}

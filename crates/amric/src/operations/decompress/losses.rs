//! Finds what a damaged archive has lost, and makes of the rest an archive that restores as usual.
//!
//! A lost chunk of a mesh is replaced by one of NaNs, so dropped cells that are averaged from it
//! become NaN too, and no others. A lost chunk of particles is taken out of its species.

use super::shell::Shell;
use crate::archive::Archive;
use crate::error::{Error, Result, finding};
use crate::operations::verify::Damage;
use crate::pipeline::{Contents, Index, Job, Lane, PartStore, SpeciesIndex, Workers};
use amric_archive::Store;
use amric_archive::format::{Origin, Part};
use amric_core::{GridSpan, Real, View, with_real};
use amric_kernels::{Bound, Encoder, Layout, Preset, Settings};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

/// What is left of an archive.
pub struct Remains {
    pub archive: Archive,
    pub shell: Shell,
    /// The lost chunks of meshes and particles.
    pub lost: Vec<Damage>,
    pub lost_particles: u64,
    /// The files whose side bytes are lost, by their paths in the original.
    pub lost_files: Vec<String>,
    pub warnings: Vec<String>,
}

/// The parts of an archive, without those that are lost.
struct Mended {
    store: Arc<Store>,
    stand_ins: HashMap<Part, Vec<u8>>,
    /// For each species, the number that each remaining chunk has in the store.
    particle_chunks: Vec<Vec<usize>>,
}

impl PartStore for Mended {
    fn part(&self, part: Part) -> Result<Cow<'_, [u8]>> {
        match part {
            Part::Particles { species, chunk } => {
                let chunk = self.particle_chunks[species][chunk];
                self.store.part(Part::Particles { species, chunk })
            }
            _ => self.stand_ins.get(&part).map_or_else(|| self.store.part(part), |b| Ok(b.into())),
        }
    }
}

impl Remains {
    /// Checks the checksum of every part of `damaged`.
    pub fn of(workers: &Workers, damaged: &Archive) -> Result<Self> {
        let origin = finding(damaged.origin())?;
        let side_blocks = origin.as_ref().map_or(0, |origin| origin.side().blocks());
        let (mut lost, mut stand_ins) = (Vec::new(), HashMap::new());
        let mut lost_parts = HashSet::new();
        for (part, problem) in damaged_parts(workers, damaged, side_blocks)? {
            match part {
                Part::Chunk { mesh, job } => {
                    let contents = damaged.meshes().nth(mesh).expect("a part has its mesh");
                    stand_ins.insert(part, nan_chunk(contents, job)?);
                    lost.push(Damage::of_chunk(&contents.index, job, problem));
                }
                Part::Particles { species, chunk } => {
                    lost.push(Damage::of_particles(
                        &damaged.index.species[species],
                        chunk,
                        problem,
                    ));
                }
                Part::Side(_) => {}
            }
            lost_parts.insert(part);
        }
        let (mut index, mut particle_chunks) = (damaged.index.clone(), Vec::new());
        for (species, stored) in index.species.iter_mut().enumerate() {
            let is_kept =
                |&chunk: &usize| !lost_parts.contains(&Part::Particles { species, chunk });
            let kept: Vec<_> = (0..stored.chunks.len()).filter(is_kept).collect();
            *stored = with_only(stored, &kept).into();
            particle_chunks.push(kept);
        }
        let particles =
            |index: &Index| index.species.iter().map(|s| s.species.particles()).sum::<u64>();
        let lost_particles = particles(&damaged.index) - particles(&index);
        let (mut lost_files, mut warnings) = (Vec::new(), Vec::new());
        let shell = match origin {
            Ok(origin) => shell(damaged, origin, &index, &lost_parts, &mut lost_files),
            Err(problem) => {
                lost_files.extend(damaged.extras.iter().map(|extra| extra.index.name.clone()));
                lost.push(Damage { problem, ..Damage::default() });
                Shell::whole(Origin::Memory)
            }
        };
        if lost.iter().any(|lost| lost.level > Some(0)) && damaged.contents.index.dropped {
            warnings
                .push("dropped cells of coarser levels under the lost boxes are NaN too".into());
        }
        let store = damaged.store.clone();
        let parts = Arc::new(Mended { store: store.clone(), stand_ins, particle_chunks });
        let archive = Archive::assemble(index, store, parts);
        Ok(Self { archive, shell, lost, lost_particles, lost_files, warnings })
    }
}

fn damaged_parts(
    workers: &Workers,
    of: &Archive,
    side_blocks: usize,
) -> Result<Vec<(Part, String)>> {
    let parts: Vec<_> = of.index.catalog().parts(side_blocks).collect();
    let sizes = vec![of.store.bytes as usize / parts.len().max(1); parts.len()];
    let check = |_: &mut Lane, task: usize| {
        finding(of.store.read_intact(parts[task]).map(drop).map_err(Error::from))
    };
    let mut damaged = Vec::new();
    workers.run_sized(&sizes, check, |task, found| {
        damaged.extend(found.err().map(|problem| (parts[task], problem)));
        Ok(())
    })?;
    Ok(damaged)
}

fn nan_chunk(contents: &Contents, job: Job) -> Result<Vec<u8>> {
    let (index, mut chunk) = (&contents.index, Vec::new());
    let boxes: Vec<_> = index.plan.pieces(job).iter().map(|piece| piece.region).collect();
    let invalid = |why| Error::damaged(&contents.path, why);
    let layout = Layout::new(boxes.clone()).map_err(invalid)?;
    with_real!(index.hierarchy.levels[job.level].precision, T => {
        let values = vec![T::from_f64(f64::NAN); index.plan.values(job)];
        let settings = Settings::new(Bound::Lossless, Preset::Fast);
        let views = View::packed(&boxes, &values);
        Encoder::default().encode(&layout, &views, &settings, &mut chunk).map_err(invalid)?;
    });
    Ok(chunk)
}

/// A species that has only the particles of the `kept` chunks.
fn with_only(whole: &SpeciesIndex, kept: &[usize]) -> SpeciesIndex {
    let mut species = whole.species.clone();
    species.levels.iter_mut().for_each(|level| level.counts.fill(0));
    let mut close_up = |span: &GridSpan| {
        let count = &mut species.levels[span.level].counts[span.grid];
        *count += span.count as u64;
        GridSpan { first: *count - span.count as u64, ..*span }
    };
    let chunks = kept.iter().map(|&chunk| whole.chunks[chunk].iter().map(&mut close_up).collect());
    let chunks = chunks.collect();
    SpeciesIndex { species, chunks, order_kept: whole.order_kept, columns: whole.columns.clone() }
}

/// The shell around what `now` lists. It adds the name of each file that has lost side bytes.
fn shell(
    damaged: &Archive,
    origin: Origin,
    now: &Index,
    lost_parts: &HashSet<Part>,
    lost_files: &mut Vec<String>,
) -> Shell {
    let side = origin.side();
    let blocks = (0..side.blocks()).filter(|&block| lost_parts.contains(&Part::Side(block)));
    let files: Vec<_> =
        blocks.flat_map(|block| side.runs(block)).map(|run| run.extent.file).collect();
    match &origin {
        Origin::Folder(recipe) => {
            let mut lost = vec![false; recipe.entries()];
            files.into_iter().for_each(|file| lost[file] = true);
            let paths = recipe.places(Path::new("")).files;
            let names = (0..lost.len()).filter(|&file| lost[file]).map(|file| paths.path(file));
            lost_files.extend(names.map(|path| path.display().to_string()));
            Shell::mended(damaged, recipe, &now.outline(), lost)
        }
        Origin::File { .. } if !files.is_empty() => {
            lost_files.push("the attributes and other objects of the HDF5 file".into());
            Shell::whole(Origin::Memory)
        }
        Origin::Memory | Origin::File { .. } => Shell::whole(origin),
    }
}

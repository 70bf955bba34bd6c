//! Reads an archive through HDF5.

use super::names::{self, GROUP};
use crate::chombo;
use crate::error::{Error, Result};
use crate::format::{Index, Part, Slots};
use crate::h5::{self, Context};
use hdf5::{Dataset, Group, LinkType};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The HDF5 objects of an archive.
pub struct Objects {
    path: PathBuf,
    file_bytes: u64,
    pub has_view: bool,
    group: Group,
    members: BTreeMap<String, LinkType>,
    /// The levels of each mesh.
    meshes: Vec<Vec<LevelData>>,
}

struct LevelData {
    /// A level that cannot be opened spoils only its own chunks.
    dataset: Result<Dataset>,
    slots: Slots,
}

impl Objects {
    /// Opens an HDF5 file, unless it is no archive.
    pub fn open(path: &Path, file_bytes: u64) -> Result<Option<Self>> {
        let file = h5::open(path).reading_archive(path)?;
        let top = h5::members(&file).reading_archive(path)?;
        if top.get(GROUP) != Some(&LinkType::Hard) {
            return Ok(None);
        }
        let group = file.group(GROUP).reading_archive(path)?;
        Ok(Some(Self {
            path: path.into(),
            file_bytes,
            has_view: top.contains_key(&chombo::level_name(0)),
            members: h5::members(&group).reading_archive(path)?,
            group,
            meshes: Vec::new(),
        }))
    }

    /// Opens the dataset of each level that the index lists.
    pub fn open_meshes<B>(&mut self, index: &Index<B>) {
        for (number, mesh) in index.meshes.iter().enumerate() {
            let open = |level| LevelData {
                dataset: self.dataset(&names::level(number, level)),
                slots: Slots::of(&mesh.plan, level),
            };
            self.meshes.push((0..mesh.plan.0.len()).map(open).collect());
        }
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    pub fn has(&self, name: &str) -> bool {
        self.members.contains_key(name)
    }

    pub fn level(&self, mesh: usize, level: usize) -> Result<&Dataset> {
        self.meshes[mesh][level].dataset.as_ref().map_err(Error::clone)
    }

    pub fn read(&self, part: Part) -> Result<Vec<u8>> {
        match part {
            Part::Chunk { mesh, job } => {
                let first = self.meshes[mesh][job.level].slots.start(job);
                let chunk = h5::read_chunk(self.level(mesh, job.level)?, first, self.file_bytes);
                chunk.reading_archive(&self.path)
            }
            Part::Particles { .. } | Part::Side(_) => self.whole(&names::of(part)),
        }
    }

    /// A dataset of the archive. No link or mapping is followed, since it could leave the file.
    pub fn dataset(&self, name: &str) -> Result<Dataset> {
        let missing = || names::unreadable(&self.path, name, "it is not in the file");
        if self.members.get(name) != Some(&LinkType::Hard) {
            return Err(missing());
        }
        let dataset = self.group.dataset(name).reading_archive(&self.path)?;
        let inside = h5::is_self_contained(&dataset).reading_archive(&self.path)?;
        if inside { Ok(dataset) } else { Err(missing()) }
    }

    /// All of a dataset of bytes.
    pub fn whole(&self, name: &str) -> Result<Vec<u8>> {
        let dataset = self.dataset(name)?;
        if dataset.size() as u64 > self.file_bytes {
            return Err(names::unreadable(&self.path, name, "it is larger than the file"));
        }
        dataset.read_raw().reading_archive(&self.path)
    }
}

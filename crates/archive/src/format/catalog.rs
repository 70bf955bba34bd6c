//! One key for everything that an archive stores ready-made.
//!
//! Parts are numbered in a row: the chunks of each mesh, by level, field and chunk; those of
//! each species; and last the blocks of side bytes. A key is thus one word, which ranks can exchange
//! and tables can list.

use super::plan::{Job, Plan};
use amric_core::Hierarchy;

/// Something that an archive stores ready-made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// A chunk of values.
    Chunk {
        /// The number of the mesh.
        mesh: usize,
        /// The chunk in that mesh.
        job: Job,
    },
    /// A chunk of particles.
    Particles {
        /// The number of the species.
        species: usize,
        /// The number of the chunk in that species.
        chunk: usize,
    },
    /// A block of side bytes, as a [blob](super::blob).
    Side(usize),
}

/// The number of a [`Part`] in its archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub u64);

/// Turns parts into keys and back.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// For each mesh, the key of each level's first chunk.
    meshes: Vec<Vec<LevelKeys>>,
    /// For each species, the key of its first chunk.
    species: Vec<u64>,
    /// The key after those of all chunks.
    first_side: u64,
}

#[derive(Clone, Copy, Debug)]
struct LevelKeys {
    first: u64,
    /// The chunks in each field.
    chunks: usize,
}

impl Catalog {
    /// Gives keys to the chunks of the next mesh, and returns its number.
    pub fn add_mesh(&mut self, hierarchy: &Hierarchy, plan: &Plan) -> usize {
        let mut levels = Vec::new();
        for chunks in plan.0.iter().map(Vec::len) {
            levels.push(LevelKeys { first: self.first_side, chunks });
            self.first_side += chunks as u64 * hierarchy.fields.len() as u64;
        }
        self.meshes.push(levels);
        self.meshes.len() - 1
    }

    /// Gives keys to the `chunks` of the next species, after all meshes, and returns its number.
    pub fn add_species(&mut self, chunks: usize) -> usize {
        self.species.push(self.first_side);
        self.first_side += chunks as u64;
        self.species.len() - 1
    }

    /// The number of parts, side bytes apart.
    pub fn chunks(&self) -> u64 {
        self.first_side
    }

    /// Every part of an archive that has so many blocks of side bytes, in the order of their keys.
    pub fn parts(&self, side_blocks: usize) -> impl Iterator<Item = Part> {
        (0..self.first_side + side_blocks as u64).map(|key| self.part(Key(key)))
    }

    /// The key of a part that is in the archive.
    pub fn key(&self, part: Part) -> Key {
        Key(match part {
            Part::Chunk { mesh, job } => {
                let LevelKeys { first, chunks } = self.meshes[mesh][job.level];
                first + (job.field * chunks + job.chunk) as u64
            }
            Part::Particles { species, chunk } => self.species[species] + chunk as u64,
            Part::Side(block) => self.first_side + block as u64,
        })
    }

    /// The part that has a key.
    pub fn part(&self, Key(key): Key) -> Part {
        if let Some(block) = key.checked_sub(self.first_side) {
            return Part::Side(block as usize);
        }
        // Of several that start at the same key, only the last has any chunks.
        if let Some(species) = self.species.iter().rposition(|&first| first <= key) {
            return Part::Particles { species, chunk: (key - self.species[species]) as usize };
        }
        let mesh = self.meshes.partition_point(|levels| levels[0].first <= key) - 1;
        let level = self.meshes[mesh].partition_point(|level| level.first <= key) - 1;
        let LevelKeys { first, chunks } = self.meshes[mesh][level];
        let place = (key - first) as usize;
        Part::Chunk { mesh, job: Job { level, chunk: place % chunks, field: place / chunks } }
    }
}

//! What a verification found.

use super::errors::FieldErrors;
use super::particles::ComponentErrors;
use crate::operations::damage::ParityCheck;
use crate::pipeline::{Job, MeshIndex, SpeciesIndex};

/// What a verification found.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct VerifyReport {
    /// Whether nothing is damaged, no bound is broken and no side file differs.
    pub ok: bool,
    /// The number of chunks that were checked.
    pub chunks: usize,
    /// The parts that cannot be read.
    pub damage: Vec<Damage>,
    /// The errors of each field. It is empty if there was no original.
    pub fields: Vec<FieldErrors>,
    /// The names of the original's fields that the archive leaves out on purpose.
    pub omitted: Vec<String>,
    /// The errors of the components of extra MultiFabs, each named after its MultiFab's path.
    pub extras: Vec<FieldErrors>,
    /// Likewise for the components of particles.
    pub components: Vec<ComponentErrors>,
    /// Whether the text and side files were compared, which takes an original of the format that
    /// the archive was made from.
    pub side_files_compared: bool,
    /// A file of the original that a restore would not give back, if there is one.
    pub differing_file: Option<String>,
    /// A sentence on how that file differs, or on one that only the archive holds.
    pub difference: Option<String>,
    /// What the archive's parity says of all its bytes, if it has any.
    pub parity: Option<ParityCheck>,
}

/// A part of an archive that cannot be read.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Damage {
    /// The species or the extra MultiFab that the chunk belongs to, if any.
    pub owner: Option<String>,
    /// The chunk's field; `None` for particles, side files and their metadata.
    pub field: Option<String>,
    /// The chunk's level.
    pub level: Option<usize>,
    /// The numbers of the chunk's boxes, or grids of particles, in that level.
    pub boxes: Vec<usize>,
    /// What is wrong.
    pub problem: String,
}

impl Damage {
    pub(crate) fn of_chunk(mesh: &MeshIndex, job: Job, problem: String) -> Self {
        let mut boxes: Vec<_> = mesh.plan.pieces(job).iter().map(|piece| piece.box_index).collect();
        boxes.dedup();
        Self {
            owner: Some(mesh.name.clone()).filter(|name| !name.is_empty()),
            field: Some(mesh.hierarchy.fields[job.field].clone()),
            level: Some(job.level),
            boxes,
            problem,
        }
    }

    pub(crate) fn of_particles(species: &SpeciesIndex, chunk: usize, problem: String) -> Self {
        let spans = &species.chunks[chunk];
        Self {
            owner: Some(species.species.name.clone()),
            field: None,
            level: Some(spans[0].level),
            boxes: spans.iter().map(|span| span.grid).collect(),
            problem,
        }
    }
}

impl VerifyReport {
    /// One line on the first thing that is wrong, unless all is well.
    pub fn first_fault(&self) -> Option<String> {
        let fields = self.fields.iter().chain(&self.extras).map(|f| (&f.name, f.breaches));
        let components = self.components.iter().map(|c| (&c.name, c.breaches));
        let broken = fields.chain(components).find(|(_, breaches)| *breaches > 0);
        let breach = |(name, count)| format!("{count} values of {name:?} break its bound or range");
        (self.parity.as_ref().and_then(ParityCheck::fault))
            .or_else(|| self.damage.first().map(|damage| damage.problem.clone()))
            .or_else(|| broken.map(breach))
            .or_else(|| self.fields.iter().find_map(FieldErrors::missed_need))
            .or_else(|| self.difference.clone())
    }
}
